" One level inside a bracket, and one more where a statement goes on from the line above. This reads the text and not
" the syntax groups, which Neovim lacks under tree-sitter.
if exists('b:did_indent')
  finish
endif
let b:did_indent = 1

setlocal autoindent indentexpr=HlsIndent(v:lnum) indentkeys=0{,0},0),0],!^F,o,O
let b:undo_indent = 'setlocal autoindent< indentexpr< indentkeys<'

let s:item = '^\%(algorithm\|approx\s\+algorithm\|const\|extern\|fn\|import\|schedule\)\s'
let s:operator = '^\%(->\|/[/*]\)\@![-+*/%&|^<>=!?:.]'
let s:string_or_comment = '"\%([^"\\]\|\\.\)*"\=\|//.*\|/\*.\{-}\%(\*/\|$\)'

" Returns the line with comments removed and strings emptied, and keeps state.in_comment up to date.
function! s:Code(state, line) abort
  let rest = (a:state.in_comment ? '/* ' : '') . a:line
  let code = ''
  while 1
    let [found, start, end] = matchstrpos(rest, s:string_or_comment)
    if start < 0
      return trim(code . rest)
    endif
    let a:state.in_comment = found =~# '^/\*' && found !~# '^/\*.*\*/$'
    let code .= strpart(rest, 0, start) . (found[0] ==# '"' ? '""' : ' ')
    let rest = strpart(rest, end)
  endwhile
endfunction

" The state before line `until`. It has a level for the file and one for each open bracket, with the indentation of what
" the bracket belongs to, of its latest statement or item, and of its latest line that does not start with an operator.
function! s:Scan(until) abort
  let first = a:until - 1
  while first > 1 && getline(first) !~# s:item
    let first -= 1
  endwhile

  let state = {'levels': [s:Level('{', -shiftwidth(), 0)], 'in_comment': 0, 'last_code': ';'}
  for number in range(max([first, 1]), a:until - 1)
    let code = s:Code(state, getline(number))
    if code ==# ''
      continue
    endif
    let level = state.levels[-1]
    if !s:Continues(state)
      let [level.item, level.operand] = [indent(number), indent(number)]
    elseif code !~# s:operator
      let level.operand = indent(number)
    endif
    for bracket in split(substitute(code, '[^][(){}]\+', '', 'g'), '\zs')
      if stridx('([{', bracket) >= 0
        let outside = bracket ==# '{' ? state.levels[-1].item : indent(number)
        call add(state.levels, s:Level(bracket, outside, indent(number)))
      elseif len(state.levels) > 1
        call remove(state.levels, -1)
      endif
    endfor
    let state.last_code = code
  endfor
  return state
endfunction

function! s:Level(bracket, outside, line) abort
  return {'bracket': a:bracket, 'outside': a:outside, 'item': a:line, 'operand': a:line}
endfunction

" Whether the next line goes on with a statement or an item. A `*/` is left if the scan began inside a comment.
function! s:Continues(state) abort
  return a:state.last_code !~# (a:state.levels[-1].bracket ==# '{' ? '\%([;{}]\|\*/\)$' : '[,([]$')
endfunction

function! HlsIndent(number) abort
  let state = s:Scan(a:number)
  let line = trim(getline(a:number))
  if state.in_comment
    let above = prevnonblank(a:number - 1)
    return line !~# '^\*' ? -1 : indent(above) + (getline(above) =~# '^\s*/\*')
  endif

  let level = state.levels[-1]
  if line =~# '^[])}]'
    return max([level.outside, 0])
  elseif !s:Continues(state) || line =~# (level.bracket ==# '{' ? '^{' : '^\%(over\|where\|for\)\>')
    return level.outside + shiftwidth()
  endif
  return (line =~# s:operator ? level.operand : level.item) + shiftwidth()
endfunction
