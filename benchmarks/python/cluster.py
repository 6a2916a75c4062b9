"""Blurs a Zarr array on two workers of 1 GiB each: with hlsc, with a worker killed midway, and with SciPy.

Every element of each result is checked against one that is computed without Dask.
"""

import argparse
import logging
import os
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import zarr
from distributed import Client, LocalCluster
from scipy import ndimage

import hlsc
import hlsc.dask

RADIUS, SIGMA = 8, 2.0
SOURCE = f"""
import image;
algorithm smooth(src: f32[x, y]) -> (dst: f32[x, y]) {{
    let dst = gaussian_blur(mirror_image(src), {SIGMA}, {RADIUS});
}}
"""


def with_scipy(block: Any) -> Any:
    return ndimage.gaussian_filter(block, SIGMA, radius=RADIUS, mode="reflect")


def new_store(path: Path, side: int, chunk: int) -> Any:
    """Noise does not compress, so no time is spent on trying."""
    return zarr.create_array(path, shape=(side, side), chunks=(chunk, chunk), dtype="f4", compressors=None)


def check(source: Any, result: Any, smooth: Callable[[Any], Any], tolerance: float) -> None:
    """In strips that are cut where the chunks are not."""
    side, height = source.shape[0], 2 * source.chunks[0] + 37
    for top in range(0, side, height):
        start = max(top - RADIUS, 0)
        expected = smooth(source[start : top + height + RADIUS])[top - start :][:height]
        if not np.abs(result[top : top + height] - expected).max() <= tolerance:
            raise SystemExit(f"the rows from {top} are wrong")


def kill_midway(client: Any, folder: Path, chunks: int, killed: list[int]) -> None:
    pid = min(client.run(os.getpid).values())
    while (written := sum(len(files) for _, _, files in os.walk(folder))) < chunks // 2:
        time.sleep(0.02)
    os.kill(pid, signal.SIGKILL)
    killed.append(written)


def timed(build: Callable[[Any], Any], source: Any, folder: Path, kills: bool) -> tuple[float, Any]:
    """From the graph's construction until the result is on disk. A killed worker is started again by its nanny."""
    shutil.rmtree(folder, ignore_errors=True)
    result = new_store(folder, source.shape[0], source.chunks[0])
    options = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "1GiB", "dashboard_address": None}
    with LocalCluster(**options, silence_logs=logging.CRITICAL) as cluster, Client(cluster) as client:
        workers = set(client.run(os.getpid).values())
        killed: list[int] = []
        if kills:
            threading.Thread(target=kill_midway, args=(client, folder, source.nchunks, killed), daemon=True).start()
        began = time.perf_counter()
        build(da.from_zarr(source)).store(result, lock=False)
        taken = time.perf_counter() - began
        lost = len(workers - set(client.run(os.getpid).values()))
    if lost != kills or (kills and killed[0] >= source.nchunks):
        raise SystemExit(f"{lost} workers were lost, with {killed} of {source.nchunks} chunks written")
    return taken, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gib", type=float, default=8, help="the array's size; twice as much disk is needed")
    parser.add_argument("--chunk", type=int, default=2048, help="the side of a chunk")
    parser.add_argument("--rounds", type=int, default=1, help="the median of so many runs counts")
    options = parser.parse_args()
    side = int(np.ceil(np.sqrt(options.gib * 2**30 / 4)))
    smooth = hlsc.compile(source=SOURCE).smooth
    contestants: list[tuple[str, Callable[[Any], Any], bool, float | None]] = [
        ("hlsc.dask.apply", lambda a: hlsc.dask.apply(smooth, a), False, 0),
        ("the same, with a worker killed", lambda a: hlsc.dask.apply(smooth, a), True, 0),
        ("map_overlap and SciPy", lambda a: a.map_overlap(with_scipy, RADIUS, "none", dtype="f4"), False, 1e-6),
        ("a copy, for comparison", lambda a: a, False, None),
    ]

    with tempfile.TemporaryDirectory() as scratch:
        source = new_store(Path(scratch, "source"), side, options.chunk)
        for top in range(0, side, options.chunk):
            shape = min(options.chunk, side - top), side
            source[top : top + options.chunk] = np.random.default_rng(top).random(shape, np.float32)
        print(f"{side} x {side} float32, {source.nbytes / 2**30:.2f} GiB in {source.nchunks} chunks")
        for name, build, kills, tolerance in contestants:
            runs = [timed(build, source, Path(scratch, "result"), kills) for _ in range(options.rounds)]
            if tolerance is not None:
                check(source, runs[-1][1], smooth, tolerance)
            print(f"{name:32} {np.median([taken for taken, _ in runs]):6.1f} s", flush=True)


if __name__ == "__main__":
    main()
