if exists('b:did_ftplugin')
  finish
endif
let b:did_ftplugin = 1

setlocal expandtab shiftwidth=4 softtabstop=4 textwidth=120
setlocal comments=s1:/*,mb:*,ex:*/,:///,:// commentstring=//\ %s formatoptions-=t formatoptions+=croqlj
setlocal suffixesadd=.hls
let &l:include = '^\s*import\s\+\ze"'
let &l:define = '\<\%(algorithm\|func\|fn\|const\|let\)\>'
compiler hlsc

let b:undo_ftplugin = 'setlocal expandtab< shiftwidth< softtabstop< textwidth< comments< commentstring<'
let b:undo_ftplugin .= ' formatoptions< suffixesadd< include< define< makeprg< errorformat<'
