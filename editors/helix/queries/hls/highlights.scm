; Where two patterns capture one node, the later wins.

(identifier) @variable
(member name: (identifier) @variable.other.member)
(port name: (identifier) @variable.parameter)
(parameter name: (identifier) @variable.parameter)
(variable name: (identifier) @variable.parameter)
(dimension name: (identifier) @variable.other.member)
(constant name: (identifier) @constant)
(import module: (identifier) @namespace)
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

(call function: (identifier) @function)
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
  function: (member name: (identifier) @function.method)
  (#any-of? @function.method
    "align" "align_storage" "aligned" "atomic" "auto" "clone_in" "compute_at" "compute_inline" "compute_root"
    "compute_with" "estimate" "fold_storage" "fuse" "gpu_blocks" "gpu_lanes" "gpu_single_thread" "gpu_threads"
    "gpu_tile" "hoist_storage" "hoist_storage_root" "host" "in" "multibuffer" "parallel" "partition" "prefetch"
    "reorder" "reorder_storage" "rfactor" "skew" "specialize" "split" "split_storage" "stage" "store_at" "store_in"
    "store_root" "stride" "texture" "tile" "unroll" "update" "vectorize"))

(primitive_type) @type.builtin
(boolean) @constant.builtin.boolean
(integer) @constant.numeric.integer
(float) @constant.numeric.float
(string) @string
(escape) @constant.character.escape

(line_comment) @comment.line
(block_comment) @comment.block
(doc_comment) @comment.line.documentation

["algorithm" "schedule" "func" "fn"] @keyword.function
["let" "const"] @keyword.storage.type
["approx" "extern"] @keyword.storage.modifier
["if" "else" "where"] @keyword.control.conditional
["for" "over"] @keyword.control.repeat
["in" "like" "as"] @keyword.operator
["update" "require"] @keyword.control
"import" @keyword.control.import
"return" @keyword.control.return

["(" ")" "[" "]" "{" "}"] @punctuation.bracket
["," ";" ":" "."] @punctuation.delimiter

[
  "+" "-" "*" "/" "%" "<<" ">>" "&" "^" "|" "~" "!" "==" "!=" "<" "<=" ">" ">=" "&&" "||"
  "=" "+=" "-=" "*=" ".." "..=" "..." "->" "=>"
] @operator

(conditional ["?" ":"] @operator)
