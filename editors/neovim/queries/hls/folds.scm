[
  (algorithm)
  (schedule)
  (function)
  (func)
  (constant)
  (update)
  (for)
  (if)
  (block_comment)
] @fold
