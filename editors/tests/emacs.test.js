import assert from "node:assert/strict";
import { test } from "node:test";
import { blockComment, checkHighlights, faulty, flattened, highlighted, indented } from "./samples.js";
import { inRoot, read, run, write } from "./support.js";

/** Opens the text, runs the forms, and returns the value of the last. */
function emacs(text, forms, name = "sample.hls") {
    const script = write(
        "script.el",
        `;; -*- lexical-binding: t -*-\n(princ (json-serialize (vector (progn ${forms}))))`,
    );
    const mode = ["-L", inRoot("editors/emacs"), "-l", "hls-mode"];
    return JSON.parse(run("emacs", ["--batch", ...mode, write(name, text), "-l", script]))[0];
}

test("the Emacs mode compiles with no warning", () => {
    const copy = write("compiled/hls-mode.el", read("editors/emacs/hls-mode.el"));
    run("emacs", ["--batch", "--eval", "(setq byte-compile-error-on-warn t)", "-f", "batch-byte-compile", copy]);
});

test("Emacs highlights", () => {
    const names = emacs(
        highlighted,
        `(font-lock-ensure)
         (vconcat (mapcar (lambda (line)
                            (vconcat (mapcar (lambda (i) (format "%s" (get-text-property i 'face line)))
                                             (number-sequence 0 (length line)))))
                          (split-string (buffer-string) "\n")))`,
    );
    checkHighlights(names, {
        keyword: /keyword/,
        type: /type/,
        boolean: /constant/,
        number: /hls-number/,
        float: /hls-number/,
        string: /string/,
        escape: /string/,
        comment: /comment/,
        doc: /doc/,
        declared: /function-name/,
        builtin: /builtin/,
        directive: /preprocessor/,
        member: /^(nil|hls-member)$/,
        call: /^nil$/,
        plain: /^nil$/,
    });
});

test("Emacs indents", () => {
    const text = [indented, blockComment, read("examples/camera_pipe.hls"), read("examples/lens_blur.hls")].join("");
    assert.equal(emacs(flattened(text), "(indent-region (point-min) (point-max)) (buffer-string)"), text);
});

test("Emacs indents and continues comments while typing", () => {
    const typed = String.raw`(switch-to-buffer (current-buffer))
        (execute-kbd-macro (vconcat "fn f() {\rlet a =\r1;\r/// One" (kbd "M-j") "two\rreturn a;\r}"))
        (buffer-string)`;
    assert.equal(emacs("", typed), "fn f() {\n    let a =\n        1;\n    /// One\n    /// two\n    return a;\n}");
});

test("Emacs comments a region, and takes that back", () => {
    const toggle = "(progn (comment-or-uncomment-region (point-min) (point-max)) (buffer-string))";
    assert.deepEqual(emacs("const a = 1;\n", `(vector ${toggle} ${toggle})`), ["// const a = 1;\n", "const a = 1;\n"]);
});

test("Imenu lists the declarations", () => {
    const index = `(require 'imenu)
        (mapcar (lambda (group) (cons (intern (car group)) (vconcat (mapcar #'car (cdr group)))))
                (funcall imenu-create-index-function))`;
    assert.deepEqual(emacs(indented + blockComment, index), {
        Algorithms: ["tone", "copy"],
        Schedules: ["tone for cpu"],
        Funcs: ["wide", "dst", "dst"],
        Fns: ["f"],
        Constants: ["weights"],
    });
});

test("Emacs marks the item around point", () => {
    const marked = (word) => `(progn (search-forward "${word}") (string-trim (thing-at-point 'defun t)))`;
    const [, copy, weights] = indented.split("\n\n");
    assert.deepEqual(emacs(indented, `(vector ${marked("= src(x)")} ${marked("2, 3")})`), [copy, weights]);
});

test("M-x compile leads to the error, whatever the file is called", () => {
    const forms = `(let ((source (current-buffer)) (output (compile compile-command)))
        (while (get-buffer-process output) (accept-process-output nil 0.05))
        (next-error)
        (with-current-buffer source (vector (line-number-at-pos) (thing-at-point 'symbol t))))`;
    assert.deepEqual(emacs(faulty, forms, "it's a; b.hls"), [2, "nothing"]);
});

test("Eglot starts hlsc lsp with the options, and shows its errors", () => {
    write("library/sizes.hls", "const size = 1;\n");
    const text = `import "sizes.hls";\nalgorithm f(src: u8[x]) -> (dst: u8[x]) {
    require size == 2, "not overridden";\n    func dst(x) = /* é */ nothing(x);\n}\n`;
    const forms = `(require 'eglot)
        (setq hls-include-paths '("library") hls-defines '(("size" . "2")))
        (call-interactively #'eglot)
        (with-timeout (15) (while (not (flymake-diagnostics)) (flymake-start) (accept-process-output nil 0.1)))
        (vconcat (mapcar (lambda (it) (buffer-substring (flymake-diagnostic-beg it) (flymake-diagnostic-end it)))
                         (flymake-diagnostics)))`;
    assert.deepEqual(emacs(text, forms), ["nothing"]);
});
