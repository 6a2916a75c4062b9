import functools
from pathlib import Path

import numpy as np

import hlsc

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"

SOURCE = """
/// Brightens an image.
algorithm tone(
    src: f32[x, y, c],
    /// What each sample is multiplied by.
    gain: f32 in 0..=8 = 0.1,
) -> (dst: f32[x, y, c]) {
    func dst(x, y, c) = src(x, y, c) * gain;
}

algorithm ramp(src: i32[x, y]) -> (dst: i32[x, y]) {
    func dst(x, y) = src(x, y) + x + 100 * y;
}

algorithm split(src: i32[x, y]) -> (low: i32[x, y], high: u8[x, y], total: i32[]) {
    func low(x, y) = src(x, y) % 10;
    func high(x, y) = u8(src(x, y) / 10);
    func total() = sum(src(x, y) over x in src.x, y in src.y);
}

algorithm filter(src: i32[x], taps: i32[k: -1..=1]) -> (dst: i32[x = src.x.min + 1..src.x.max]) {
    func dst(x) = sum(taps(k) * src(x + k) over k in taps.k);
}

algorithm count(step: i32 = 1, lambda: i32) -> (dst: i32[x]) {
    require step != 0, "step must not be 0";
    func dst(x) = lambda + step * x;
}
"""


@functools.cache
def program():
    return hlsc.compile(source=SOURCE)


def noise(shape, dtype=np.float32, seed=0):
    return (np.random.default_rng(seed).random(shape) * (1 if np.dtype(dtype).kind == "f" else 256)).astype(dtype)


def same(a, b):
    a, b = np.asarray(a), np.asarray(b)
    return (a.shape, a.dtype, a.tobytes()) == (b.shape, b.dtype, b.tobytes())
