"""No coordinate makes `sample` read out of bounds: `hlsc verify` guards the pages, and asks the interpreter."""

import itertools
import tempfile
from pathlib import Path

import numpy as np
from support import Case, hlsc, run, type_name

FILTERS = ["nearest", "linear", "cubic", "bspline", "lanczos3", "filter(2, fn(d) => 2 - abs(d))"]
BOUNDARIES = [f"{name}(src)" for name in ["repeat_edge", "repeat_image", "mirror_image", "mirror_interior"]]
BOUNDARIES += ["constant_exterior(src, 7)"]


def program(coordinate, result, samples):
    names = [f"dst{i}" for i in range(len(samples))]
    outputs = ", ".join(f"{name}: {result}[x: u.x]" for name in names)
    funcs = "\n".join(f"func {name}(x) = {sample};" for name, sample in zip(names, samples, strict=True))
    return f"""
        algorithm test(src: u8[i, j], u: {coordinate}[x], v: {coordinate}[x]) -> ({outputs}) {{ {funcs} }}
        schedule test for cpu {{ for dst in [{", ".join(names)}] {{ dst.vectorize(x, lanes(f32)); }} }}
        schedule test for cuda {{ for dst in [{", ".join(names)}] {{ dst.gpu_tile(x, xi, 32); }} }}
    """


def extreme_floats(dtype):
    large = np.array([np.inf, np.finfo(dtype).max, 3e38, 2**31, 2**30], dtype)
    large = np.concatenate([large, np.nextafter(large[3:], 0), np.nextafter(large[3:], np.inf)])
    return np.concatenate([large, -large, np.array([np.nan, 1.25], dtype)])


def extreme_integers(dtype, fraction):
    limits = np.iinfo(dtype)
    wholes = [sign << power + fraction for sign in (-1, 1) for power in (30, 31)]
    near = {centre + step for centre in [limits.min, limits.max, 0, *wholes] for step in (-1, 0, 1)}
    return np.array(sorted(value for value in near if limits.min <= value <= limits.max), dtype)


class Extremes(Case):
    def verify(self, values, result, calls):
        """Each call samples every boundary condition at every pair of the values, on a made-up image."""
        u, v = np.array(list(itertools.product(values, repeat=2)), values.dtype).T
        samples = [f"sample({boundary}, {call})" for boundary in BOUNDARIES for call in calls]
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "case.hls").write_text(program(type_name(values.dtype), result, samples))
            np.save(f"{folder}/u.npy", u)
            np.save(f"{folder}/v.npy", v)
            for target in ["cpu"], ["cuda", "-simulate"]:
                with self.subTest(dtype=values.dtype, target=target[0]):
                    options = ["u=u.npy", "v=v.npy", "-calls", "4", "-target", *target]
                    said = hlsc("verify", "case.hls", *options, folder=folder)
                    self.assertIn(f"4 calls agree bit for bit ({4 * len(u) * len(samples)} elements", said)

    def test_floats(self):
        for dtype in np.float32, np.float64:
            self.verify(extreme_floats(dtype), "f32", [f"{kind}, u(x), v(x)" for kind in FILTERS])

    def test_fixed(self):
        for dtype, fraction in (np.int32, 0), (np.int32, 1), (np.uint32, 1), (np.int64, 8), (np.uint64, 4):
            calls = [f"{kind}, fixed(u(x), {fraction}), fixed(v(x), {fraction})" for kind in FILTERS[:2]]
            self.verify(extreme_integers(dtype, fraction), "u8", calls)

    def test_documented_results(self):
        """The table in docs/sampling.md. The func tells which element was read."""
        u = np.array([np.nan, 3e38, -3e38, np.inf, -np.inf], np.float32)
        for kind in FILTERS:
            before = f"func ramp(i) = f32(i); func f(x) = sample(ramp, {kind}, u(x));"
            first = np.array([0, 2**30, -(2**31), 2**30, -(2**31)])
            expected = first if kind == "nearest" else np.where(np.isfinite(u), first, np.nan)
            np.testing.assert_allclose(run("f", np.dtype("f4"), u.shape, before, {"u": u}), expected, rtol=1e-6)
