from editor import BLUR, Editor, EditorTest, edited, scheduled, text_at


class Diagnostics(EditorTest):
    def test_a_good_file_has_none(self):
        self.assertEqual(self.problems(scheduled("dst.parallel(y);")), [])

    def test_columns_count_utf16(self):
        (problem,) = self.problems("const a = /* é 😀 */ nope;")
        self.assertEqual(problem["range"]["start"], {"line": 0, "character": 21})
        self.assertEqual((problem["code"], problem["severity"]), ("unknown-name", 1))

    def test_an_edit_counts_utf16_too(self):
        self.problems("const a = /* é 😀 */ nope;\r\n")
        where = {"start": {"line": 0, "character": 21}, "end": {"line": 0, "character": 25}}
        self.editor.change("main.hls", {"range": where, "text": "1"})
        self.assertEqual(self.editor.problems(), [])

    def test_every_schedule_is_checked(self):
        for heading in ["", "for cpu", "for cuda", "as other", "for cuda as other"]:
            text = scheduled("dst.parallel(z);", heading)
            self.assertEqual([text_at(text, p["range"]) for p in self.problems(text)], ["z"], heading)

    def test_what_lowering_refuses(self):
        text = scheduled("dst.gpu_tile(x, y, xi, yi, 64, 64);", "for cuda")
        self.assertIn("threads", self.problems(text)[0]["message"])

    def test_a_note_is_a_link(self):
        text = scheduled("dst.parallel(y); rows.store_root().compute_at(dst, y);")
        (note,) = self.problems(text)[0]["relatedInformation"]
        self.assertEqual(text_at(text, note["location"]["range"]), "parallel(y)")

    def test_an_imported_error_shows_at_the_call_or_the_import(self):
        text = 'import "lib.hls";\nconst a = twice(1);\n'
        self.editor.save("lib.hls", "fn twice(v) = 2 * w;\n")
        (problem,) = self.problems(text)
        self.assertEqual(text_at(text, problem["range"]), "twice(1)")
        self.assertRegex(problem["message"], "lib.hls:1: unknown name `w`")

        self.problems("fn twice(v) = 2 * ;\n", "lib.hls")
        self.assertEqual([text_at(text, p["range"]) for p in self.editor.problems()], ['"lib.hls"'])
        self.problems("fn twice(v) = 2 * v;\n", "lib.hls")
        self.assertEqual(self.editor.problems(), [], "the open text counts, saved or not")

    def test_settings(self):
        text = 'import "lib.hls";\nconst n = 0;\nconst a = table[n];\n'
        self.editor.save("include/lib.hls", "const table = [1, 2];\n")
        self.assertEqual(self.problems(text)[0]["code"], "import")
        self.editor.stop()
        self.editor = Editor(self.folder, {"includePaths": ["include"], "defines": {"n": "1", "for_another": "2"}})
        self.assertEqual(self.problems(text), [])
        settings = {"hls": {"includePaths": ["include"], "defines": {"n": 2}}}
        self.editor.tell("workspace/didChangeConfiguration", settings=settings)
        self.assertEqual(self.editor.problems()[0]["code"], "index-range")


class QuickFixes(EditorTest):
    def fixes(self, text):
        problem = self.problems(text)[0]
        actions = self.ask("codeAction", text, range=problem["range"], context={"diagnostics": [problem]})
        return {a["title"]: edited(text, a["edit"]["changes"][self.editor.uri("main.hls")]) for a in actions}

    def test_each_fix_gives_a_file_without_problems(self):
        unused = BLUR.replace("    let", "    func spare(x) = x;\n    let") + "schedule blur {\n    %s\n}\n"
        cases = [
            (BLUR.replace("(src);", "(src)"), ["Add `;`"]),
            (BLUR.replace("rows(x, y + 1)", "rosw(x, y + 1)"), ["Write `rows`"]),
            (BLUR.replace("u32(edge(x, y))", "edge(x, y)"), ["Write `u32(edge(x, y))`"]),
            (BLUR.replace("func dst", "dst"), ["Add `func`"]),
            (BLUR.replace("repeat_edge(src)", "erode(repeat_edge(src), 1)"), ["Add `import image;`"]),
            (scheduled("").replace("schedule blur", "schedule blurr"), ["Write `blur`"]),
            (BLUR.replace("src: u16", "src: uint16_t"), ["Write `u16`"]),
            (scheduled("dst.host();", "for gpu"), ["Write `cuda`", "Write `cpu`"]),
            (scheduled("dst.reorder(y, z);"), ["Write `x`"]),
            (scheduled("dst.vectorise(x);"), ["Write `vectorize`"]),
            (scheduled("dst.split(y, yo, yi, 8).parallel(y);"), ["Write `x`", "Write `yi`", "Write `yo`"]),
            (scheduled("rows.compute_root().store_in(stak);"), ["Write `stack`"]),
            (scheduled("rows.vectorize(x);"), ["Add `compute_root()`", "Remove `vectorize(x)`"]),
            (scheduled("dst.compute_inline().parallel(y);"), ["Remove `compute_inline()`"]),
            (unused % "spare.compute_root();", ["Remove `compute_root()`"]),
            (
                scheduled("rows.compute_at(dst, z);"),
                ["Write `compute_at(dst, x)`", "Write `compute_at(dst, y)`", "Write `compute_root()`"],
            ),
            (
                scheduled("rows.compute_at(dst, y).store_at(dst, x);"),
                ["Write `store_at(dst, y)`", "Write `store_root()`"],
            ),
            (scheduled("dst.parallel(y); rows.store_root().compute_at(dst, x);"), ["Write `store_at(dst, y)`"]),
        ]
        for text, titles in cases:
            with self.subTest(titles):
                fixes = self.fixes(text)
                self.assertEqual(list(fixes), titles)
                for fixed in fixes.values():
                    self.assertEqual(self.problems(fixed), [], fixed)

    def test_removing_the_only_directive_takes_its_line(self):
        fixes = self.fixes(scheduled("dst.parallel(y);\n    rows.vectorize(x);"))
        self.assertEqual(fixes["Remove `vectorize(x)`"], scheduled("dst.parallel(y);"))


class Formatting(EditorTest):
    def test_only_the_changed_lines_are_replaced(self):
        untidy = BLUR.replace("let edge = ", "let  edge=")
        (edit,) = self.ask("formatting", untidy, options={})
        self.assertEqual(edit["newText"], "    let edge = repeat_edge(src);\n")
        self.assertEqual(edited(untidy, [edit]), BLUR)

    def test_changes_at_either_end(self):
        for untidy in ["\n\n" + BLUR, BLUR + "\n\n", BLUR.rstrip(), " " + BLUR + " "]:
            self.assertEqual(edited(untidy, self.ask("formatting", untidy, options={})), BLUR)

    def test_nothing_to_do(self):
        self.assertEqual(self.ask("formatting", BLUR, options={}), [])
        self.assertEqual(self.ask("formatting", "const   a = ;", options={}), [])
