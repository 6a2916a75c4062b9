"""Types the largest example key by key, and times the diagnostics. Run by itself, it prints the figures."""

import os
import statistics
import time

from editor import ROOT, EditorTest, Refused, position_of

EXAMPLE = max(ROOT.glob("examples/*.hls"), key=lambda path: path.stat().st_size)
REQUEST_FAILED = -32803


class Replay(EditorTest):
    def key(self, start, end, typed):
        """Returns the milliseconds until the diagnostics came, and those."""
        text = self.editor.texts["main.hls"]
        where = {"start": position_of(text, start), "end": position_of(text, end)}
        self.editor.texts["main.hls"] = text[:start] + typed + text[end:]
        began = time.perf_counter()
        self.editor.change("main.hls", {"range": where, "text": typed})
        problems = self.editor.problems()
        took = 1000 * (time.perf_counter() - began)
        self.assertNotIn("compile", [problem["code"] for problem in problems], problems)
        return took, problems

    def ask_everything(self, offset):
        at = {
            "textDocument": {"uri": self.editor.uri("main.hls")},
            "position": position_of(self.editor.texts["main.hls"], offset),
        }
        for method in ["hover", "completion", "definition", "references", "documentSymbol", "formatting", "rename"]:
            try:
                self.editor.ask("textDocument/" + method, newName="fresh", **at)
            except Refused as refusal:
                self.assertEqual((method, refusal.args[0]), ("rename", REQUEST_FAILED), refusal)

    def report(self, what, times):
        median, worst = statistics.median(times), max(times)
        print(f"{EXAMPLE.name}, {what}: {len(times)} keys, median {median:.1f} ms, worst {worst:.1f} ms")
        return median

    def test_from_the_first_key_to_the_last(self):
        self.problems("")
        every = int(os.environ.get("ASK_EVERY", "101"))
        times = []
        for offset, typed in enumerate(EXAMPLE.read_text()):
            took, problems = self.key(offset, offset, typed)
            times.append(took)
            if offset % every == 0:
                self.ask_everything(offset + 1)
        self.assertEqual(problems, [])
        self.assertLess(self.report("typed from the start", times), 100)

    def test_a_line_in_the_finished_file(self):
        text = EXAMPLE.read_text()
        start = text.index("\n", text.index("\nschedule ") + 1) + 1
        line = text[start : text.index("\n", start)]
        self.problems(text.replace(line, "", 1))
        times = [self.key(start + i, start + i, typed)[0] for i, typed in enumerate(line)]
        self.assertLess(self.report("one line of a schedule", times), 100)
        self.report("keys that leave it without errors", [self.key(start, start, " ")[0] for _ in range(9)])
