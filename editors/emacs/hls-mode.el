;;; hls-mode.el --- Major mode for hlsc's language -*- lexical-binding: t -*-

;; Version: 0.1.0
;; Package-Requires: ((emacs "28.1"))
;; Keywords: languages
;; SPDX-License-Identifier: MIT

;;; Commentary:

;; Highlighting, indentation, comments and Imenu for .hls files.
;; M-x eglot starts `hlsc lsp', and M-x compile offers `hlsc check'.

;;; Code:

(defgroup hls nil
  "Editing hlsc's language."
  :group 'languages)

(defcustom hls-program "hlsc"
  "The name or path of the compiler."
  :type 'string)

(defcustom hls-include-paths nil
  "Folders that imports are also looked for in, as with -I."
  :type '(repeat directory))

(defcustom hls-defines nil
  "Values that override a `const', as with -D."
  :type '(alist :key-type string :value-type string))

(defcustom hls-indent-offset 4
  "The columns in one level of indentation."
  :type 'integer
  :safe #'integerp)

;;;; Highlighting

(defconst hls--keywords
  '("algorithm" "approx" "as" "const" "else" "extern" "fn" "for" "func" "if" "import" "in" "let" "like" "over"
    "require" "return" "schedule" "update" "where"))

(defconst hls--booleans
  '("true" "false"))

(defconst hls--types
  '("bool" "i8" "i16" "i32" "i64" "u8" "u16" "u32" "u64" "f16" "bf16" "f32" "f64"))

(defconst hls--builtins
  '("abs" "absd" "acos" "all" "any" "argmax" "argmin" "asin" "atan" "atan2" "bits" "ceil" "choose" "clamp" "clz"
    "constant_exterior" "cos" "ctz" "erf" "exp" "exp2" "fast_exp" "fast_log" "fast_pow" "filter" "fixed" "floor" "fma"
    "halving_add" "highest" "is_const" "is_finite" "is_float" "is_nan" "is_signed" "lanes" "len" "lerp" "log" "log2"
    "lowest" "max" "maximum" "min" "minimum" "mirror_image" "mirror_interior" "popcount" "pow" "product" "random"
    "rank" "reinterpret" "repeat_edge" "repeat_image" "reverse" "round" "rounding_halving_add" "rounding_shift_right"
    "rsqrt" "sample" "saturate" "saturating_add" "saturating_sub" "select" "sin" "sqrt" "sum" "tan" "tanh" "trunc"
    "type_of" "warp" "widen" "widening_mul"))

(defconst hls--directives
  '("align" "align_storage" "aligned" "atomic" "auto" "clone_in" "compute_at" "compute_inline" "compute_root"
    "compute_with" "estimate" "fold_storage" "fuse" "gpu_blocks" "gpu_lanes" "gpu_single_thread" "gpu_threads"
    "gpu_tile" "hoist_storage" "hoist_storage_root" "host" "in" "multibuffer" "parallel" "partition" "prefetch"
    "reorder" "reorder_storage" "rfactor" "skew" "specialize" "split" "split_storage" "stage" "store_at" "store_in"
    "store_root" "stride" "texture" "tile" "unroll" "update" "vectorize"))

(defconst hls--name "[A-Za-z_][A-Za-z0-9_]*")

(defconst hls--dot "\\(?:^\\|[^.]\\)\\.[ \t]*"
  "The dot before a member, as opposed to the end of `..' or `...'.")

(defconst hls--font-lock-keywords
  `((,(concat hls--dot (regexp-opt hls--directives 'symbols) "[ \t]*(") 1 'font-lock-preprocessor-face)
    ;; No word is reserved after a dot, and the first face given to a word stays.
    (,(concat hls--dot (regexp-opt (append hls--keywords hls--booleans hls--types hls--builtins) 'symbols))
     1 'hls-member)
    (,(regexp-opt hls--keywords 'symbols) . 'font-lock-keyword-face)
    (,(regexp-opt hls--booleans 'symbols) . 'font-lock-constant-face)
    (,(regexp-opt hls--types 'symbols) . 'font-lock-type-face)
    (,(concat "\\_<\\(?:algorithm\\|schedule\\|func\\|fn\\)[ \t]+\\(" hls--name "\\)") 1 'font-lock-function-name-face)
    (,(concat "\\_<\\(?:let\\|const\\)[ \t]+\\(" hls--name "\\)") 1 'font-lock-variable-name-face)
    (,(concat (regexp-opt hls--builtins 'symbols) "[ \t]*(") 1 'font-lock-builtin-face)
    ("\\_<\\(?:0[xX][0-9a-fA-F_]+\\|[0-9][0-9_]*\\(?:\\.[0-9][0-9_]*\\)?\\(?:[eE][-+]?[0-9][0-9_]*\\)?\\)\\_>"
     . 'hls-number)))

(defface hls-member '((t))
  "A member that is spelled like a keyword or a builtin.")

(defface hls-number '((t :inherit font-lock-constant-face))
  "A number.")

(defvar hls-mode-syntax-table
  (let ((table (make-syntax-table)))
    (dolist (operator (string-to-list "+-%&|^~!<>=?:$'"))
      (modify-syntax-entry operator "." table))
    (modify-syntax-entry ?/ ". 124b" table)
    (modify-syntax-entry ?* ". 23" table)
    (modify-syntax-entry ?\n "> b" table)
    table))

(defun hls--syntactic-face (state)
  "The face of the string or comment that the parser's STATE is in."
  (cond ((nth 3 state) 'font-lock-string-face)
        ((save-excursion (goto-char (nth 8 state)) (looking-at-p "///\\(?:[^/]\\|$\\)")) 'font-lock-doc-face)
        (t 'font-lock-comment-face)))

;;;; Indentation

(defun hls--in-list-p ()
  "Whether the innermost bracket around point is round or square."
  (let ((opener (nth 1 (syntax-ppss))))
    (and opener (not (eq (char-after opener) ?\{)))))

(defun hls--continues-p ()
  "Whether point is past the start of a statement, or of an item in a list."
  (save-excursion
    (let ((ends (if (hls--in-list-p) '(?, ?\( ?\[) '(nil ?\; ?\{ ?\}))))
      (forward-comment (- (point)))
      (not (memq (char-before) ends)))))

(defun hls--at-operator-p ()
  "Whether an operator or a dot is at point."
  (and (looking-at-p "[-+*/%&|^<>=!?:.]") (not (looking-at-p "->\\|/[/*]"))))

(defun hls--indentation-above (skip-p)
  "The indentation of the nearest line that starts before point.
Skip blank lines, comments, those in closed brackets, and those
that continue something if SKIP-P is true at their start."
  (save-excursion
    (let ((depth (car (syntax-ppss))))
      (while (progn (forward-comment (- (point)))
                    (back-to-indentation)
                    (and (> (line-beginning-position) (point-min))
                         (let ((here (car (syntax-ppss))))
                           (or (> here depth) (and (= here depth) (hls--continues-p) (funcall skip-p))))))
        (forward-line 0)
        (backward-char)))
    (current-indentation)))

(defun hls--indentation-around (opener)
  "The indentation of what the bracket at OPENER belongs to.
That is the whole statement for a brace, and otherwise the bracket's line."
  (save-excursion
    (goto-char opener)
    (if (and (eq (char-after) ?\{) (hls--continues-p))
        (hls--indentation-above #'always)
      (current-indentation))))

(defun hls--indentation ()
  "The column for the line at point, or nil to leave it alone."
  (save-excursion
    (back-to-indentation)
    (let* ((state (syntax-ppss))
           (opener (nth 1 state)))
      (cond ((nth 8 state)
             (when (and (nth 4 state) (looking-at-p "\\*"))
               (goto-char (nth 8 state))
               (1+ (current-column))))
            ((looking-at-p "[])}]")
             (if opener (hls--indentation-around opener) 0))
            ((or (not (hls--continues-p))
                 (looking-at-p (if (hls--in-list-p) "\\(?:over\\|where\\|for\\)\\_>" "{")))
             (if opener (+ (hls--indentation-around opener) hls-indent-offset) 0))
            (t
             (+ (hls--indentation-above (if (hls--at-operator-p) #'hls--at-operator-p #'always))
                hls-indent-offset))))))

(defun hls-indent-line ()
  "Indent the line at point."
  (interactive)
  (let ((column (hls--indentation)))
    (cond ((null column) 'noindent)
          ((<= (current-column) (current-indentation)) (indent-line-to column))
          (t (save-excursion (indent-line-to column))))))

;;;; Navigation

(defconst hls--imenu-expressions
  `(("Algorithms" ,(concat "^\\(?:approx +\\)?algorithm +\\(" hls--name "\\)") 1)
    ("Schedules" ,(concat "^schedule +\\(" hls--name "\\(?: +\\(?:for\\|as\\) +" hls--name "\\)*\\)") 1)
    ("Funcs" ,(concat "^[ \t]*\\(?:approx +\\)?func +\\(" hls--name "\\(?:\\[[^]\n]*]\\)*\\)") 1)
    ("Fns" ,(concat "^[ \t]*\\(?:extern +\\)?fn +\\(" hls--name "\\)") 1)
    ("Constants" ,(concat "^const +\\(" hls--name "\\)") 1)))

(defun hls--beginning-of-defun (&optional count)
  "Go back to the start of the COUNTth top-level item, or forward if negative."
  (let ((count (or count 1)))
    (when (< count 0) (end-of-line))
    (when (re-search-backward "^\\(?:algorithm\\|approx\\|const\\|extern\\|fn\\|import\\|schedule\\)\\_>"
                              nil 'move count)
      (goto-char (match-beginning 0)))))

(defun hls--end-of-defun ()
  "Go from the start of a top-level item to its end."
  (while (progn (forward-comment (buffer-size)) (not (or (eobp) (looking-at-p "[{;]"))))
    (if (looking-at-p "\\s.") (forward-char) (forward-sexp)))
  (if (looking-at-p "{") (forward-sexp) (skip-chars-forward ";")))

;;;; The compiler

(defun hls--check-command ()
  "The shell command that checks this buffer's file."
  (mapconcat #'shell-quote-argument
             `(,hls-program "check" ,(file-local-name buffer-file-name)
                            ,@(mapcan (lambda (path) (list "-I" (expand-file-name path))) hls-include-paths)
                            ,@(mapcan (lambda (it) (list "-D" (format "%s=%s" (car it) (cdr it)))) hls-defines))
             " "))

(defun hls--server (&rest _)
  "How Eglot starts the language server."
  (let ((defines (make-hash-table :test #'equal)))
    (dolist (define hls-defines)
      (puthash (car define) (cdr define) defines))
    (list hls-program "lsp" :initializationOptions
          (list :includePaths (vconcat (mapcar #'expand-file-name hls-include-paths)) :defines defines))))

(defvar eglot-server-programs)
(with-eval-after-load 'eglot
  (add-to-list 'eglot-server-programs '(hls-mode . hls--server)))

;;;###autoload
(define-derived-mode hls-mode prog-mode "hls"
  "Major mode for hlsc's language."
  (setq-local font-lock-defaults
              '(hls--font-lock-keywords nil nil nil nil (font-lock-syntactic-face-function . hls--syntactic-face))
              comment-start "// "
              comment-end ""
              comment-start-skip "\\(?://+\\|/\\*+\\)[ \t]*"
              parse-sexp-ignore-comments t
              fill-column 120
              indent-tabs-mode nil
              indent-line-function #'hls-indent-line
              electric-indent-chars (append "{})]" electric-indent-chars)
              beginning-of-defun-function #'hls--beginning-of-defun
              end-of-defun-function #'hls--end-of-defun
              imenu-generic-expression hls--imenu-expressions)
  ;; Compilation mode already knows the form of hlsc's messages, which is GNU's.
  (when buffer-file-name
    (setq-local compile-command (hls--check-command))))

;;;###autoload
(add-to-list 'auto-mode-alist '("\\.hls\\'" . hls-mode))

(provide 'hls-mode)
;;; hls-mode.el ends here
