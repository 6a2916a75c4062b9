" :make checks the current file.
let current_compiler = 'hlsc'

CompilerSet makeprg=hlsc\ check\ %:p:S
CompilerSet errorformat=%f:%l:%c:\ %trror:\ %m,%f:%l:%c:\ %tarning:\ %m,%f:%l:%c:\ %tote:\ %m,hlsc:\ %m,%-G%.%#
