import functools

import dask
import dask.array as da
import numpy as np
import pytest
from programs import EXAMPLES, noise, program, same

import hlsc

SOURCE = """
import image;

const boundary = repeat_edge;
fn zeros(f) = constant_exterior(f, 0);

algorithm stencil(src: f32[x, y]) -> (dst: f32[x, y]) {
    let edge = boundary(src);
    func rows(x, y) = sum(edge(x + i, y) * f32(i + 9) over i in -5..=3);
    func dst(x, y) = sum(rows(x, y + j) over j in -2..=4) + f32(x) / f32(src.x.extent) + f32(y - src.y.max);
}

schedule stencil for cpu as aligned {
    src.aligned(64);
    dst.vectorize(x, 16);
    rows.compute_root().vectorize(x, 16).update().vectorize(x, 16);
}

algorithm scale(src: f32[x, y], width: i32, height: i32) -> (dst: f32[x = 0..width, y = 0..height]) {
    let dst = resize(src, width, height, lanczos3);
}

algorithm pyramid(src: f32[x, y]) -> (dst: f32[x, y]) {
    let down[0] = repeat_edge(src);
    for l in 1..=3 {
        let down[l] = downsample(down[l - 1]);
    }
    let up[3] = down[3];
    for l in reverse(0..3) {
        let doubled[l] = upsample(up[l + 1]);
        func up[l](x, y) = doubled[l](x, y) * 0.75 + down[l](x, y);
    }
    let dst = up[0];
}

algorithm blend(a: f32[x, y], b: u8[x, y], table: f32[v: 256]) -> (dst: f32[x, y], flipped: u8[x, y], line: f32[x]) {
    let edge = mirror_interior(b);
    func dst(x, y) = a(x, y) + table(edge(x / 2 - 3, y + 7));
    func flipped(x, y) = edge(a.x.max - x, y);
    func line(x) = a(x, a.y.max);
}

algorithm totals(src: f32[x, y]) -> (dst: f32[y]) {
    func dst(y) = sum(src(x, y) over x in src.x);
}
"""
IMAGE = noise((45, 61))
CHUNKS = [(16, 16), ((1, 30, 2, 12), (40, 1, 20)), (2, 3), ((45, 0), (0, 7, 54)), -1]


@functools.cache
def compiled(name, **options):
    defines = {"boundary": options.pop("boundary", "repeat_edge")}
    return hlsc.compile(source=SOURCE, algorithm=name, defines=defines, **options)[name]


def chunked(array, chunks):
    return da.from_array(array, chunks=chunks)


@pytest.mark.parametrize("chunks", CHUNKS)
@pytest.mark.parametrize("boundary", ["repeat_edge", "mirror_image", "mirror_interior", "repeat_image", "zeros"])
def test_a_stencil(chunks, boundary):
    stencil = compiled("stencil", boundary=boundary)
    lazy = hlsc.dask.apply(stencil, chunked(IMAGE, chunks))
    assert lazy.chunks == chunked(IMAGE, chunks).chunks and same(lazy, stencil(IMAGE))


@pytest.mark.parametrize("chunks", CHUNKS)
@pytest.mark.parametrize("size", [(23, 9), (100, 77)])
def test_a_resize(chunks, size):
    assert same(hlsc.dask.apply(compiled("scale"), chunked(IMAGE, chunks), *size), compiled("scale")(IMAGE, *size))


@pytest.mark.parametrize("chunks", [*CHUNKS[:2], (5, 6)])
def test_a_pyramid(chunks):
    assert same(hlsc.dask.apply(compiled("pyramid"), chunked(IMAGE, chunks)), compiled("pyramid")(IMAGE))


def test_a_halo_that_spans_the_whole_array():
    small = IMAGE[:6, :6]
    assert same(hlsc.dask.apply(compiled("pyramid"), chunked(small, 2)), compiled("pyramid")(small))


@pytest.mark.parametrize("chunks", CHUNKS)
def test_two_inputs_and_three_outputs(chunks):
    b, table = noise((20, 33), np.uint8), noise(256, seed=1)
    lazy = hlsc.dask.apply(compiled("blend"), chunked(IMAGE, chunks), chunked(b, (7, 4)), table=table)
    assert all(map(same, dask.compute(*lazy), compiled("blend")(IMAGE, b, table)))


