"""What a call from Python adds, and how long a compile takes with and without the cache. Fails past the targets."""

import os
import statistics
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np

import hlsc

SOURCE = "algorithm tone(src: f32[x, y], gain: f32 = 1) -> (dst: f32[x, y]) { func dst(x, y) = src(x, y) * gain; }"
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
MOST_MICROSECONDS, MOST_MILLISECONDS = 10, 20


def microseconds(call: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(call, number=2000, repeat=15)) / 2000 * 1e6


def time_calls() -> float:
    """The whole call counts, since one element is next to no work."""
    tone = hlsc.compile(source=SOURCE).tone
    src, dst = np.ones((1, 1), np.float32), np.ones((1, 1), np.float32)
    cases = {
        "NumPy, into an array": lambda: tone(src, 2.0, dst),
        "NumPy, a new result": lambda: tone(src, gain=2.0),
        "NumPy, named axes": lambda: tone(hlsc.axes(src, "y x"), dst=hlsc.axes(dst, "y x")),
    }
    try:
        import torch
    except ImportError:
        print("PyTorch is not installed")
    else:
        tensor, out = torch.ones(1, 1), torch.ones(1, 1)
        cases["PyTorch, into a tensor"] = lambda: tone(tensor, 2.0, out)
        cases["PyTorch, a new result"] = lambda: tone(tensor, gain=2.0)
    times = {name: microseconds(call) for name, call in cases.items()}
    for name, taken in times.items():
        print(f"{name:24} {taken:5.1f} us")
    return max(taken for name, taken in times.items() if name != "PyTorch, a new result")  # which PyTorch allocates


def time_compile(name: str) -> float:
    """Until the code is loaded and ready to call."""
    times = []
    for _ in range(12):
        began = time.perf_counter()
        _ = hlsc.compile(EXAMPLES / f"{name}.hls")[name].__signature__
        times.append(1000 * (time.perf_counter() - began))
    print(f"{name:24} {times[0]:5.0f} ms to compile, {statistics.median(times[1:]):.2f} ms from the cache")
    return statistics.median(times[1:])


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["HLSC_CACHE_DIR"] = cache
        slowest_call = time_calls()
        slowest_compile = max(time_compile(name) for name in ("blur", "local_laplacian"))
    if slowest_call >= MOST_MICROSECONDS or slowest_compile >= MOST_MILLISECONDS:
        sys.exit(f"the targets are {MOST_MICROSECONDS} us for a call, and {MOST_MILLISECONDS} ms from the cache")


if __name__ == "__main__":
    main()
