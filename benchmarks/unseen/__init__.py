"""Programs that the cost model was not designed on. NAME.py holds the `JOB` of NAME.hls, and its `define` in Halide."""

from pathlib import Path

FOLDER = Path(__file__).resolve().parent
NAMES = sorted(path.stem for path in FOLDER.glob("*.hls"))
