"""`import image;` against SciPy, Pillow and the standard library's colorsys."""

import colorsys

import numpy as np
from PIL import Image
from scipy import ndimage
from support import COLOR, GRAY, Case

FLOATS = COLOR.astype(np.float64)
UNIT = (COLOR / 255).astype(np.float32)
PICTURE = Image.fromarray(COLOR.transpose(1, 2, 0))
CLOSE = 1e-3  # on a scale of 255
FILTERS = {"box": Image.BOX, "linear": Image.BILINEAR, "cubic": Image.BICUBIC, "lanczos3": Image.LANCZOS}


def planes(picture):
    return np.asarray(picture).transpose(2, 0, 1)


def resized(image, size, kind):
    """Pillow rounds and clips 8-bit images between its passes, so this gives it floats."""
    return np.array([Image.fromarray(plane.astype(np.float32)).resize(size, kind) for plane in image])


class Resize(Case):
    def test_sizes_at_run_time(self):
        for name, kind in FILTERS.items():
            for w, h in [(128, 731), (750, 64)]:
                expected = resized(COLOR, (w, h), kind)
                self.check(f"resize(src, w, h, {name})", "u1", expected, CLOSE, src=COLOR, w=w, h=h)

    def test_constant_sizes(self):
        self.check("resize(src, 1, 1)", "f4", resized(UNIT, (1, 1), Image.BICUBIC), 1e-5, src=UNIT)
        self.check("resize(src, 1600, 32, nearest)", "u1", resized(COLOR, (1600, 32), Image.NEAREST), src=COLOR)

    def test_part_of_a_func(self):
        expected = resized(COLOR[:, 50:53, 100:400], (77, 9), Image.BICUBIC)
        self.check("resize(repeat_edge(src), 77, 9, cubic, 100..400, 50..53)", "u1", expected, CLOSE, src=COLOR)

    def test_other_filters(self):
        expected = resized(UNIT, (97, 500), Image.BILINEAR)
        self.check("resize(src, 97, 500, filter(1, fn(d) => 1 - abs(d)))", "f4", expected, 1e-5, src=UNIT)
        spline = ndimage.zoom(GRAY.astype(float), 2, order=3, prefilter=False, grid_mode=True, mode="nearest")
        before = "let big = resize(src, 1024, 1024, bspline); func inside(x, y) = big(x + 4, y + 4);"
        self.check("inside", "u1", spline[4:-4, 4:-4], CLOSE, before, src=GRAY)


class Filters(Case):
    def test_gaussian(self):
        for sigma in [1.5, 6.0]:
            expected = ndimage.gaussian_filter(FLOATS, (0, sigma, sigma), mode="nearest")
            self.check(f"gaussian_blur(repeat_edge(src), {sigma})", "u1", expected, CLOSE, src=COLOR)
        expected = ndimage.gaussian_filter(UNIT, (0, 2.2, 2.2), mode="reflect", radius=3)
        self.check("gaussian_blur(mirror_image(src), sigma, 3)", "f4", expected, 1e-5, src=UNIT, sigma=2.2)

    def test_box(self):
        expected = ndimage.uniform_filter(FLOATS, (1, 3, 7), mode="nearest")
        self.check("box_blur(repeat_edge(src), (3, 1))", "u1", expected, CLOSE, src=COLOR)
        large = GRAY.astype(np.int32) * 8_000_001 - 10**9
        expected = ndimage.uniform_filter(large.astype(float), 41, mode="nearest")
        self.check("box_blur(repeat_edge(src), r)", "i4", expected, CLOSE, src=large, r=20)

    def test_separable_saturates(self):
        expected = ndimage.correlate(GRAY.astype(float), np.outer([0.25, 2], [-1, 0, 3]), mode="mirror")
        self.check("separable_filter(mirror_interior(src), [-1, 0, 3], [0.25, 2])", "u1", expected, src=GRAY)

    def test_pyramid_steps(self):
        kernel = np.outer([1, 3, 3, 1], [1, 3, 3, 1])[None] / 64
        smaller = ndimage.correlate(FLOATS, kernel, mode="nearest")[:, 1::2, 1::2]
        self.check("downsample(repeat_edge(src))", "u1", smaller, src=COLOR)
        self.check("upsample(repeat_edge(src))", "f4", resized(UNIT, (1200, 800), Image.BILINEAR), 1e-6, src=UNIT)

    def test_morphology(self):
        self.check("erode(mirror_image(src))", "u1", ndimage.grey_erosion(COLOR, (1, 3, 3)), src=COLOR)
        self.check("dilate(mirror_image(src), r)", "f4", ndimage.grey_dilation(UNIT, (1, 9, 9)), src=UNIT, r=4)
        self.check("open(mirror_image(src), (3, 1))", "u1", ndimage.grey_opening(GRAY, (3, 7)), src=GRAY)
        self.check("close(mirror_image(src), 2)", "?", ndimage.grey_closing(GRAY, 5) > 99, src=GRAY > 99)

    def test_integral(self):
        self.check("integral_image(src)", "u4", FLOATS.cumsum(1).cumsum(2), src=COLOR)
        before = "let s = integral_image(src); func f(x, y, c) = box_sum(s, x - 2..=x + 2, y - 4..=y + 4, c);"
        expected = 45 * ndimage.uniform_filter(UNIT.astype(float), (1, 9, 5), mode="constant")
        self.check("f", "f8", expected, 1e-8, before, src=UNIT)


class Color(Case):
    def test_gray(self):
        self.check("rgb_to_gray(src)", "u1", PICTURE.convert("F"), CLOSE, src=COLOR)
        self.check("rgb_to_gray(src)", "f4", [np.asarray(PICTURE.convert("F")) / 255], 1e-6, src=UNIT[None])

    def test_ycbcr(self):
        # Pillow's tables truncate, which is up to one step low.
        self.check("rgb_to_ycbcr(src)", "u1", planes(PICTURE.convert("YCbCr")), 1, src=COLOR)
        self.check("ycbcr_to_rgb(rgb_to_ycbcr(src))", "f4", UNIT, 1e-6, src=UNIT)

    def test_hsv_keeps_alpha(self):
        rgba = np.random.default_rng(1).integers(0, 256, (4, 40, 50), np.uint8)
        rgba[:3, :20] = rgba[:3, :20] // 86 * 127  # ties, gray and black
        hsva = np.array([*np.vectorize(colorsys.rgb_to_hsv)(*rgba[:3] / 255), rgba[3] / 255])
        self.check("rgb_to_hsv(src)", "u1", hsva * 255, CLOSE, src=rgba)
        self.check("hsv_to_rgb(src)", "f8", rgba / 255, 1e-12, src=hsva)
        self.check("convert(hsv_to_rgb(rgb_to_hsv(convert(src, u16))), u8)", "u1", rgba, src=rgba)

    def test_srgb(self):
        levels = np.arange(256, dtype=np.uint8)
        light = np.where(levels <= 10, levels / 255 / 12.92, ((levels / 255 + 0.055) / 1.055) ** 2.4)
        self.check("srgb_to_linear(src)", "f4", light, 1e-6, src=levels)
        self.check("srgb_to_linear(convert(src, u16))", "f4", light, 1e-6, src=levels)
        self.check("linear_to_srgb(src)", "f8", levels / 255, 1e-12, src=light)
        self.check("linear_to_srgb(src, u8)", "u1", levels, src=light.astype(np.float32))
