"""`sample` and `warp` against SciPy."""

import numpy as np
from scipy.ndimage import map_coordinates
from support import COLOR, GRAY, Case

ORDERS = {"nearest": 0, "linear": 1, "bspline": 3}
Y, X = np.mgrid[0:200, 0:300]
# A rotation with ripples, which leaves the image on every side.
U = (2.3 * X - 0.6 * Y + 5 * np.sin(Y / 9) - 20.123).astype(np.float32)
V = (0.5 * X + 2.4 * Y + 3 * np.cos(X / 7) - 40.321).astype(np.float32)


def mapped(image, coordinates, order, mode):
    return map_coordinates(image.astype(np.float64), coordinates, order=order, mode=mode, prefilter=False)


class Sampling(Case):
    def test_warp(self):
        for kind, order in ORDERS.items():
            expected = [mapped(plane, [V, U], order, "nearest") for plane in COLOR]
            self.check(f"warp(repeat_edge(src), {kind}, u, v)", "f4", expected, 2e-5 * 255, src=COLOR, u=U, v=V)

    def test_boundaries(self):
        for boundary, mode in [
            ("repeat_image(src)", "grid-wrap"),
            ("mirror_image(src)", "reflect"),
            ("mirror_interior(src)", "mirror"),
            ("constant_exterior(src, 0)", "grid-constant"),
        ]:
            expected = mapped(GRAY, [V, U], 1, mode)
            self.check(f"warp({boundary}, linear, u, v)", "f4", expected, 2e-5 * 255, src=GRAY, u=U, v=V)

    def test_three_dimensions(self):
        w = (X / 100 - 0.3).astype(np.float32)
        for kind in ["nearest", "linear"]:
            before = f"let edge = repeat_edge(src); func f(x, y) = sample(edge, {kind}, u(x, y), v(x, y), w(x, y));"
            expected = mapped(COLOR, [w, V, U], ORDERS[kind], "nearest")
            self.check("f", "f4", expected, 2e-5 * 255, before, src=COLOR, u=U, v=V, w=w)

    def test_fixed_point(self):
        u, v = (U * 32).astype(np.int32), (V * 32).astype(np.int32)
        before = "func f(x, y) = sample(repeat_edge(src), linear, fixed(u(x, y), 5), fixed(v(x, y), 5));"
        expected = np.floor(mapped(GRAY, [v / 32, u / 32], 1, "nearest") + 0.5)
        self.check("f", "u1", expected, 0, before, src=GRAY, u=u, v=v)
