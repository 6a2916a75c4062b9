"""`import nn;` against NumPy."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special
from support import Case


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def windows(image, size, stride, padding, dilation=1, fill=0):
    """Adds the axes ky and kx. Pairs are (y, x)."""
    padded = np.pad(image.astype(float), [(0, 0), (0, 0), *[(p, p) for p in padding]], constant_values=fill)
    view = sliding_window_view(padded, [dilation * (n - 1) + 1 for n in size], (2, 3))
    return view[:, :, :: stride[0], :: stride[1], ::dilation, ::dilation]


BATCH = normal(2, 5, 13, 18)
BYTES = (BATCH * 30).clip(-128, 127).astype(np.int8)


class Products(Case):
    def test_matmul(self):
        a, b, many = normal(7, 33), normal(33, 21), normal(3, 33, 21)
        self.check("matmul(a, b)", "f4", a @ b, 1e-4, a=a, b=b)
        self.check("matmul(a, relu(b))", "f4", a @ many.clip(0), 1e-4, a=a, b=many)
        self.check("matmul(relu(a), relu(b), 0..9)", "f4", a[:, :9].clip(0) @ b[:9].clip(0), 1e-4, a=a, b=b)
        other = BYTES.transpose(0, 1, 3, 2).astype(np.uint8)
        self.check("matmul(a, b)", "i4", BYTES.astype(int) @ other, a=BYTES, b=other)

    def test_conv2d(self):
        w, bias = normal(4, 5, 3, 2), normal(4)
        plain = np.einsum("ncyxji,ocji->noyx", windows(BATCH, (3, 2), (1, 1), (0, 0)), w)
        self.check("conv2d(src, w)", "f4", plain, 1e-4, src=BATCH, w=w)
        expected = np.einsum("ncyxji,ocji->noyx", windows(BATCH, (3, 2), (2, 3), (2, 1), 2), w) + bias[:, None, None]
        self.check("conv2d(src, w, b, (s, 2), (1, 2), 2)", "f4", expected, 1e-4, src=BATCH, w=w, b=bias, s=3)
        expected = np.einsum("ncyxji,ocji->noyx", windows(BATCH, (3, 2), (1, 1), (1, 1), fill=2), w.clip(0))
        value = "conv2d(constant_exterior(src, 2), relu(w), 0, 1, 1, 1, w.x, w.y, w.c)"
        self.check(value, "f4", expected, 1e-4, src=BATCH, w=w)

    def test_depthwise(self):
        w = BYTES[0, :, :3, :3]
        expected = np.einsum("ncyxji,cji->ncyx", windows(BYTES, (3, 3), (2, 2), (1, 1)), w) + 7
        self.check("depthwise_conv2d(src, w, 7, 2, 1)", "i4", expected, src=BYTES, w=w)


class Layers(Case):
    def test_pooling(self):
        self.check("max_pool2d(src, 2)", "i1", windows(BYTES, (2, 2), (2, 2), (0, 0)).max((4, 5)), src=BYTES)
        padded = windows(BATCH, (3, 3), (2, 2), (1, 1), fill=-np.inf)
        self.check("max_pool2d(src, size, 2, 1)", "f4", padded.max((4, 5)), src=BATCH, size=3)
        means = windows(BYTES, (2, 3), (1, 1), (1, 1)).mean((4, 5))
        self.check("avg_pool2d(src, (3, 2), 1, 1)", "i1", means, 1e-4, src=BYTES)

    def test_softmax(self):
        large = BATCH * 60 + 500
        self.check("softmax(src)", "f4", special.softmax(large.astype(float), 3), 1e-6, src=large)
        self.check("softmax(relu(src), src.c, 2)", "f4", special.softmax(BATCH.clip(0), 1), 1e-6, src=BATCH)
        self.check("log_softmax(src)", "f4", special.log_softmax(large[0, 0, 0]), 1e-4, src=large[0, 0, 0])

    def test_normalization(self):
        v, gain, bias = BATCH[0] + 50, normal(18), normal(19)[1:]
        exact = v.astype(float)
        scores = (exact - exact.mean(2, keepdims=True)) / np.sqrt(exact.var(2, keepdims=True) + 1e-5)
        self.check("layer_norm(src, g, b)", "f4", scores * gain + bias, 1e-4, src=v, g=gain, b=bias)
        half = (BATCH * 200).astype(np.float16)  # whose squares overflow
        scaled = half / np.sqrt((half.astype(float) ** 2).mean(3, keepdims=True) + 1e-5)
        self.check("rms_norm(src, g)", "f2", scaled * gain, 4e-3, src=half, g=gain)
        mean, variance = BATCH.mean((0, 2, 3)), BATCH.var((0, 2, 3))
        scores = (BATCH - mean[:, None, None]) / np.sqrt(variance + 1e-5)[:, None, None]
        self.check("batch_norm(src, m, v, 2, 0.5)", "f4", scores * 2 + 0.5, 1e-5, src=BATCH, m=mean, v=variance)

    def test_activations(self):
        v = np.append(np.linspace(-8, 8, 129), [-200, 200])
        expected = {
            "relu": v.clip(0),
            "relu6": v.clip(0, 6),
            "leaky_relu": np.maximum(v, 0.01 * v),
            "elu": np.where(v < 0, np.expm1(v), v),
            "sigmoid": special.expit(v),
            "silu": v * special.expit(v),
            "gelu": v * special.ndtr(v),
            "softplus": np.logaddexp(0, v),
        }
        before = f"func f(x, y) = [g(src(x)) for g in [{', '.join(expected)}]][y];"
        self.check("f", "f4", list(expected.values()), 2e-6, before, src=v.astype(np.float32))
