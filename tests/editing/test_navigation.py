import re

from editor import BLUR, ROOT, EditorTest, Refused, edited, scheduled, text_at

SLIDING = "dst.split(y, yo, yi, 8).parallel(yo);\n    rows.store_at(dst, yo).compute_at(dst, yi).vectorize(x, 8);"
LIBRARY = """\
/// Halves the width.
fn shrink(f) {
    func pairs(x, y) = f(2 * x, y) + f(2 * x + 1, y);
    func half(x, y) = pairs(x, y) / 2;
    return half;
}
"""
USER = """\
import "lib.hls";
algorithm NAME(src: f32[x, y]) -> (dst: f32[x, y]) {
    let dst = shrink(src);
}
schedule NAME for cpu {
    dst.pairs.compute_at(dst, y);
}
"""


def marked(text, word, number=0):
    at = list(re.finditer(rf"\b{word}\b", text))[number].start()
    return text[:at] + "|>" + text[at:]


class Hover(EditorTest):
    def hover(self, text):
        return self.ask("hover", text)["contents"]["value"]

    def test_a_func_has_its_type_region_and_placement(self):
        text = self.hover(marked(scheduled(SLIDING), "rows", 1))
        for part in ["func rows(x, y)", "`u32[x, y]`", "The mean along a row.", "for cpu", "(dst, yi)", "region"]:
            self.assertIn(part, text)

    def test_each_schedule_is_told_unless_the_name_is_in_one(self):
        text = scheduled("rows.compute_root();") + "schedule blur for cuda { dst.gpu_tile(x, y, xi, yi, 8, 8); }"
        self.assertRegex(self.hover(marked(text, "rows")), r"(?s)for cpu.*the root.*for cuda.*inlined into dst")
        self.assertNotIn("cuda", self.hover(marked(text, "rows", -1)))

    def test_the_automatic_schedule(self):
        self.assertIn("Scheduled automatically for cpu", self.hover(marked(BLUR, "dst")))

    def test_members_of_families_and_of_the_library(self):
        text = """import image;
            algorithm a(src: f32[x, y], gain: f32 in 0..=2 = 1.5) -> (dst: f32[x, y]) {
                for j in 0..6 { func f[j](x, y) = src(x, y) * gain; }
                let dst = downsample(f[5]);
            }
            schedule a for cpu { f[5].compute_root(); dst.split(y, yo, yi, 4).along_y.compute_at(dst, yo); }"""
        self.assertRegex(self.hover(marked(text, "f", -1)), r"text\nf\[5\]: .*\n  computed at +the root")
        self.assertIn("(dst, yo)", self.hover(marked(text, "along_y")))
        self.assertIn("dst.split(y, yo, yi, 4)", self.hover(marked(text, "yo", -1)))
        self.assertIn("gain: f32 in 0..=2 = 1.5", self.hover(marked(text, "gain", -1)))

    def test_values(self):
        text = "const n = 2 + 1;\nfn f(v) { let w = v * n; return w; }\nconst a = (f(u8(2)), f(0.5));"
        self.assertIn("an untyped integer = 3", self.hover(marked(text, "n", 1)))
        self.assertIn("`u8 = 6`, `an untyped float = 1.5`", self.hover(marked(text, "w", 1)))

    def test_the_library(self):
        self.assertIn("fn repeat_edge(f, ...ranges)", self.hover(marked(BLUR, "repeat_edge")))
        self.assertIn("clamp(v, lo, hi)", self.hover("const a = |>clamp(1, 2, 3);"))
        self.assertIsNone(self.ask("hover", "const a = |>1;"))

    def test_every_directive_has_its_manual(self):
        names = re.findall(r'\{\w+, \w+, "(\w+)"', (ROOT / "compiler/ir/directive.cpp").read_text())
        self.assertGreater(len(names), 40)
        for name in [*names, "update"]:
            text = self.hover(scheduled(f"dst.|>{name}();"))
            self.assertIn(name + "(", text)
            self.assertNotRegex(text, r"\]\(|```")

    def test_half_typed_files(self):
        whole = marked(scheduled(SLIDING), "rows")
        for text in [
            whole.removesuffix("}\n") + "    edge.compute_at(",
            whole.replace("(src);", "(src)"),
            whole.replace("3);\n}", "3);"),
            whole.replace("    let", '    func new(x) = (1 + "é\n    let'),
            whole.replace("    let", "    for i in { func a[i](x) = 1; }\n    let"),
            whole + "/* and",
        ]:
            self.assertIn("(dst, yi)", self.hover(text), text)


