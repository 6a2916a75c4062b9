"""Filtering by the simulated texture units, against SciPy."""

import tempfile
import unittest
from pathlib import Path

import numpy as np
from scipy.ndimage import map_coordinates
from support import COLOR, GRAY, hlsc, type_name

Y, X = np.mgrid[0:40, 0:60]
# It leaves the image on every side.
U = (2.3 * X - 0.6 * Y + 5 * np.sin(Y / 9) - 20.123).astype(np.float32)
V = (0.5 * X + 2.4 * Y + 3 * np.cos(X / 7) - 40.321).astype(np.float32)
PATCH = GRAY[100:150, 200:270]
MODES = {
    "repeat_edge({})": "nearest",
    "constant_exterior({}, 0)": "grid-constant",
    "repeat_image({})": "grid-wrap",
    "mirror_image({})": "reflect",
}


def textured(src, value, before="", schedule="src.texture();"):
    """The result, and what `explain` says of its textures."""
    names, planes = ", ".join("xyc"[: src.ndim]), f", c: {len(src)}" if src.ndim == 3 else ""
    with tempfile.TemporaryDirectory() as folder:
        for name, array in {"src": src, "u": U, "v": V}.items():
            np.save(f"{folder}/{name}.npy", array)
        Path(folder, "case.hls").write_text(
            f"algorithm test(src: {type_name(src.dtype)}[{names}], u: f32[x, y], v: f32[x, y])"
            f" -> (dst: f32[x = u.x, y = u.y{planes}]) {{ {before} approx let dst = {value}; }}\n"
            f"schedule test for cuda {{ {schedule} dst.gpu_tile(x, y, xi, yi, 16, 4); }}\n"
        )
        arguments = ["case.hls", "-target", "cuda", "src=src.npy", "u=u.npy", "v=v.npy"]
        hlsc("run", *arguments, "-simulate", "dst=dst.npy", folder=folder)
        return np.load(f"{folder}/dst.npy"), hlsc("explain", *arguments, folder=folder)


class Textures(unittest.TestCase):
    def check(self, actual, image, mode, order=1, shift=0):
        expected = map_coordinates(image.astype(float), [V + shift, U + shift], order=order, mode=mode, prefilter=False)
        error = abs(actual - expected).max()
        # Exact arithmetic would be far closer, so the lower limit shows that the hardware did the filtering.
        self.assertTrue(1e-4 < error / image.max() < 1 / 128, error)

    def test_boundaries(self):
        for (boundary, mode), src in zip(
            MODES.items(), [PATCH, PATCH * np.uint16(257), PATCH / np.float32(3), PATCH], strict=True
        ):
            with self.subTest(boundary):
                actual, said = textured(src, f"warp({boundary.format('src')}, linear, u, v)")
                self.check(actual, src, mode)
                self.assertRegex(said, "filtered in hardware, because `approx` allows it; .* is done in hardware")

    def test_far_periods(self):
        for boundary, mode in list(MODES.items())[2:]:
            for far in ["u(x, y) + 1048576", "f64(u(x, y)) + 33554432"]:
                with self.subTest(boundary + far):
                    before = f"func far(x, y) = {far};"
                    actual = textured(PATCH, f"warp({boundary.format('src')}, linear, far, v)", before)[0]
                    u = U.astype(float) + 2**25 if "f64" in far else U + np.float32(2**20)
                    expected = map_coordinates(PATCH.astype(float), [V, u % 140], order=1, mode=mode)
                    np.testing.assert_allclose(actual, expected, rtol=0, atol=PATCH.max() / 128)

    def test_a_host_loop_makes_no_copies(self):
        for width, is_filtered in [(64, True), (70, False)]:
            schedule = "src.texture(); dst.split(y, strip, y, 8);"
            actual = textured(PATCH[:, :width], "warp(repeat_edge(src), linear, u, v)", schedule=schedule)[0]
            expected = map_coordinates(PATCH[:, :width].astype(float), [V, U], order=1, mode="nearest")
            self.assertEqual(abs(actual - expected).max() > 0.01, is_filtered)

    def test_bspline(self):
        self.check(textured(PATCH, "warp(repeat_edge(src), bspline, u, v)")[0], PATCH, "nearest", order=3)

    def test_planes(self):
        for count in [3, 6]:
            src = np.concatenate([COLOR, COLOR[::-1]])[:count, 100:150, 200:270]
            for plane, image in zip(textured(src, "warp(repeat_edge(src), linear, u, v)")[0], src, strict=True):
                self.check(plane, image, "nearest")

    def test_a_func_with_another_origin(self):
        for boundary, mode in MODES.items():
            with self.subTest(boundary):
                before = "func moved(x, y) = f32(src(x + 7, y + 7));"
                edge = boundary.format("moved").removesuffix(")") + ", -7..src.x.extent - 7, -7..src.y.extent - 7)"
                schedule = "moved.compute_root().texture().auto();"
                self.check(textured(PATCH, f"warp({edge}, linear, u, v)", before, schedule)[0], PATCH, mode, shift=7)

    def test_an_exact_func_is_filtered_in_arithmetic(self):
        before = (
            "let exact = warp(repeat_edge(src), linear, u, v); fn copy(f) { func same(x, y) = f(x, y); return same; }"
        )
        actual, said = textured(PATCH, "copy(exact)", before)
        expected = map_coordinates(PATCH.astype(float), [V, U], order=1, mode="nearest")
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-3)
        self.assertRegex(said, "filtered in arithmetic, because the func is exact.*; repeat_edge is done in hardware")