def test_a_schedule_that_counts_on_alignment():
    stencil, image = compiled("stencil", schedule="aligned"), noise((9, 400))
    for width in [48, 56, 72, 77]:
        assert same(hlsc.dask.apply(stencil, chunked(image, (3, width))), stencil(image))

    # A part may stay in place only if the start of the whole array would be aligned.
    memory = np.empty(4096, np.float32)
    part = memory[-memory.ctypes.data % 64 // 4 :][: 9 * 64].reshape(9, 64)
    for start, copies in [(16, 0), (24, 1)]:
        part[:] = image[:, start : start + 64]
        before = hlsc.layout_copies()
        result = stencil(hlsc.Axes(part, None, (0, start), ((0, 9), (0, 400))), hlsc.Axes((9, 32), None, (0, 32)))
        assert hlsc.layout_copies() - before == copies and same(result, stencil(image)[:, 32:64])


@pytest.mark.parametrize(
    ("name", "dtype", "arguments"),
    [
        ("harris", np.float32, ()),
        ("local_laplacian", np.uint16, ()),
        ("max_filter", np.float32, ()),
        ("thumbnail", np.uint8, (40, 30)),
    ],
)
def test_examples_on_an_interleaved_photo(name, dtype, arguments):
    pipeline, photo = hlsc.compile(EXAMPLES / f"{name}.hls")[name], noise((150, 130, 3), dtype)
    lazy = hlsc.dask.apply(pipeline, hlsc.axes(chunked(photo, (64, 50, 1)), "y x c"), *arguments)
    assert lazy.npartitions > 1 and same(lazy, pipeline(hlsc.axes(photo, "y x c"), *arguments))


def test_origins_shapes_and_chunks():
    grid = noise((20, 30), np.int32)
    options = {"dst": hlsc.axes((4, 9), "y x", origin={"x": 10, "y": -3})}
    moved = [hlsc.axes(array, "y x", origin={"y": -8}) for array in (chunked(grid, 6), grid)]
    lazy = hlsc.dask.apply(program().ramp, moved[0], chunks={"x": 4}, **options)
    assert lazy.chunks[1] == (4, 4, 1) and same(lazy, program().ramp(moved[1], **options))
    assert hlsc.dask.apply(program().count, 2, 1, dst=(5,), chunks=2).compute().tolist() == [1, 3, 5, 7, 9]


def test_different_calls_have_different_keys():
    def key(array=IMAGE, size=20, **options):
        return hlsc.dask.apply(compiled("scale", **options), chunked(array, 16), size, 20).name

    assert key() == key()
    assert len({key(), key(size=21), key(IMAGE + 1), key(exact=True)}) == 4


@pytest.mark.parametrize(
    ("boundary", "block", "fetched"),
    [
        ("repeat_edge", (1, 2), (20 + 6) * (20 + 8)),
        ("repeat_edge", (0, 0), (20 + 4) * (20 + 3)),
        ("mirror_image", (0, 0), (20 + 4) * (20 + 3)),
        ("repeat_image", (1, 2), (20 + 6) * (20 + 8)),
    ],
)
def test_a_chunk_fetches_only_what_it_needs(boundary, block, fetched):
    lazy = hlsc.dask.apply(compiled("stencil", boundary=boundary), chunked(noise((100, 100)), 20))
    assert sum(piece.size for piece in pieces_of(lazy, block)) == fetched


def pieces_of(lazy, block):
    graph = dict(lazy.dask)
    values = dask.get(graph, list(graph[(lazy.name, *block)].dependencies))
    return [value for value in values if isinstance(value, np.ndarray)]


def test_a_resize_fetches_in_proportion():
    lazy = hlsc.dask.apply(compiled("scale"), chunked(noise((400, 400)), 80), 200, 200)
    assert lazy.chunksize == (40, 40)
    assert 80**2 < sum(piece.size for piece in pieces_of(lazy, (2, 2))) <= (80 + 2 * 8) ** 2


def line_algorithm(outputs, body):
    peak = "func peak() = maximum(a(r) over r in a.x.min + 1..a.x.max);"
    return hlsc.compile(source=f"algorithm f(a: f32[x]) -> ({outputs}) {{ {peak} {body} }}").f


@pytest.mark.parametrize(
    ("outputs", "body", "reason"),
    [
        ("b: f32[x]", "func b(x) = a(x) / peak();", "even one point of it needs the whole of a along x"),
        ("b: f32[x]", "func b(x) = x < a.x.extent ? peak() : 0;", "even one point"),
        ("b: f32[x], peak: f32[]", "func b(x) = a(x);", "with peak, which has a fixed size"),
        ("b: f32[x: a.x]", "func b(x) = a(x);", "b demands its range of x"),
    ],
)
def test_the_reason_for_a_refusal(outputs, body, reason):
    with pytest.raises(hlsc.RunError, match=reason):
        hlsc.dask.apply(line_algorithm(outputs, body), chunked(IMAGE[0], 10))


def test_a_shift_around_a_period_onto_an_axis_of_another_name():
    shift = line_algorithm("b: f32[u = a.x]", "let ring = repeat_image(a); func b(u) = ring(u + a.x.extent / 2);")
    lazy = hlsc.dask.apply(shift, chunked(IMAGE[0, :40], 10))
    assert same(lazy, np.roll(IMAGE[0, :40], 20))
    assert [sum(piece.size for piece in pieces_of(lazy, (i,))) for i in range(4)] == [10] * 4


def test_a_scalar_counts_as_it_was():
    gain, photo = np.array(2, np.float32), noise((2, 3, 4))
    lazy = hlsc.dask.apply(program().tone, chunked(photo, 2), gain)
    gain[...] = 5
    assert same(lazy, photo * 2)


def test_what_needs_a_whole_input_is_refused():
    hist, photo = hlsc.compile(EXAMPLES / "hist.hls").hist, noise((3, 40, 40), np.uint8)
    with pytest.raises(hlsc.RunError, match=r"hist: each chunk of dst would need every chunk of src.*along y and x"):
        hlsc.dask.apply(hist, chunked(photo, (3, 20, 20)))
    assert same(hlsc.dask.apply(hist, chunked(photo, -1)), hist(photo))

    with pytest.raises(hlsc.RunError, match="needs the whole of src along x"):
        hlsc.dask.apply(compiled("totals"), chunked(IMAGE, (-1, 8)))
    assert same(hlsc.dask.apply(compiled("totals"), chunked(IMAGE, 8)), compiled("totals")(IMAGE))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: hlsc.dask.apply(compiled("stencil"), a.astype(int)), "must hold float32, but holds int64"),
        (lambda a: hlsc.dask.apply(compiled("stencil"), a[0]), "must have rank 2"),
        (lambda a: hlsc.dask.apply(compiled("scale"), a), "width is missing"),
        (lambda a: hlsc.dask.apply(compiled("scale"), a, a.size, a.argmax()), "must be computed first"),
        (lambda a: hlsc.dask.apply(compiled("stencil"), a[a[:, 0] > 0.5]), "compute_chunk_sizes"),
        (lambda a: hlsc.dask.apply(compiled("stencil"), a, dst=IMAGE.copy()), "only as a shape"),
        (lambda a: hlsc.dask.apply(compiled("stencil"), a, chunks={"z": 4}), "not the name of an output's axis"),
        (lambda a: hlsc.dask.apply(program(), a), "one algorithm first"),
        (lambda a: compiled("stencil")(a), "use hlsc.dask.apply"),
    ],
)
def test_errors_come_at_once(call, message):
    with pytest.raises(hlsc.RunError, match=message):
        call(chunked(IMAGE, 16))


@pytest.mark.parametrize("scheduler", ["synchronous", "threads", "processes"])
def test_schedulers(scheduler):
    stencil = compiled("stencil")
    twice = hlsc.dask.apply(stencil, hlsc.dask.apply(stencil, chunked(IMAGE, 25)))
    assert same(twice.compute(scheduler=scheduler), stencil(stencil(IMAGE)))
