"""Runs one expression of the library through hlsc, and compares the result with a reference."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
from PIL import Image

EXAMPLES = Path(__file__).parents[2] / "examples"
GRAY = np.asarray(Image.open(EXAMPLES / "images/camera.png"))
# NumPy's last axis is the first dimension, so this is [x, y, c].
COLOR = np.asarray(Image.open(EXAMPLES / "images/coffee.png")).transpose(2, 0, 1)


def type_name(dtype):
    return "bool" if dtype.kind == "b" else f"{dtype.kind}{8 * dtype.itemsize}"


def hlsc(*arguments, folder):
    done = subprocess.run([os.environ["HLSC"], *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0 and not done.stderr, done.stderr
    return done.stdout


def run(value, dtype, shape, before, inputs):
    """The func `value` under the automatic schedule, which must also be accepted for CUDA."""
    with tempfile.TemporaryDirectory() as folder:
        parameters, arguments = [], []
        for name, given in inputs.items():
            if isinstance(given, np.ndarray):
                np.save(f"{folder}/{name}.npy", given)
                parameters.append(f"{name}: {type_name(given.dtype)}[{', '.join('xycn'[: given.ndim])}]")
                arguments.append(f"{name}={name}.npy")
            else:
                parameters.append(f"{name}: {'i32' if isinstance(given, int) else 'f32'}")
                arguments.append(f"{name}={given}")
        region = ", ".join(f"{name} = 0..{size}" for name, size in zip("xycn", reversed(shape), strict=False))
        Path(folder, "case.hls").write_text(
            f"import image;\nimport nn;\n"
            f"algorithm test({', '.join(parameters)}) -> (dst: {type_name(dtype)}[{region}]) {{\n"
            f"{before}\nlet dst = {value};\n}}\n"
        )
        hlsc("check", "case.hls", "-target", "cuda", folder=folder)
        hlsc("run", "case.hls", *arguments, "dst=dst.npy", folder=folder)
        return np.load(f"{folder}/dst.npy")


class Case(unittest.TestCase):
    def check(self, value, dtype, expected, tolerance=0, before="", **inputs):
        """An integer result must be the nearest that its type has to the reference, give or take the tolerance."""
        with self.subTest(value):
            dtype, expected = np.dtype(dtype), np.asarray(expected, np.float64)
            actual = run(value, dtype, expected.shape, before, inputs).astype(np.float64)
            if dtype.kind in "iu":
                expected, tolerance = expected.clip(np.iinfo(dtype).min, np.iinfo(dtype).max), tolerance + 0.5
            np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, equal_nan=False)
