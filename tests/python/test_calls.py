import array
import inspect
import pickle
import pydoc
import subprocess
import sys
import threading
import time
import tracemalloc

import ml_dtypes
import numpy as np
import pytest
from programs import noise, program, same

import hlsc

GRID = np.arange(12, dtype=np.int32).reshape(3, 4)
TYPES = {"bool": bool, "bf16": ml_dtypes.bfloat16} | {
    f"{kind[0]}{bits}": np.dtype(f"{kind}{bits}")
    for kind in ("int", "uint", "float")
    for bits in (8, 16, 32, 64)
    if (kind, bits) != ("float", 8)
}


def ramp_of(grid):
    return grid + np.arange(grid.shape[1], dtype=np.int32) + 100 * np.arange(grid.shape[0], dtype=np.int32)[:, None]


def test_the_last_axis_is_the_first_dimension():
    assert same(program().ramp(GRID), ramp_of(GRID))


def test_scalars_by_default_position_and_name():
    image = noise((3, 5, 4))
    assert same(program().tone(image), image * np.float32(0.1))
    assert same(program().tone(image, 2), image * 2)
    assert same(program().tone(gain=np.float64(3), src=image), image * 3)


def test_several_outputs_some_given():
    high = np.empty((3, 4), np.uint8)
    low, returned, total = program().split(GRID, high=high)
    assert returned is high
    assert same(low, GRID % 10) and same(high, np.uint8(GRID // 10)) and same(total, np.int32(66))


def test_declared_ranges_give_origins():
    line, taps = np.arange(6, dtype=np.int32) ** 2, np.int32([1, 10, 100])
    expected = np.correlate(line, taps)
    assert same(program().filter(line, taps), expected)
    assert same(program().filter(line, taps, np.empty(4, np.int32)), expected)


def test_origins_and_shapes():
    assert program().count(2, 5, dst=(3,)).tolist() == [5, 7, 9]
    assert program().count(**{"lambda": 0}, dst=hlsc.axes((2,), "x", origin={"x": -4})).tolist() == [-4, -3]
    assert same(program().ramp(hlsc.axes(GRID, "y x", origin={"y": 2})), ramp_of(GRID) + 200)


def test_a_result_follows_the_first_inputs_naming():
    assert same(program().ramp(hlsc.axes(GRID.T, "x y")), ramp_of(GRID).T)
    photo, out = noise((5, 4, 3)), np.empty((4, 3, 5), np.float32)
    result = program().tone(hlsc.axes(photo, "y x c"), 2)
    assert same(result, photo * 2) and result.flags.c_contiguous
    assert program().tone(hlsc.axes(photo, "y x c"), gain=2.0, dst=hlsc.axes(out, "x c y")) is out
    assert same(out, photo.transpose(1, 2, 0) * 2)


def test_an_axis_that_the_input_lacks_keeps_its_place():
    spread = hlsc.compile(source="algorithm a(s: i32[x, y]) -> (d: i32[x, k: 2, y]) { func d(x, k, y) = s(x, y); }").a
    assert spread(GRID).shape == (3, 2, 4)
    assert spread(hlsc.axes(GRID.T, "x y")).shape == (4, 2, 3)


def packed_field(values):
    records = np.zeros(values.shape, [("tag", "u1"), ("value", "i4")])
    records["value"] = values
    return records["value"]


LAYOUTS = {
    "fortran": np.asfortranarray,
    "backward": lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
    "sparse": lambda a: np.repeat(np.repeat(a, 2, 0), 3, 1)[::2, ::3],
    "misaligned": lambda a: np.frombuffer(bytearray(b"\0" + a.tobytes()), a.dtype, offset=1).reshape(a.shape),
    "packed": packed_field,
}


@pytest.mark.parametrize("of_input", LAYOUTS)
@pytest.mark.parametrize("of_output", LAYOUTS)
def test_any_strides(of_input, of_output):
    out = LAYOUTS[of_output](np.zeros_like(GRID))
    program().ramp(LAYOUTS[of_input](GRID), out)
    assert same(out, ramp_of(GRID))


def test_broadcast_empty_and_in_place():
    rows = np.broadcast_to(GRID[0], (3, 4))
    assert same(program().ramp(rows), ramp_of(rows))
    assert program().ramp(GRID[:0]).shape == (0, 4)
    line = np.arange(6, dtype=np.int32)
    program().filter(line, np.int32([1, 1, 1]), line[2:])
    assert line.tolist() == [0, 1, 3, 6, 9, 12]


@pytest.mark.parametrize("name", TYPES)
def test_every_type(name):
    source = f"algorithm a(s: {name}[x], v: {name}) -> (d: {name}[x]) {{ func d(x) = x == 0 ? v : s(x); }}"
    scalar = True if name == "bool" else 0.3 if "f" in name else int(np.iinfo(TYPES[name]).max)
    assert same(
        hlsc.compile(source=source).a(np.array([0, 0, 1], TYPES[name]), scalar), np.array([scalar, 0, 1], TYPES[name])
    )


def test_other_buffers():
    assert program().filter(array.array("i", [1, 2, 3]), memoryview(np.int32([1, 1, 1]))).tolist() == [6]


class Foreign:
    """An array that has only DLPack."""

    def __init__(self, inner):
        self.inner = inner
        self.__dlpack__, self.__dlpack_device__ = inner.__dlpack__, inner.__dlpack_device__

    def __array_namespace__(self):
        return type("Namespace", (), {"from_dlpack": staticmethod(lambda result: Foreign(np.from_dlpack(result)))})


def test_a_result_is_of_the_first_inputs_kind():
    result = program().ramp(Foreign(GRID))
    assert isinstance(result, Foreign) and same(result.inner, ramp_of(GRID))


def test_dense_arrays_are_not_copied():
    src, dst = noise((3, 512, 1024)), np.empty((3, 512, 1024), np.float32)
    tone, copies = program().tone, hlsc.layout_copies()
    tracemalloc.start()
    tone(src, 2, dst)
    tone(Foreign(src), 2, Foreign(dst))
    tone(src[:, 5:, 7:], 2, dst[:, 5:, 7:])
    assert tracemalloc.get_traced_memory()[1] < src.nbytes / 100
    tone(src, 2)
    assert tracemalloc.get_traced_memory()[1] < 1.01 * src.nbytes
    tracemalloc.stop()
    assert hlsc.layout_copies() == copies
    tone(np.asfortranarray(src), 2, dst)
    assert hlsc.layout_copies() == copies + 1


def test_a_schedule_can_name_the_interleaved_layout():
    invert = hlsc.compile(
        source="""algorithm a(s: u8[x, y, c: 3]) -> (d: u8[x, y, c: 3]) { func d(x, y, c) = ~s(x, y, c); }
                  schedule a { s.reorder_storage(c, x, y); d.reorder_storage(c, x, y); }"""
    ).a
    photo, copies = noise((9, 70, 3), np.uint8), hlsc.layout_copies()
    assert same(invert(hlsc.axes(photo, "y x c")), ~photo) and hlsc.layout_copies() == copies


def test_no_reference_is_kept():
    src, dst = GRID.copy(), GRID.copy()
    counts = sys.getrefcount(src), sys.getrefcount(dst)
    program().ramp(hlsc.axes(src, "y x"), Foreign(dst))
    with pytest.raises(hlsc.RunError):
        program().ramp(src[:1], dst)
    assert (sys.getrefcount(src), sys.getrefcount(dst)) == counts
    assert sys.getrefcount(program().ramp(src)) <= 2


def read_only(values):
    return np.frombuffer(values.tobytes(), values.dtype).reshape(values.shape)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: p.ramp(GRID, read_only(GRID)), "ramp: dst is an output, but its array is read-only"),
        (lambda p: p.ramp(GRID, Foreign(read_only(GRID))), "read-only"),
        (lambda p: p.ramp(np.float64(GRID)), "ramp: src must hold int32, but holds float64"),
        (lambda p: p.ramp(GRID.astype(">i4")), "holds big-endian numbers"),
        (lambda p: p.ramp(GRID.astype(object)), "src must hold int32"),
        (lambda p: p.ramp(GRID.astype("M8[s]")), "src cannot be used"),
        (lambda p: p.ramp(GRID[0]), 'ramp: src must have rank 2, with the axes "y x", but has rank 1'),
        (lambda p: p.ramp(), "ramp: the argument src is missing"),
        (lambda p: p.count(dst=(1,)), "the argument lambda is missing"),
        (lambda p: p.count(1, 1), "dst.x has no default range, so pass dst"),
        (lambda p: p.ramp([[1]]), "src must be an array with DLPack or the buffer protocol, but is of type list"),
        (lambda p: p.ramp(None), "is of type NoneType"),
        (lambda p: p.ramp(GRID, GRID, GRID), "at most 2 arguments, but was given 3"),
        (lambda p: p.ramp(GRID, src=GRID), "src is given twice"),
        (lambda p: p.ramp(GRID, out=GRID), "no parameter out, only src, dst"),
        (lambda p: p.ramp(hlsc.axes(GRID, "y z")), 'the axes of src are "y x" in some order, but are named "y z"'),
        (lambda p: p.ramp(hlsc.axes(GRID, "x x")), "in some order"),
        (lambda p: p.ramp(hlsc.axes(GRID, "y x", origin={"z": 1})), "the origin has z"),
        (lambda p: p.ramp(hlsc.axes(GRID, "y x", origin={"x": 2**40})), "within plus or minus 2\\^30"),
        (lambda p: p.count(1.5, 0, (1,)), "step must be an integer, but is of type float"),
        (lambda p: p.count(2**31, 0, (1,)), "step must fit int32, but is 2147483648"),
        (lambda p: p.count(2**99, 0, (1,)), "step must fit int32"),
        (lambda p: p.tone(noise((1, 1, 1)), "2"), "gain must be a number, but is of type str"),
        (lambda p: p.ramp(hlsc.Axes(GRID, (1, 2))), "1 is not a name"),
        (lambda p: p.ramp(GRID, **{"\udc80": 1}), "is not a name"),
        (lambda p: p.ramp(np.ma.masked_less(GRID, 3)), "src is masked"),
        (lambda p: p.ramp(GRID, [3, 4]), "a shape must be a tuple"),
        (lambda p: p.ramp(GRID, stream="fast"), "stream must be a CUDA stream"),
    ],
)
def test_a_wrong_argument(call, message):
    with pytest.raises(hlsc.ArgumentError, match=message):
        call(program())


