import warnings

import numpy as np
import pytest
import torch
from programs import noise, program, same

import hlsc


def test_a_tensor_gives_a_tensor():
    image = torch.from_numpy(noise((5, 4, 3)))
    result = program().tone(hlsc.axes(image, "y x c"), torch.tensor(2.0))
    assert isinstance(result, torch.Tensor) and torch.equal(result, image * 2)


def test_dense_tensors_are_used_in_place():
    src, dst, copies = torch.rand(3, 64, 64), torch.empty(3, 64, 64), hlsc.layout_copies()
    address = dst.data_ptr()
    with torch.profiler.profile(profile_memory=True) as profile:
        assert program().tone(src, 2, dst) is dst
    assert not [event for event in profile.events() if event.cpu_memory_usage]
    assert torch.equal(dst, src * 2) and dst.data_ptr() == address and hlsc.layout_copies() == copies


def test_strides_offsets_and_mixed_kinds():
    src = torch.rand(4, 9, 8)[1:, ::2, 3:].permute(2, 0, 1)
    out = np.empty(src.shape, np.float32)
    program().tone(src, 2, out)
    assert same(out, (src * 2).numpy())
    assert torch.equal(program().tone(torch.ones(1).expand(2, 3, 4), 2), torch.full((2, 3, 4), 2.0))
    assert program().tone(torch.empty(0, 3, 4)).shape == (0, 3, 4)


@pytest.mark.parametrize(("name", "dtype"), [("bf16", torch.bfloat16), ("bool", torch.bool), ("u16", torch.uint16)])
def test_types(name, dtype):
    copy = hlsc.compile(source=f"algorithm a(s: {name}[x]) -> (d: {name}[x]) {{ func d(x) = s(x); }}").a
    values = torch.tensor([0, 1, 3]).to(dtype)
    assert copy(values).dtype == dtype and copy(values).tolist() == values.tolist()


def test_no_gradient_is_silently_lost_or_wrong():
    weights = torch.ones(1, 1, 2, requires_grad=True)
    with pytest.raises(hlsc.ArgumentError, match=r"src cannot be used: it requires a gradient.*detach"):
        program().tone(weights)
    with pytest.raises(hlsc.ArgumentError, match="gain requires a gradient"):
        program().tone(torch.ones(1, 1, 1), weights.sum())
    with pytest.raises(hlsc.ArgumentError, match="cannot record"), warnings.catch_warnings(action="ignore"):
        torch.jit.trace(lambda tensor: program().tone(tensor), torch.ones(1, 1, 1))
    with torch.no_grad():
        assert program().tone(weights, 2).tolist() == [[[2, 2]]]
    with torch.inference_mode():
        assert program().tone(torch.ones(1, 1, 1), 2).item() == 2

    factor = torch.ones(1, 1, 2)
    loss = (weights * factor).sum()
    program().tone(factor, 2, factor)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize(
    ("tensor", "message"),
    [
        (torch.ones(1, 1, 1, dtype=torch.float64), "must hold float32, but holds float64"),
        (torch.ones(1, 1, 1, dtype=torch.complex64), "a type that hls lacks"),
        (torch.ones(1, 1, 1).to_sparse(), "src cannot be used"),
        (torch.ones(1, 1, 1, device="meta"), "src cannot be used"),
        (torch.ones(1, 1, 1, dtype=torch.complex64).conj().imag, "negated view"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_tensor_that_cannot_be_used(tensor, message):
    with pytest.raises(hlsc.ArgumentError, match=message):
        program().tone(tensor)
