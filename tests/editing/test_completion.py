import re

from editor import BLUR, ROOT, EditorTest, edited, scheduled

CHAIN = """\
algorithm chain(src: i32[x, y]) -> (dst: i32[x, y]) {
    func a(x, y) = src(x, y) * 2;
    func b(x, y) = a(x, y) + a(x + 1, y);
    func c(x, y) = sum(b(x, y + r) over r in 0..3);
    func dst(x, y) = c(x, y) + a(x, y);
}
schedule chain for cpu {
    %s
}
"""


class Completion(EditorTest):
    def offers(self, text, **more):
        return [item["label"] for item in self.ask("completion", text, **more)["items"]]

    def test_the_loops_as_they_are_at_the_cursor(self):
        for body, loops in [
            ("dst.vectorize(|>", "x y"),
            ("dst.split(y, yo, yi, 8).vectorize(|>", "x yi yo"),
            ("dst.split(y, yo, yi, 8);\n    dst.reorder(yi, |>)\n    rows.compute_root();", "x yi yo"),
            ("dst.split(y, yo, yi, 8)\n        .parallel(y|>o).fuse(x, yi, t);", "x yi yo"),
            ("dst.unroll(|>);\n    dst.fuse(x, y, t);", "x y"),
            ("dst.vectorize(x, 8).parallel(|>", "x y"),
            ("dst.split(y, yo, yi, 8).unroll(nope);\n    nope.auto();\n    dst.parallel(|>", "x yi yo"),
            ("for f in [rows, dst] { f.compute_root().fuse(x, y, t).parallel(|> }", "t"),
            ("rows.in().split(x, xo, xi, 2).unroll(|>", "xi xo y"),
            ("dst.specialize(src.x.extent > 8).fuse(x, y, t).parallel(|>", "t"),
            ("dst.specialize(src.x.extent > 8).fuse(x, y, t); dst.parallel(|>", "x y"),
            ("dst.parallel(choose(y, |>", "x y"),
            ("dst.fuse(x, y, t).parallel(\n    rows.compute_root().unroll(|>", "x y"),
            ("dst.prefetch(src, |>", "x y"),
            ("src.stage(dst, |>, stack);\n    dst.fuse(x, y, t);", "t"),
            ("rows.split_storage(x, xo, xi, 4).reorder_storage(|>", "xi xo y"),
            ("src.stride(|>", "x y"),
            ("rows.store_in(|>", "stack heap shared register"),
            ("dst.split(y, |>", ""),
        ]:
            with self.subTest(body):
                self.assertEqual(self.offers(scheduled(body)), loops.split())

    def test_the_loops_of_an_update(self):
        self.assertEqual(self.offers(CHAIN % "c.update().unroll(|>"), ["r", "x", "y"])
        self.assertCountEqual(self.offers(CHAIN % "let p = c.update().rfactor(r, u);\np.unroll(|>"), ["u", "x", "y"])

    def test_at_the_end_of_a_file_and_inside_a_fn(self):
        self.assertEqual(self.offers(BLUR + "schedule blur for cuda {\n    dst.gpu_blocks(|>"), ["x", "y"])
        text = "fn fast(f) {\n    f.fuse(x, y, t).parallel(|>\n}\n" + scheduled("fast(dst);", "for cuda")
        self.assertEqual(self.offers(text), ["t"])

    def test_only_legal_places(self):
        placed = "dst.split(y, yo, yi, 8).parallel(yo); c.compute_at(dst, yi);\n    "
        in_dst = ["dst, x", "dst, yi", "dst, yo"]
        for body, places in [
            ("b.compute_at(|>", ["c, r", "c, x", "c, y", *in_dst[1:], "c", "dst"]),
            ("a.compute_at(|>", [*in_dst[1:], "dst"]),
            ("a.compute_at(dst, |>", ["yi", "yo"]),
            ("a.compute_at(|>, yo);", ["dst"]),
            ("a.compute_at(dst, yi).store_at(|>", [*in_dst[1:], "dst"]),
            ("a.store_at(dst, yi).compute_at(dst, |>).vectorize(x);", ["yi"]),
            ("a.store_at(dst, |>", ["yi", "yo"]),
            ("a.store_at(dst, |>).compute_at(dst, yo);", ["yo"]),
            ("a.compute_at(dst, |>); src.stage(dst, yo, heap);", ["yi", "yo"]),
            ("for f in [a, b] { f.compute_at(dst, |>); }", ["yi", "yo"]),
            ("b.vectorize(nope); a.compute_at(dst, |>", ["yi", "yo"]),
        ]:
            with self.subTest(body):
                self.assertCountEqual(self.offers(CHAIN % (placed + body)), places)

    def test_the_loops_that_the_examples_name_are_offered(self):
        written = re.compile(
            r"\.(?:(?:compute_at|store_at|stage)\([\w.\[\]]+, |(?:vectorize|parallel|unroll|split)\()(\w+)"
        )
        count = 0
        for path in sorted(ROOT.glob("examples/*.hls")):
            text = path.read_text()
            for match in written.finditer(text):
                count += 1
                marked = text[: match.start(1)] + "|>" + text[match.start(1) :]
                with self.subTest(f"{path.name}: {match[0]}"):
                    self.assertIn(match[1], self.offers(marked))
        self.assertGreater(count, 300)

    def test_each_place_compiles_as_it_is_inserted(self):
        text = CHAIN % "dst.tile(x, y, xi, yi, 8, 8); b.compute_at(|>);"
        places = [item for item in self.ask("completion", text)["items"] if "," in item["label"]]
        self.assertGreater(len(places), 4)
        for item in places:
            self.assertEqual(self.problems(edited(text.replace("|>", ""), [item["textEdit"]])), [], item["label"])

    def test_after_a_dot(self):
        directives = self.offers(scheduled("dst.vec|>\n    rows.compute_root();"))
        self.assertLess({"vectorize", "update", "in"}, set(directives))
        self.assertEqual(self.offers(BLUR.replace("let edge", "let n = src.|>\n    let edge")), ["x", "y", "dim"])
        self.assertEqual(self.offers(BLUR.replace("x - 1", "x - src.x.|>")), ["min", "max", "extent"])
        self.assertEqual(self.offers(BLUR.replace("let edge", "require src.|>\n    let edge")), ["x", "y", "dim"])
        self.assertEqual(self.offers("algorithm a(src: u8[c: 3, x]) -> (dst: u8[x = 0..src.|>"), ["c", "x", "dim"])
        text = "import image;\n" + scheduled("small.|>").replace("    let", "    let small = downsample(src);\n    let")
        self.assertIn("along_y", self.offers(text))

    def test_the_names_in_scope(self):
        names = self.offers(BLUR.replace("    func dst", "    func more(i, j) = 1 + (ro|>\n    func dst"))
        self.assertEqual(set(names[:4]), {"i", "j", "rows", "edge"})
        self.assertLess({"src", "repeat_edge", "select", "u16"}, set(names))
        self.assertFalse([name for name in names if name in ("x", "more") or name.startswith("_")])
        self.assertIn("k", self.offers("fn f(g) = sum(g(|>) over k in 0..3);"))
        self.assertLess({"rows", "src", "dst"}, set(self.offers(scheduled("|>"))))

    def test_headings(self):
        self.assertEqual(self.offers(BLUR + "schedule |>"), ["blur"])
        self.assertEqual(self.offers(BLUR + "schedule blur for |>"), ["cpu", "cuda"])
        self.assertCountEqual(self.offers("import |>"), ["image", "nn"])
        self.assertIn("algorithm", self.offers(BLUR + "al|>"))

    def test_where_a_list_would_be_in_the_way(self):
        for text in ["// dst.|>", "/* a|> */", 'import "a.|>";', "fn |>", scheduled("let |>")]:
            self.assertEqual(self.offers(text), [], text)
        typed = {"triggerKind": 2, "triggerCharacter": "("}
        self.assertEqual(self.offers("const a = 0..|>", context=typed | {"triggerCharacter": "."}), [])
        self.assertEqual(self.offers("const a = min(|>", context=typed), [])
        self.assertEqual(self.offers(scheduled("dst.unroll(|>"), context=typed), ["x", "y"])