class Definitions(EditorTest):
    def found(self, method, text, **more):
        """As `file:line:column`, from 1."""
        places = []
        for place in self.ask(method, text, **more):
            start = place["range"]["start"]
            places.append(f"{self.editor.name_of(place['uri'])}:{start['line'] + 1}:{start['character'] + 1}")
        return places

    def test_from_a_schedule(self):
        text = scheduled(SLIDING)
        self.assertEqual(self.found("definition", marked(text, "rows", -1)), ["main.hls:5:10"])
        self.assertEqual(self.found("definition", marked(text, "blur", -1)), ["main.hls:2:11"])
        self.assertEqual(self.found("definition", marked(text, "yi", -1)), ["main.hls:10:22"], "the split")
        self.assertEqual(self.found("definition", marked(text, "x", -1)), ["main.hls:5:15"], "the variable")

    def test_through_imports(self):
        self.editor.save("lib.hls", LIBRARY)
        self.assertEqual(self.found("definition", marked(USER, "shrink")), ["lib.hls:2:4"])
        self.assertEqual(self.found("definition", marked(USER, "pairs")), ["lib.hls:3:10"])
        self.assertEqual(self.found("definition", marked(USER, "lib")), ["lib.hls:1:1"])

    def test_a_declaration_with_an_unfinished_value(self):
        text = marked(BLUR.replace("/ 3;", "/ ;"), "rows", -1)
        self.assertEqual(self.found("definition", text), ["main.hls:5:10"])

    def test_a_module_opens_without_errors(self):
        (place,) = self.ask("definition", 'import "missing.hls";\nimport |>image;')
        name = self.editor.name_of(place["uri"])
        self.assertEqual(self.problems(self.editor.read(name), name), [])

    def test_the_standard_library_can_be_opened(self):
        (place,) = self.ask("definition", marked(BLUR, "repeat_edge"))
        self.assertEqual(text_at(self.editor.read(self.editor.name_of(place["uri"])), place["range"]), "repeat_edge")

    def test_references_reach_files_that_are_not_open(self):
        self.editor.save("lib.hls", LIBRARY)
        self.editor.save("deep/other.hls", USER.replace("lib.hls", "../lib.hls"))
        self.editor.save("unrelated.hls", LIBRARY)
        text = marked(USER, "shrink")
        uses = ["deep/other.hls:3:15", "main.hls:3:15"]
        self.assertCountEqual(self.found("references", text, context={"includeDeclaration": False}), uses)
        self.assertCountEqual(
            self.found("references", text, context={"includeDeclaration": True}), [*uses, "lib.hls:2:4"]
        )

    def test_the_outline(self):
        def tree(symbols):
            return [(s["name"], tree(s["children"])) if s["children"] else s["name"] for s in symbols]

        self.assertEqual(
            tree(self.ask("documentSymbol", LIBRARY + scheduled("dst.", "for cpu as fast"))),
            [("shrink", ["pairs", "half"]), ("blur", ["src", "edge", "rows", "dst"]), "blur for cpu as fast"],
        )


