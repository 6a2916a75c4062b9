import json
import subprocess

from editor import BLUR, HLSC, Editor, EditorTest, Refused


class Protocol(EditorTest):
    def code_of(self, method, **parameters):
        with self.assertRaises(Refused) as refusal:
            self.editor.ask(method, **parameters)
        return refusal.exception.args[0]

    def test_bad_messages_get_errors_and_the_server_goes_on(self):
        for body, code in [(b"{", -32700), (b'"\xff"', -32700), (b"[" * 100_000 + b"]" * 100_000, -32600)]:
            self.editor.send(body)
            self.assertEqual(self.editor.receive()["error"]["code"], code)
        self.assertEqual(self.code_of("nothing/known"), -32601)
        self.assertEqual(self.code_of("textDocument/hover"), -32602)
        self.assertEqual(self.code_of("textDocument/documentSymbol", textDocument={"uri": "file:///closed"}), -32803)
        self.editor.tell("$/cancelRequest", id=1)
        self.assertEqual(self.problems(BLUR), [])

    def test_positions_past_the_end(self):
        at = self.editor.show("const a = 1;")
        for line, character in [(0, 999), (999, 0), (-1, -1)]:
            at["position"] = {"line": line, "character": character}
            self.assertIsNone(self.editor.ask("textDocument/hover", **at))

    def test_the_life_cycle(self):
        self.editor.stop()
        self.editor = Editor(self.folder, start=False)
        self.assertEqual(self.code_of("textDocument/hover"), -32002)
        self.editor.ask("initialize", rootUri=None, capabilities={})
        self.assertEqual(self.code_of("initialize"), -32600)

    def test_closing_clears_the_problems(self):
        self.assertEqual(len(self.problems("const a = b;")), 1)
        self.editor.tell("textDocument/didClose", textDocument={"uri": self.editor.uri("main.hls")})
        self.assertEqual(self.editor.receive()["params"]["diagnostics"], [])

    def test_a_document_that_is_no_file(self):
        self.editor.uri = lambda name: "untitled:" + name
        self.assertEqual(list(self.ask("rename", "const |>a = 1;", newName="b")["changes"]), ["untitled:main.hls"])

    def test_texts_past_the_limits(self):
        for text in ["const a = " + "(" * 100_000, "const a = 1" + " + 1" * 300_000 + ";", " " * (5 << 20), "a\0b"]:
            self.assertIn(self.problems(text)[0]["code"], ["limit", "encoding"])
            self.assertIsNone(self.ask("hover", text + " |>"))
            self.assertIsInstance(self.ask("completion", text + " |>")["items"], list)

    def test_a_script_that_sends_everything_at_once(self):
        document = {"uri": "untitled:a", "version": 1, "text": "const a = b;"}
        messages = [
            {"id": 1, "method": "initialize", "params": {}},
            {"method": "textDocument/didOpen", "params": {"textDocument": document}},
            {"id": 2, "method": "shutdown"},
            {"method": "exit"},
        ]
        stream = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in map(json.dumps, messages))
        result = subprocess.run([HLSC, "lsp", "--stdio"], input=stream.encode(), capture_output=True, check=True)
        self.assertIn(b"unknown name `b`", result.stdout)

    def test_a_broken_stream_ends_the_server(self):
        for stream, said in [
            (b"", b""),
            (b"hello\r\n\r\n", b"Content-Length"),
            (b"Content-Length: -1\r\n\r\n", b"MiB"),
        ]:
            result = subprocess.run([HLSC, "lsp"], input=stream, capture_output=True)
            self.assertEqual(result.returncode, 1)
            self.assertIn(said, result.stderr)
