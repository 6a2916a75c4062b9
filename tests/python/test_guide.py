import re
import subprocess
import sys

from programs import ROOT

GUIDE = (ROOT / "docs/python.md").read_text()


def blocks(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", GUIDE)


def test_the_examples_run(tmp_path):
    (tmp_path / "filters.hls").write_text(blocks("hls")[0])
    assert len(blocks("python")) > 6
    subprocess.run(
        [sys.executable, "-W", "error::UserWarning", "-c", "\n".join(blocks("python"))], cwd=tmp_path, check=True
    )


def test_the_package_is_typed(tmp_path):
    (tmp_path / "user.py").write_text(
        'import hlsc\nf: hlsc.Pipeline = hlsc.compile("a.hls").blur\nhlsc.dask.apply(f)\nhlsc.compile(target="gpu")\n'
    )
    said = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "user.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert re.findall(r"user.py:(\d+): error", said.stdout) == ["4"]
