import os
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
from programs import EXAMPLES, noise, same

import hlsc
from hlsc import _cache, _compiler

MAIN = """import "step.hls";
const offset = 0;
algorithm count() -> (dst: i32[x: 3]) { func dst(x) = step * x + offset; }
schedule count for cpu as plain {}
"""


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """Works in a folder with a cache of its own, and lists the compiler's runs."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HLSC_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "main.hls").write_text(MAIN)
    (tmp_path / "step.hls").write_text("const step = 1;")
    listed = []
    monkeypatch.setattr(
        _cache, "run_compiler", lambda *request: listed.append(request) or _compiler.run_compiler(*request)
    )
    return listed


def counted(path="main.hls", **options):
    return hlsc.compile(path, **options).count().tolist()


def test_options_and_imports(runs, tmp_path):
    assert counted() == counted(path=None, source=MAIN) == counted(tmp_path / "main.hls", schedule="plain") == [0, 1, 2]
    assert counted(defines={"offset": np.int64(-5), "step": "1 + 1"}) == [-5, -3, -1]
    source = "const t = [0]; const on = false; algorithm count() -> (d: f64[x: 2]) { func d(x): f64 = on ? t[x] : 0; }"
    assert counted(None, source=source, defines={"t": np.array([0.5, 1e-30]), "on": True}) == [0.5, 1e-30]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"path": None, "source": "const a = lowst(u8);"}, r"(?s)<source>:1:11: error: unknown name.*\^~~~~.*fix: did"),
        ({"path": None, "source": "const a = 1;"}, "has no algorithm"),
        ({"path": None, "source": "\0"}, "not UTF-8"),
        ({"path": "missing.hls"}, "cannot read 'missing.hls': No such file"),
        ({"path": MAIN}, "pass text as source="),
        ({"target": "gpu"}, "unknown target 'gpu'"),
        ({"schedule": "fast"}, "no schedule `fast`.*plain"),
        ({"schedule": "reference"}, "applies only to run"),
        ({"defines": {"ofset": 1}}, "did you mean `offset`"),
        ({"defines": {"offset": None}}, "a define is a bool"),
        ({"arch": "aarch64" if os.uname().machine == "x86_64" else "x86-64-v3"}, "cannot run code for"),
    ],
)
def test_errors(runs, options, message):
    with pytest.raises(hlsc.CompileError, match=message):
        counted(**options)


def test_warnings_come_from_the_cache_too(runs):
    for _ in range(2):
        with pytest.warns(hlsc.CompileWarning, match="no output uses `spare`"):
            counted(
                None,
                source=MAIN.replace("{ func", "{ func spare() = 0; func") + "schedule count { spare.compute_root(); }",
            )
    assert len(runs) == 1


def test_what_the_cache_is_keyed_by(runs, tmp_path, monkeypatch):
    def compiles_once(expected, **options):
        runs.clear()
        assert counted(**options) == counted(**options) == expected
        return len(runs) == 1

    assert compiles_once([0, 1, 2])
    (tmp_path / "step.hls").write_text("const step = 2;")
    assert compiles_once([0, 2, 4])
    (tmp_path / "main.hls").write_text(MAIN.replace("= 0", "= 1"))
    assert compiles_once([1, 3, 5])
    assert compiles_once([7, 9, 11], defines={"offset": 7})
    for options in [{"schedule": "plain"}, {"exact": True}]:
        assert compiles_once([1, 3, 5], **options)
    monkeypatch.setattr(_compiler, "_compiler_hash", lambda: "another")
    assert compiles_once([1, 3, 5])
    monkeypatch.setattr(_compiler, "_processor", lambda: "generic")
    assert compiles_once([1, 3, 5])


def test_a_new_file_that_hides_an_import(runs, tmp_path):
    (tmp_path / "library").mkdir()
    (tmp_path / "step.hls").rename(tmp_path / "library/step.hls")
    assert counted(include_paths=["library"]) == [0, 1, 2]
    (tmp_path / "step.hls").write_text("const step = 3;")
    assert counted(include_paths=["library"]) == [0, 3, 6]


def test_a_damaged_entry_is_replaced(runs, tmp_path):
    counted()
    (entry,) = (tmp_path / "cache").iterdir()
    whole = entry.read_bytes()
    for damaged in [b"", whole[:10], whole[: len(whole) // 2], whole[:-1], whole[:900] + b"\xff" * 9 + whole[909:]]:
        entry.write_bytes(damaged)
        assert counted() == [0, 1, 2] and entry.read_bytes() == whole


def test_without_room_for_a_cache(runs, tmp_path, monkeypatch):
    monkeypatch.setenv("HLSC_CACHE_DIR", str(tmp_path / "main.hls" / "cache"))
    assert counted() == [0, 1, 2]


def test_the_least_recently_used_entry_goes(runs, tmp_path, monkeypatch):
    monkeypatch.setattr(_cache, "_MOST_ENTRIES", 2)
    for offset in [1, 2, 1, 3, 1]:
        counted(defines={"offset": offset})
    assert len(runs) == 3 and len(list((tmp_path / "cache").iterdir())) == 2


def test_processes_that_race_for_one_entry(runs, tmp_path):
    script = """
import glob, os, hlsc
for _ in range(8):
    assert hlsc.compile("main.hls").count().tolist() == [0, 1, 2]
    for entry in glob.glob("cache/*.hlsc"):
        os.truncate(entry, 100)
"""
    racers = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(4)]
    assert [racer.wait() for racer in racers] == [0] * 4
    assert len(list((tmp_path / "cache").iterdir())) == 1


def test_a_pickle_needs_neither_the_files_nor_the_compiler(runs, tmp_path):
    whole = hlsc.compile("main.hls")
    pickles = pickle.dumps(whole), pickle.dumps(whole.count)
    shutil.rmtree(tmp_path)
    assert pickle.loads(pickles[0]).count().tolist() == pickle.loads(pickles[1])().tolist() == [0, 1, 2]
    assert len(runs) == 1


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="it emulates older x86 processors")
@pytest.mark.parametrize("processor", ["Nehalem", "Haswell"])
def test_a_pickle_on_another_processor(runs, tmp_path, processor):
    (tmp_path / "main.hls").write_text(f'import "step.hls";\n{(EXAMPLES / "unsharp.hls").read_text()}')
    unsharp, image = hlsc.compile("main.hls").unsharp, noise((3, 40, 70))
    for name in ["main.hls", "step.hls"]:
        (tmp_path / name).unlink()
    script = """
import pickle, sys, hlsc._native
pipeline, image = pickle.load(sys.stdin.buffer)
pickle.dump((pipeline(image), hlsc._native.processor()), sys.stdout.buffer)
"""
    emulated = ["qemu-x86_64", "-cpu", processor, sys.executable, "-c", script]
    result, theirs = pickle.loads(subprocess.check_output(emulated, input=pickle.dumps((unsharp, image))))
    assert theirs.startswith(processor.lower()) and same(result, unsharp(image))
    assert len(list((tmp_path / "cache").iterdir())) == 2
