" Highlighting for hls. Of two matches that start at one place, the later wins.
if exists('b:current_syntax')
  finish
endif
let s:cpoptions = &cpoptions
set cpoptions&vim

syntax keyword hlsKeyword algorithm schedule func fn nextgroup=hlsDeclared skipwhite
syntax keyword hlsKeyword as const in let like
syntax keyword hlsModifier approx extern
syntax keyword hlsConditional if else where
syntax keyword hlsRepeat for over
syntax keyword hlsStatement require return update
syntax keyword hlsInclude import
syntax keyword hlsBoolean true false
syntax keyword hlsType bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64

" A program may use a builtin's or a directive's name for a value, so each counts only where it is called.
let s:builtins = '
    \ abs absd acos all any argmax argmin asin atan atan2 bits ceil choose clamp clz constant_exterior cos ctz erf exp
    \ exp2 fast_exp fast_log fast_pow filter fixed floor fma halving_add highest is_const is_finite is_float is_nan
    \ is_signed lanes len lerp log log2 lowest max maximum min minimum mirror_image mirror_interior popcount pow
    \ product random rank reinterpret repeat_edge repeat_image reverse round rounding_halving_add rounding_shift_right
    \ rsqrt sample saturate saturating_add saturating_sub select sin sqrt sum tan tanh trunc type_of warp widen
    \ widening_mul'
let s:directives = '
    \ align align_storage aligned atomic auto clone_in compute_at compute_inline compute_root compute_with estimate
    \ fold_storage fuse gpu_blocks gpu_lanes gpu_single_thread gpu_threads gpu_tile hoist_storage hoist_storage_root
    \ host in multibuffer parallel partition prefetch reorder reorder_storage rfactor skew specialize split
    \ split_storage stage store_at store_in store_root stride texture tile unroll update vectorize'

function! s:Called(names) abort
  return '/\<\%(' . join(split(a:names), '\|') . '\)\ze\s*(/'
endfunction

execute 'syntax match hlsBuiltin' s:Called(s:builtins)
syntax match hlsDeclared /\h\w*/ contained

syntax match hlsOperator /[-+*/%&|^~!<>=?]/
" No word is reserved after a dot.
syntax match hlsMember /\.\s*\h\w*/ contains=hlsDirective
execute 'syntax match hlsDirective contained' s:Called(s:directives)
syntax match hlsOperator /\.\.[.=]\=/

syntax match hlsNumber /\<\%(0[xX]\x[0-9a-fA-F_]*\|\d[0-9_]*\)\>/
syntax match hlsFloat /\<\d[0-9_]*\%(\.\d[0-9_]*\%([eE][-+]\=\d[0-9_]*\)\=\|[eE][-+]\=\d[0-9_]*\)\>/

syntax region hlsString start=/"/ skip=/\\./ end=/"\|$/ contains=hlsEscape,hlsBadEscape,@Spell
syntax match hlsBadEscape /\\./ contained
syntax match hlsEscape /\\[\\"nt]/ contained

syntax keyword hlsTodo TODO FIXME XXX contained
syntax match hlsComment "//.*" contains=hlsTodo,@Spell
syntax match hlsDocComment "////\@!.*" contains=hlsTodo,@Spell
syntax region hlsComment start="/\*" end="\*/" contains=hlsTodo,@Spell

syntax region hlsBlock start=/{/ end=/}/ transparent fold
syntax sync fromstart

highlight default link hlsKeyword Keyword
highlight default link hlsModifier StorageClass
highlight default link hlsConditional Conditional
highlight default link hlsRepeat Repeat
highlight default link hlsStatement Statement
highlight default link hlsInclude Include
highlight default link hlsBoolean Boolean
highlight default link hlsType Type
highlight default link hlsBuiltin Special
highlight default link hlsDirective PreProc
highlight default link hlsDeclared Function
highlight default link hlsOperator Operator
highlight default link hlsNumber Number
highlight default link hlsFloat Float
highlight default link hlsString String
highlight default link hlsEscape SpecialChar
highlight default link hlsBadEscape Error
highlight default link hlsTodo Todo
highlight default link hlsComment Comment
highlight default link hlsDocComment SpecialComment

let b:current_syntax = 'hls'
let &cpoptions = s:cpoptions
unlet s:cpoptions