@pytest.mark.parametrize(
    ("call", "message", "code"),
    [
        (lambda p: p.tone(noise((1, 1, 1)), 9), "tone: gain must be at most 8, but 9 was passed", -10),
        (lambda p: p.count(0, 0, (2**29,)), "count: step must not be 0", -27),
        (lambda p: p.ramp(GRID, (3, 5)), "ramp: src.x must cover 0..5, but covers only 0..4", -4),
        (lambda p: p.filter(GRID[0], GRID[0]), "dimension k of taps must be -1..2", -8),
        (lambda p: p.count(1, 1, (-1,)), "negative|-1", -28),
    ],
)
def test_a_call_that_the_pipeline_refuses(call, message, code):
    with pytest.raises(hlsc.RunError, match=message) as raised:
        call(program())
    assert raised.value.code == pickle.loads(pickle.dumps(raised.value)).code == code


def test_other_threads_run_during_a_call():
    slow = hlsc.compile(
        source="algorithm a(n: i32) -> (d: f32[]) { func d() = sum(sin(f32(i)) over i in 0..n); } schedule a for cpu {}"
    ).a
    worker = threading.Thread(target=slow, args=(30_000_000,))
    began = time.perf_counter()
    ticks = [began]
    worker.start()
    while worker.is_alive():
        time.sleep(0.001)
        ticks.append(time.perf_counter())
    assert max(np.diff(ticks)) < (ticks[-1] - began) / 2


