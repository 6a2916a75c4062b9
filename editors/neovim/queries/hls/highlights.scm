; Where two patterns capture one node, the later wins.

(identifier) @variable
(member name: (identifier) @variable.member)
(port name: (identifier) @variable.parameter)
(parameter name: (identifier) @variable.parameter)
(variable name: (identifier) @variable.parameter)
(dimension name: (identifier) @variable.member)
(constant name: (identifier) @constant)
(import module: (identifier) @module)
(schedule target: (identifier) @constant.builtin)
(schedule label: (identifier) @label)
(port type: (identifier) @type)
(extern_function type: (identifier) @type)

(algorithm name: (identifier) @function)
(schedule name: (identifier) @function)
(function name: (identifier) @function)
(extern_function name: (identifier) @function)
(func name: (identifier) @function)
(func name: (family_member name: (identifier) @function))

(call function: (identifier) @function.call)
(reduction function: (identifier) @function.builtin)

(call
  function: (identifier) @function.builtin
  (#any-of? @function.builtin
    "abs" "absd" "acos" "all" "any" "argmax" "argmin" "asin" "atan" "atan2" "bits" "ceil" "choose" "clamp" "clz"
    "constant_exterior" "cos" "ctz" "erf" "exp" "exp2" "fast_exp" "fast_log" "fast_pow" "filter" "fixed" "floor" "fma"
    "halving_add" "highest" "is_const" "is_finite" "is_float" "is_nan" "is_signed" "lanes" "len" "lerp" "log" "log2"
    "lowest" "max" "maximum" "min" "minimum" "mirror_image" "mirror_interior" "popcount" "pow" "product" "random"
    "rank" "reinterpret" "repeat_edge" "repeat_image" "reverse" "round" "rounding_halving_add" "rounding_shift_right"
    "rsqrt" "sample" "saturate" "saturating_add" "saturating_sub" "select" "sin" "sqrt" "sum" "tan" "tanh" "trunc"
    "type_of" "warp" "widen" "widening_mul"))

(call
  function: (member name: (identifier) @function.method.call)
  (#any-of? @function.method.call
    "align" "align_storage" "aligned" "atomic" "auto" "clone_in" "compute_at" "compute_inline" "compute_root"
    "compute_with" "estimate" "fold_storage" "fuse" "gpu_blocks" "gpu_lanes" "gpu_single_thread" "gpu_threads"
    "gpu_tile" "hoist_storage" "hoist_storage_root" "host" "in" "multibuffer" "parallel" "partition" "prefetch"
    "reorder" "reorder_storage" "rfactor" "skew" "specialize" "split" "split_storage" "stage" "store_at" "store_in"
    "store_root" "stride" "texture" "tile" "unroll" "update" "vectorize"))

(primitive_type) @type.builtin
(boolean) @boolean
(integer) @number
(float) @number.float
(string) @string
(escape) @string.escape

[(line_comment) (block_comment)] @comment @spell
(doc_comment) @comment.documentation @spell

["algorithm" "schedule" "func" "fn"] @keyword.function
["let" "const"] @keyword
["approx" "extern"] @keyword.modifier
["if" "else" "where"] @keyword.conditional
["for" "over"] @keyword.repeat
["in" "like" "as"] @keyword.operator
["update" "require"] @keyword
"import" @keyword.import
"return" @keyword.return

["(" ")" "[" "]" "{" "}"] @punctuation.bracket
["," ";" ":" "."] @punctuation.delimiter

[
  "+" "-" "*" "/" "%" "<<" ">>" "&" "^" "|" "~" "!" "==" "!=" "<" "<=" ">" ">=" "&&" "||"
  "=" "+=" "-=" "*=" ".." "..=" "..." "->" "=>"
] @operator

(conditional ["?" ":"] @keyword.conditional.ternary)
