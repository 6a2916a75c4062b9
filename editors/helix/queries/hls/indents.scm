[
  (block)
  (ports)
  (dimensions)
  (parameters)
  (variables)
  (arguments)
  (reduction)
  (parenthesized)
  (tuple)
  (array)
  (comprehension)
  (binary)
  (conditional)
  (lambda)
  (constant)
  (let)
  (assignment)
  (require)
  (return)
  (expression_statement)
] @indent

(func "=") @indent
(function "=") @indent

; Parts of a heading that start a line. The block after them is not indented further.
(outputs "->" @indent (#set! "scope" "all"))
(update [(over) (where)] @indent (#set! "scope" "all"))

[")" "]" "}"] @outdent