def test_python_exits_while_a_daemon_thread_calls():
    script = """
import pickle, sys, threading, time, numpy
ramp, grid = pickle.load(sys.stdin.buffer), numpy.ones((500, 500), "i4")
ramp(grid)
threading.Thread(target=lambda: [ramp(grid, grid) for _ in iter(int, 1)], daemon=True).start()
time.sleep(0.05)
"""
    for _ in range(3):
        subprocess.run([sys.executable, "-c", script], input=pickle.dumps(program().ramp), check=True)


def test_help_comes_from_the_source():
    assert str(inspect.signature(program().tone)) == (
        "(src: f32[x, y, c], gain: f32 in 0.0..=8.0 = 0.1, dst: f32[x, y, c] = None, *, stream=None)"
    )
    assert list(inspect.signature(program().count).parameters) == ["step", "lambda_", "dst", "stream"]
    assert program().count(lambda_=7, dst=(1,)).tolist() == [7]
    shown = pydoc.render_doc(program().tone, renderer=pydoc.plaintext)
    for part in ["tone(", "Brightens an image.", "What each sample is multiplied by.", 'with the axes "c y x"']:
        assert part in shown
    assert "tone" in dir(program()) and program()["ramp"] is program().ramp
    with pytest.raises(AttributeError, match="no algorithm 'blur', only tone, ramp"):
        _ = program().blur
