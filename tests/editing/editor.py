"""A small editor, which drives `hlsc lsp` through its pipes. In a text, `|>` marks the cursor."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from urllib.parse import unquote

ROOT = Path(__file__).resolve().parents[2]
HLSC = os.environ.get("HLSC", str(ROOT / "build/bin/hlsc"))

BLUR = """\
/// Smooths an image.
algorithm blur(src: u16[x, y]) -> (dst: u16[x, y]) {
    let edge = repeat_edge(src);
    /// The mean along a row.
    func rows(x, y) = (u32(edge(x - 1, y)) + u32(edge(x, y)) + u32(edge(x + 1, y))) / 3;
    func dst(x, y) = u16((rows(x, y - 1) + rows(x, y) + rows(x, y + 1)) / 3);
}
"""


def scheduled(body, heading="for cpu"):
    return f"{BLUR}\nschedule blur {heading} {{\n    {body}\n}}\n"


def position_of(text, offset):
    lines = text[:offset].split("\n")
    return {"line": len(lines) - 1, "character": len(lines[-1].encode("utf-16-le")) // 2}


def offset_of(text, position):
    lines = text.split("\n")
    start = lines[position["line"]].encode("utf-16-le")[: 2 * position["character"]].decode("utf-16-le")
    return sum(len(line) + 1 for line in lines[: position["line"]]) + len(start)


def text_at(text, where):
    return text[offset_of(text, where["start"]) : offset_of(text, where["end"])]


def edited(text, edits):
    for edit in sorted(edits, key=lambda edit: -offset_of(text, edit["range"]["start"])):
        start, end = (offset_of(text, edit["range"][side]) for side in ("start", "end"))
        text = text[:start] + edit["newText"] + text[end:]
    return text


class Refused(Exception):
    pass


class Editor:
    def __init__(self, folder, settings=None, start=True):
        self.folder = Path(folder).resolve()
        environment = os.environ | {"XDG_CACHE_HOME": str(self.folder / ".cache")}
        self.server = subprocess.Popen([HLSC, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
        self.count = 0
        self.texts, self.versions, self.published, self.log = {}, {}, {}, []
        if start:
            self.ask("initialize", rootUri=self.folder.as_uri(), capabilities={}, initializationOptions=settings)
            self.tell("initialized")

    def send(self, body):
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def receive(self):
        length = int(self.server.stdout.readline().split(b":")[1])
        self.server.stdout.readline()
        message = json.loads(self.server.stdout.read(length))
        if message.get("method") == "textDocument/publishDiagnostics":
            self.published[message["params"]["uri"]] = message["params"]
        elif message.get("method") == "window/logMessage":
            self.log.append(message["params"]["message"])
        return message

    def tell(self, method, **parameters):
        self.send(json.dumps({"jsonrpc": "2.0", "method": method, "params": parameters}).encode())

    def ask(self, method, **parameters):
        self.count += 1
        self.send(json.dumps({"jsonrpc": "2.0", "id": self.count, "method": method, "params": parameters}).encode())
        while (reply := self.receive()).get("id") != self.count:
            pass
        if "error" in reply:
            raise Refused(reply["error"]["code"], reply["error"]["message"])
        return reply["result"]

    def stop(self):
        with self.server:
            self.ask("shutdown")
            self.tell("exit")
        return self.server.returncode

    def uri(self, name):
        return (self.folder / name).as_uri()

    def name_of(self, uri):
        return os.path.relpath(unquote(uri.removeprefix("file://")), self.folder)

    def read(self, name):
        return self.texts[name] if name in self.texts else (self.folder / name).read_text()

    def save(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True, parents=True)
        (self.folder / name).write_text(text)

    def change(self, name, *changes):
        self.versions[name] += 1
        document = {"uri": self.uri(name), "version": self.versions[name]}
        self.tell("textDocument/didChange", textDocument=document, contentChanges=changes)

    def show(self, marked, name="main.hls"):
        """Opens the text, and returns the parameters of a request at its cursor."""
        text = self.texts[name] = marked.replace("|>", "")
        if name in self.versions:
            self.change(name, {"text": text})
        else:
            self.versions[name] = 0
            document = {"uri": self.uri(name), "languageId": "hls", "version": 0, "text": text}
            self.tell("textDocument/didOpen", textDocument=document)
        return {"textDocument": {"uri": self.uri(name)}, "position": position_of(text, max(marked.find("|>"), 0))}

    def problems(self, name="main.hls"):
        while self.published.get(self.uri(name), {}).get("version") != self.versions[name]:
            self.receive()
        return self.published.pop(self.uri(name))["diagnostics"]


class EditorTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = self.enterContext(tempfile.TemporaryDirectory(prefix="é %20 "))
        self.editor = Editor(self.folder)

    def tearDown(self):
        self.assertEqual(self.editor.stop(), 0)
        self.assertEqual(self.editor.log, [])

    def ask(self, method, marked, name="main.hls", **more):
        return self.editor.ask("textDocument/" + method, **self.editor.show(marked, name), **more)

    def problems(self, text, name="main.hls"):
        self.editor.show(text, name)
        return self.editor.problems(name)
