; For nvim-treesitter. Neovim alone reads no such query, and indents with editors/vim/indent.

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
] @indent.begin

(func "=") @indent.begin
(function "=") @indent.begin

; Parts of a heading that start a line. The block after them is not indented further.
(outputs "->" @indent.begin (#set! indent.immediate 1) (#set! indent.start_at_same_line 1))

[")" "]" "}"] @indent.branch
["}" ";"] @indent.end

(block_comment) @indent.auto
