"""quantize on arrays."""

import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from gmmfast import KMeans, quantize
from gmmfast._images import histogram


def scene(channels=3, side=48, seed=0):
    """Smooth colours with noise, between 0.05 and 0.95."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:side, : side + 5] / side
    a, b, c = rng.uniform(1, 7, (3, channels))
    waves = np.sin(a * x[..., None] + b * y[..., None] + c)
    return 0.5 + 0.4 * waves + rng.uniform(-0.05, 0.05, waves.shape)


def scene_as(dtype, channels=3, side=48):
    values = scene(channels, side)
    if np.dtype(dtype).kind != "f":
        values = np.rint(values * min(np.iinfo(dtype).max, 65535))
    return values.astype(dtype)


def cut_out(dtype=np.uint8, channels=4, opaque=255):
    """Transparent on the left, opaque on the right, with a soft edge between."""
    image = scene_as(dtype, channels)
    image[..., -1] = np.clip((np.arange(image.shape[1]) - 20) / 12, 0, 1) * opaque
    return image


def rows_of(image):
    return np.atleast_3d(image).reshape(image.shape[0] * image.shape[1], -1).astype(np.float64)


def assert_nearest(image, result, among=slice(None)):
    palette = result.palette.reshape(len(result.palette), -1).astype(np.float64)
    distances = ((rows_of(image)[:, None] - palette) ** 2).sum(axis=2)
    chosen = distances[np.arange(len(distances)), result.indices.ravel()]
    np.testing.assert_allclose(chosen[among], distances.min(axis=1)[among], rtol=1e-12)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize(
    ("dtype", "white"),
    [
        ("u1", 255),
        ("u2", 65535),
        ("i2", 32767),
        ("i4", 65535),
        ("u8", 65535),
        ("f2", 1),
        ("f4", 1),
        ("f8", 1),
    ],
)
def test_every_kind_of_image(dtype, white, channels):
    image = scene_as(dtype, channels)
    result = quantize(image, 7, random_state=0)
    assert result.palette.shape == (7, channels)
    assert result.palette.dtype == image.dtype
    assert result.indices.dtype == np.uint8
    assert result.reconstruct().shape == image.shape
    assert_nearest(image, result)
    error = np.mean((rows_of(result.reconstruct()) - rows_of(image)) ** 2)
    assert result.psnr == pytest.approx(10 * math.log10(white**2 / error))


def test_colours_are_weighted_by_count():
    result = quantize(np.array([[0] * 9 + [10] + [200] * 5], np.uint8), 2)
    assert result.palette.tolist() == [1, 200]
    assert result.indices.tolist() == [[0] * 10 + [1] * 5]


@pytest.mark.parametrize("n_colors", [1, 16, 64])
@pytest.mark.parametrize("seed", range(3))
def test_no_worse_than_kmeans_on_all_pixels(n_colors, seed):
    image = scene_as(np.uint8, side=128)
    pixels = rows_of(image)
    model = KMeans(n_colors, random_state=seed).fit(pixels)
    error = np.mean((np.rint(model.cluster_centers_)[model.labels_] - pixels) ** 2)
    assert quantize(image, n_colors, random_state=seed).psnr > 10 * np.log10(255**2 / error) - 0.05


def test_a_far_outlier_does_not_spoil_the_rest():
    image = scene_as(np.float32, side=64)
    alone = quantize(image, 15, random_state=0).reconstruct()
    spoiled = image.copy()
    spoiled[0, 0] = 1e6
    restored = quantize(spoiled, 16, random_state=0).reconstruct()
    assert (restored[0, 0] == 1e6).all()
    assert np.mean((restored - image)[1:] ** 2) < 1.05 * np.mean((alone - image)[1:] ** 2)


@pytest.mark.parametrize(("dtype", "scale"), [("f4", 1e36), ("f4", 1e-36), ("f8", 1e139)])
def test_extreme_scales(dtype, scale):
    image = (scene() * scale).astype(dtype)
    assert_nearest(image, quantize(image, 5, random_state=0))


@pytest.mark.parametrize(("n_colors", "dtype"), [(256, np.uint8), (257, np.uint16), (600, "u2")])
def test_indices_take_the_smallest_type(n_colors, dtype):
    image = scene_as(np.uint16, side=32)
    result = quantize(image, n_colors, random_state=0)
    assert result.indices.dtype == dtype
    assert_nearest(image, result)


@pytest.mark.parametrize("n_colors", [5, 6, 10**30])
@pytest.mark.parametrize("dtype", ["u1", "u2", "i8", "f4", "f8"])
def test_few_colours_come_back_unchanged(dtype, n_colors):
    colors = cut_out(dtype, opaque=1)[0, [0, 5, 10, 25, 45]]
    image = colors[np.random.default_rng(0).integers(5, size=(9, 11))]
    result = quantize(image, n_colors)
    np.testing.assert_array_equal(result.reconstruct(), image)
    assert len(result.palette) == 5
    assert result.psnr == math.inf


def test_the_two_zeros_are_one_colour():
    assert quantize([[0.0, -0.0, 1.0]], 3).palette.tolist() == [0, 1]


def test_colours_that_share_a_hash_stay_apart(monkeypatch):
    hashes = histogram._hashes
    monkeypatch.setattr(histogram, "_hashes", lambda pixels: hashes(pixels) & (3 << 60))
    image = scene()[0, :20][np.random.default_rng(0).integers(20, size=(30, 30))]
    result = quantize(image, 20)
    assert len(result.palette) == 20
    np.testing.assert_array_equal(result.reconstruct(), image)


def test_layout_threads_and_byte_order_change_nothing():
    image = scene_as(np.uint16, side=96)
    image.flags.writeable = False
    expected = quantize(image, 9, random_state=3, n_threads=1)
    for same in (
        image,
        np.asfortranarray(image),
        image[::-1, :, ::-1].copy()[::-1, :, ::-1],
        np.repeat(image, 2, axis=1)[:, ::2],
        image.astype(">u2"),
    ):
        result = quantize(same, 9, random_state=3, n_threads=3)
        np.testing.assert_array_equal(result.palette, expected.palette)
        np.testing.assert_array_equal(result.indices, expected.indices)


@pytest.mark.parametrize(("n_colors", "index_bits"), [(1, 0), (2, 1), (3, 2), (16, 4), (17, 5)])
def test_compression_ratio(n_colors, index_bits):
    image = scene_as(np.uint8)
    n = image.shape[0] * image.shape[1]
    ratio = quantize(image, n_colors, random_state=0).compression_ratio
    assert ratio == pytest.approx(24 * n / (24 * n_colors + n * index_bits))


@pytest.mark.parametrize("n_colors", [None, 5, 16])
def test_a_given_palette_is_applied_as_it_is(n_colors):
    image = scene_as(np.uint8)
    palette = np.array([[255, 255, 255], [0, 0, 0], [200, 30, 30], [0, 0, 0], [9, 99, 199]], "u1")
    result = quantize(image, n_colors, palette)
    np.testing.assert_array_equal(result.palette, palette)
    assert not np.shares_memory(result.palette, palette)
    assert_nearest(image, result)


def test_a_given_palette_wins_over_few_colours():
    assert quantize([[10, 250]], 2, palette=[255, 0]).reconstruct().tolist() == [[0, 255]]


@pytest.mark.parametrize("n_colors", [2, 3, 16])
@pytest.mark.parametrize("channels", [2, 4])
@pytest.mark.parametrize(("dtype", "opaque"), [("u1", 255), ("u2", 65535), ("f4", 1)])
def test_transparent_and_opaque_pixels_stay_so(dtype, opaque, channels, n_colors):
    image = cut_out(dtype, channels, opaque)
    result = quantize(image, n_colors, random_state=0)
    before, after = image[..., -1], result.reconstruct()[..., -1]
    assert (after[before == 0] == 0).all()
    assert (after[before == opaque] == opaque).all()
    assert len(result.palette) == n_colors
    assert np.count_nonzero(result.palette[:, -1] == 0) == 1
    assert_nearest(image, result, among=((before > 0) & (before < opaque)).ravel())


def test_invisible_colours_cost_nothing():
    image = cut_out()
    image[:, :40, 3] = 0
    image[:, 40:] = (1, 2, 3, 255)
    image[0, 40:] = (7, 8, 9, 100)
    result = quantize(image, 3)
    np.testing.assert_array_equal(result.reconstruct()[:, 40:], image[:, 40:])
    assert result.psnr == math.inf


def test_an_opaque_alpha_channel_costs_nothing():
    image = scene_as(np.uint8)
    with_alpha = np.dstack([image, np.full(image.shape[:2], 255, np.uint8)])
    np.testing.assert_array_equal(
        quantize(with_alpha, 1).reconstruct()[..., :3], quantize(image, 1).reconstruct()
    )
    gain = quantize(with_alpha, 8, random_state=0).psnr - quantize(image, 8, random_state=0).psnr
    assert gain == pytest.approx(10 * math.log10(4 / 3), abs=0.1)


def test_nearly_opaque_pixels_share_the_opaque_entries():
    image = scene_as(np.uint8, 4)
    image[..., 3] = 255
    expected = quantize(image, 8, random_state=0).psnr
    image[::2, :, 3] = 254
    assert quantize(image, 8, random_state=0).psnr == pytest.approx(expected, abs=0.1)


def test_one_opaque_pixel_does_not_harden_a_shadow():
    image = np.zeros((20, 20, 2), np.uint8)
    image[..., 1] = np.arange(200, 220)
    image[0, 0] = (0, 255)
    image[1] = (200, 100)
    assert np.count_nonzero(quantize(image, 3, random_state=0).reconstruct()[..., 1] == 255) == 1


def test_a_wholly_transparent_image_needs_one_colour():
    assert quantize(cut_out(opaque=0), 1).palette.tolist() == [[0, 0, 0, 0]]


def test_a_given_palette_keeps_transparency_where_it_can():
    image = np.array([[[255, 255, 255, 0], [0, 0, 0, 255]]], np.uint8)
    assert quantize(image, palette=[[0] * 4, [255] * 4]).indices.tolist() == [[0, 1]]
    assert quantize(image, palette=[[0, 0, 0, 9], [250] * 4]).indices.tolist() == [[1, 0]]


@st.composite
def small_images(draw):
    dtype = np.dtype(draw(st.sampled_from(["?", "u1", "i1", "u2", "i4", "f2", "f4", "f8"])))
    shape = (draw(st.integers(1, 7)), draw(st.integers(1, 7)))
    shape += draw(st.sampled_from([(), (1,), (2,), (3,), (4,)]))
    elements = st.floats(0, 1, width=8 * dtype.itemsize) if dtype.kind == "f" else None
    return draw(hnp.arrays(dtype, shape, elements=elements))


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(small_images(), st.integers(2, 12), st.integers(0, 2**64 - 1))
def test_properties(image, n_colors, seed):
    original = image.copy()
    result = quantize(image, n_colors, random_state=seed)
    restored = result.reconstruct()
    np.testing.assert_array_equal(image, original)
    assert (restored.shape, restored.dtype) == (image.shape, image.dtype)
    assert len(np.unique(rows_of(restored), axis=0)) == len(result.palette) <= n_colors
    assert not math.isnan(result.psnr)
    pixels = rows_of(image)
    if len(np.unique(pixels, axis=0)) <= n_colors:
        np.testing.assert_array_equal(restored, image)
    elif pixels.shape[1] in (1, 3):
        assert_nearest(image, result)
    else:
        assert (rows_of(restored)[pixels[:, -1] == 0, -1] == 0).all()


def with_value(value, dtype):
    image = np.zeros((3, 5), dtype)
    image[1, 2] = value
    return image


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (with_value(np.nan, "f4"), "image contains NaN or infinity at row 1, column 2"),
        (with_value(-np.inf, "f2"), "image contains NaN or infinity at row 1, column 2"),
        (with_value(1e200, "f8"), "image has 1e.200 at row 1, column 2, which is too large"),
        (with_value(2**60, "i8"), "too large"),
        (with_value(1j, complex), "Complex"),
        (with_value("a", "U1"), "image must hold real numbers"),
        (with_value(None, object), "image must hold real numbers"),
        (np.ma.masked_equal(with_value(1, "u1"), 1), "masked entry at row 1, column 2"),
        ([[1, 2], [3]], "rectangular"),
        (np.zeros(5), r"has shape \(5,\)"),
        (np.zeros((2, 4, 4, 3)), "must have shape"),
        (np.zeros((3, 8, 8)), "channels come first"),
        (np.zeros((0, 4, 3)), "no pixels"),
    ],
)
def test_bad_images(image, message):
    with pytest.raises(ValueError, match=message):
        quantize(image, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n_colors": 0}, "n_colors must be an integer"),
        ({"n_colors": 2.0}, "n_colors must be an integer"),
        ({"n_colors": 1}, "both transparent and visible"),
        ({"n_colors": 2, "n_threads": 0}, "n_threads"),
        ({"n_colors": 2, "random_state": "x"}, "random_state"),
        ({"n_colors": 2, "palette": np.zeros((3, 4))}, "palette has 3 colours"),
        ({"palette": np.zeros((3, 3))}, r"palette must have shape \(n_colors, 4\)"),
        ({"palette": np.zeros((0, 4))}, "at least one colour"),
        ({"palette": [[0, 0.5, 0, 1]]}, "palette has 0.5 at row 0, column 1"),
        ({"palette": [[0, 0, 256, 1]]}, "uint8, cannot hold"),
        ({"palette": [[0, 0, np.nan, 1]]}, "palette contains NaN"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        quantize(cut_out(), **arguments)


def test_calls_that_miss_a_step(tmp_path):
    with pytest.raises(TypeError, match="n_colors or a palette"):
        quantize(cut_out())
    with pytest.raises(TypeError, match=r"Image\.open"):
        quantize(tmp_path / "photo.jpg", 2)


def test_arrays_need_no_pillow():
    code = "import sys, gmmfast; gmmfast.quantize([[1, 2, 9]], 2); assert 'PIL' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
