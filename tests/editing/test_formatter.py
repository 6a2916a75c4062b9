import random
import re
import socket
import subprocess
import tempfile
import unittest
from pathlib import Path

from editor import HLSC, ROOT

TOKEN = re.compile(
    r'//[^\n]*|/\*.*?\*/|"(?:[^"\\]|\\.)*"|\d[\d_]*\.\d[\d_]*(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+|\w+'
    r"|\.\.[.=]?|->|=>|<<|>>|&&|\|\||[-+*=!<>]=|\S",
    re.DOTALL,
)
SOURCES = sorted(path for top in ("examples", "stdlib", "benchmarks", "tests") for path in (ROOT / top).rglob("*.hls"))
# The places of their comments say where errors are expected.
PROGRAMS = [path for path in SOURCES if path.parent.name != "errors"]


def hlsc(*arguments, stdin=None):
    return subprocess.run([HLSC, *arguments], input=stdin, capture_output=True)


def formatted(text):
    result = hlsc("fmt", "-", stdin=text.encode())
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode()


def scrambled(text, gaps, seed):
    choose = random.Random(seed).choice
    return "".join(token + ("\n" if token.startswith("//") else choose(gaps)) for token in TOKEN.findall(text))


def fuzzed(seed):
    return subprocess.check_output([Path(HLSC).with_name("hlsc_fuzz"), "-show", str(seed)], text=True)


class Style(unittest.TestCase):
    maxDiff = None

    def check(self, tidy, untidy=None):
        self.assertEqual(formatted(tidy), tidy)
        self.assertEqual(formatted(untidy or " ".join(tidy.split())), tidy)

    def test_the_project_is_formatted(self):
        self.assertGreater(len(PROGRAMS), 80)
        result = hlsc("fmt", "-check", *PROGRAMS)
        self.assertEqual((result.returncode, result.stderr.decode()), (0, ""))

    def test_spacing(self):
        self.check(
            "import nn;\nextern fn e(a: f32) -> f32;\n\n"
            "approx algorithm a(s: u8[x, c: 3], n: i32 in 0..=4 = 1) -> (d: u8[x = 0..n - 1]) {\n"
            "    let (p, q): T = (-n, (~n,));\n"
            "    func d(x, ...r like s) = [f(...r) for f in g][0].y > 1 ? sum(x over i in s.x where !c) : 1 .z;\n"
            "    if n {} else if p {\n        d(x) += 1 over i in q;\n    } else {\n"
            "        update d where c {\n            d(x) = fn(v = 1) => v;\n        }\n    }\n}\n"
        )

    def test_long_lines(self):
        a, b, c = "a" * 50, "b" * 50, "c" * 50
        self.check(f"fn {'f' * 20}() =\n    {a} + {b};\n")
        self.check(f"const v = {a} * {b}\n    + {c};\n")
        self.check(f"const v = f(\n    {a}, {b},\n    {c}\n);\n")
        self.check(f"const v = {a}\n    ? {b}\n    : {c};\n")
        self.check(f"algorithm f({a}: u8, {b[:40]}: u8)\n    -> (d: u8[]) {{}}\n")
        self.check(f"schedule f {{\n    f.split({a})\n        .unroll({b})\n        .parallel({c});\n}}\n")

    def test_a_last_comma_keeps_the_rows_of_a_list(self):
        self.check("const m = [\n    1, 0,\n    0, 1,\n];\n", "const m = [1,0,\n0,1,];")
        self.check("const m = [1, 0, 0, 1];\n", "const m = [\n1,0,\n0,1\n];")

    def test_comments_and_blank_lines(self):
        self.check(
            "// Top.\n\n/// Doc.\nfn f(/* v */ a) { // opens\n    // first\n    let b = a // why\n        + 1;\n\n"
            "    return b; /* one */ // two\n    // last\n}\n\n// End.\n",
            "\n\n// Top.  \n\n\n\t/// Doc.\nfn f( /* v */a){// opens\n\n// first\nlet b=a// why\n+1;\n\n\n"
            "return b;/* one */// two\n// last\n\n}\n\n\n// End.",
        )

    def test_a_comment_before_punctuation_stays_with_what_it_follows(self):
        self.check("fn f() { /* none */ }\n\nconst v = g(a /* first */, b /* second */) /* all */;\n")

    def test_line_endings_stay(self):
        self.check("// é\r\nconst a = 1;\r\n", "\ufeff// é\r\nconst a=1;")
        self.check("const a = 1;\n\n// b\n", "const a=1;\r\r// b\r")
        self.assertEqual(formatted(" \n"), "")

    def test_the_layout_of_the_source_does_not_matter(self):
        for seed in range(20):
            text = re.sub(r"//.*|,(?=\s*[])])", "", fuzzed(seed))
            self.assertEqual(formatted(scrambled(text, [" ", "\n", "\t  "], seed)), formatted(scrambled(text, " ", 0)))

    def test_it_keeps_every_token_and_comment_and_is_idempotent(self):
        gaps = [" "] * 30 + ["\n", "\n\n\n", " /* a */ ", " // b\n", "\n// c\n", "\n\n/* d\n */\n\n", " /*e*///f\n"]
        texts = [path.read_text() for path in PROGRAMS] + [fuzzed(seed) for seed in range(100)]
        for seed, original in enumerate(texts):
            for text in [original, scrambled(original, gaps, seed)]:
                once = formatted(text)
                self.assertEqual(TOKEN.findall(once), TOKEN.findall(text))
                self.assertEqual(formatted(once), once)
                self.assertNotRegex(once, r"(?m) $|\n\n\n|\n\n\Z")

    def test_deep_and_long_programs(self):
        for value in ["1" + " + 1" * 300_000, "f" + ".g()" * 100_000, "(" * 9000 + "1" + ")" * 9000]:
            once = formatted(f"const a = {value};")
            self.assertEqual("".join(once.split()), f"consta={value};".replace(" ", ""))