class Rename(EditorTest):
    def renamed(self, text, new="NEW", name="main.hls"):
        changes = self.ask("rename", text, name, newName=new)["changes"]
        names = {uri: self.editor.name_of(uri) for uri in changes}
        return {names[uri]: edited(self.editor.read(names[uri]), edits) for uri, edits in changes.items()}

    def check(self, expected, old):
        """Renames from each `NEW` in turn, in the text that has `old` in their places."""
        for number in range(expected.count("NEW")):
            text = marked(expected, "NEW", number).replace("NEW", old)
            self.assertEqual(self.renamed(text), {"main.hls": expected}, text)

    def test_funcs_ports_algorithms_and_loops(self):
        for old in ["rows", "dst", "src", "blur", "yo", "edge"]:
            self.check(re.sub(rf"\b{old}\b", "NEW", scheduled(SLIDING)), old)

    def test_a_variable_takes_its_own_loops_along(self):
        self.check(
            """algorithm a(src: f32[x]) -> (dst: f32[x]) {
                func f(NEW) = src(NEW);
                f(NEW) += src(r) over r in 0..4;
                func dst(x) = f(x);
            }
            schedule a for cpu { f.compute_at(dst, x).vectorize(NEW).update().unroll(NEW, 2); dst.parallel(x); }
            schedule a for cuda { f.in().compute_root().gpu_tile(NEW, xi, 8); }""",
            "x",
        )

    def test_scopes_in_code_that_nothing_evaluates(self):
        self.check("fn f(NEW) { let g = fn(v) => v; return [v for v in NEW][g(NEW)]; }", "v")
        self.check("fn f(c) { if c { let NEW = 1; } else { let NEW = 2; } return NEW; }", "v")
        self.check("fn f(g, NEW) = sum(g(x) over x in NEW - 1..NEW + 1);", "x")
        self.check("fn f() { for i in 0..3 { let NEW[i] = i; } let NEW[3] = 0; return NEW[1]; }", "a")
        self.check("fn f() { func g(NEW) = 0; update g over r in 0..3 { g(NEW) += NEW; } }", "x")

    def test_a_dimension_and_the_output_that_takes_its_range(self):
        self.check("algorithm a(s: u8[NEW]) -> (d: u8[NEW]) { func d(x) = s(x + s.NEW.min); }", "x")

    def test_across_imports_and_schedule_files(self):
        self.editor.save("lib.hls", LIBRARY)
        self.editor.save("main.hls", USER)
        tuned = 'import "main.hls";\nschedule NAME for cuda { dst.pairs.compute_root(); }\n'
        self.editor.save("tuned.hls", tuned)
        expected = {"lib.hls": LIBRARY, "main.hls": USER, "tuned.hls": tuned}
        self.assertEqual(
            self.renamed(marked(LIBRARY, "pairs"), name="lib.hls"),
            {name: text.replace("pairs", "NEW") for name, text in expected.items()},
        )

    def test_what_would_change_the_meaning_is_refused(self):
        text = scheduled(SLIDING)
        for old, new, why in [
            ("rows", "edge", "means something else"),
            ("rows", "x", "means something else"),
            ("src", "repeat_edge", "means something else"),
            ("blur", "main", "would then have an error"),
            ("yi", "x", "means something else"),
            ("rows", "func", "cannot be a name"),
            ("rows", "a = 0; const b", "cannot be a name"),
            ("rows", "", "cannot be a name"),
            ("repeat_edge", "pad", "standard library"),
            ("split", "cut", "nothing to rename"),
        ]:
            with self.subTest((old, new)), self.assertRaisesRegex(Refused, why):
                self.renamed(marked(text, old), new)

    def test_the_alternatives_of_choose(self):
        self.check(scheduled("dst.split(y, yo, NEW, 8).parallel(choose(yo, NEW));"), "yi")

    def test_what_cannot_be_followed_is_refused(self):
        copy = "algorithm a(src: u8[x]) -> (dst: u8[x]) { %s } schedule a for cpu { %s }"
        for text, why in [
            (copy % ("func dst(|>x) = nope;", "dst.vectorize(x);"), "may be this one too"),
            (copy % ("func dst(|>x) = src(x);", "if false { dst.vectorize(x); }"), "may be this one too"),
            (copy % ("func dst(x) = sum(src(x) over |>x in 0..4);", "dst.update().unroll(x_over);"), "have an error"),
            ("extern fn |>cbrtf(v: f32) -> f32;", "a C function"),
        ]:
            with self.subTest(text), self.assertRaisesRegex(Refused, why):
                self.renamed(text)

    def test_a_capture_that_still_compiles_is_refused(self):
        with self.assertRaisesRegex(Refused, "means something else"):
            self.renamed("const n = 1;\nfn f(|>v) = v + n;", "n")
        with self.assertRaisesRegex(Refused, "means something else"):
            self.renamed("fn f(|>v) = min(v, 1);", "min")

    def test_a_syntax_error_matters_only_if_it_may_hide_a_use(self):
        self.assertIn("NEW.store_at", self.renamed(marked(scheduled(SLIDING + " dst.unroll("), "rows"))["main.hls"])
        with self.assertRaisesRegex(Refused, "syntax error"):
            self.renamed(marked(scheduled(SLIDING + " rows.unroll("), "rows"))