class Files(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def test_the_object_never_changes(self):
        names = ["blur", "hist", "resize", "grade"]
        texts = [(ROOT / f"examples/{name}.hls").read_text() for name in names]
        # The fuzzer also writes schedules that must be refused.
        for text in map(fuzzed, range(12)):
            if all(hlsc("check", self.write("a.hls", text), "-target", t).returncode == 0 for t in ("cpu", "cuda")):
                texts.append(text)
        self.assertGreater(len(texts), len(names) + 3)
        texts.append('algorithm a(n: i32) -> (d: i32[]) { require n > 1, "few"; func d() = n; }')
        for seed, text in enumerate(texts):
            path = self.write("a.hls", scrambled(text, [" ", "\n"], seed))
            products = []
            for _ in range(2):
                self.assertEqual(hlsc(path, "-o", self.folder, "-target", "cuda" if seed % 2 else "cpu").returncode, 0)
                products.append([(self.folder / name).read_bytes() for name in ("a.hls", "a.o", "a.h")])
                hlsc("fmt", path)
            self.assertEqual([a == b for a, b in zip(*products, strict=True)], [False, True, True], text)

    def test_a_bad_file_is_untouched_and_the_others_are_done(self):
        bad, good = self.write("bad.hls", "const  a = ;"), self.write("good.hls", "const  a=1;")
        result = hlsc("fmt", bad, self.folder / "missing.hls", good)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr.decode(), r"(?s)bad.hls:1:12: error: expected an expression.*missing.hls")
        self.assertEqual((bad.read_text(), good.read_text()), ("const  a = ;", "const a = 1;\n"))

    def test_stdin_may_be_a_socket(self):
        ours, theirs = socket.socketpair()
        with ours, theirs:
            ours.sendall(b"const a=1;")
            ours.shutdown(socket.SHUT_WR)
            self.assertEqual(subprocess.check_output([HLSC, "fmt", "-"], stdin=theirs), b"const a = 1;\n")

    def test_check_points_at_the_first_difference(self):
        path = self.write("a.hls", "const a = 1;\nconst  b = 2;\n")
        result = hlsc("fmt", "-check", path)
        self.assertEqual((result.returncode, path.read_text()), (1, "const a = 1;\nconst  b = 2;\n"))
        self.assertIn(b"a.hls:2:7: error: the file is not formatted", result.stderr)

    def test_links_and_permissions_stay_and_a_tidy_file_is_not_written(self):
        path, link = self.write("a.hls", "const  a=1;"), self.folder / "link.hls"
        path.chmod(0o640)
        link.symlink_to(path)
        hlsc("fmt", link)
        self.assertEqual((link.is_symlink(), path.read_text()), (True, "const a = 1;\n"))
        self.assertEqual(path.stat().st_mode & 0o777, 0o640)
        inode = path.stat().st_ino
        hlsc("fmt", path)
        self.assertEqual(path.stat().st_ino, inode)
