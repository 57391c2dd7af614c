"""quantize with Pillow: reading its modes, writing PNG files, and the example."""

import io
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

from gmmfast import quantize

Image = pytest.importorskip("PIL.Image")

EXAMPLE = Path(__file__).parents[1] / "examples" / "compress_image.py"
ORIENTATION, CAMERA_MAKE = 0x0112, 0x010F


def noise(*channels):
    return np.random.default_rng(0).integers(256, size=(12, 20, *channels), dtype=np.uint8)


def reopened(image, *arguments, **options):
    """Save a Pillow image or a result, and open the file."""
    file = io.BytesIO()
    image.save(file, *arguments, **options)
    return Image.open(file)


def rgba(image):
    return np.asarray(image.convert("RGBA"))


def exif(orientation):
    tags = Image.Exif()
    tags.update({ORIENTATION: orientation, CAMERA_MAKE: "Maker"})
    return tags


@pytest.mark.parametrize(
    ("mode", "seen_as"),
    [(mode, mode) for mode in ("1", "L", "LA", "RGB", "RGBA", "I", "F")]
    + [(mode, "RGB") for mode in ("CMYK", "YCbCr", "HSV", "RGBX")]
    + [("RGBa", "RGBA")],
)
def test_modes(mode, seen_as):
    image = Image.fromarray(noise(4)).convert(mode)
    result = quantize(image, 256)
    np.testing.assert_array_equal(result.reconstruct(), np.asarray(image.convert(seen_as)))
    assert len(quantize(image, 2, random_state=0).palette) == 2


@pytest.mark.parametrize("dtype", ["<u2", ">u2"])
def test_sixteen_bits_are_kept(dtype):
    pixels = (noise().astype(np.uint16) * 251).astype(dtype)
    np.testing.assert_array_equal(quantize(Image.fromarray(pixels), 256).reconstruct(), pixels)


@pytest.mark.parametrize("transparency", [None, 0, 3, bytes([0, 100, 255, 7])])
def test_palette_images(transparency):
    options = {} if transparency is None else {"transparency": transparency}
    image = reopened(Image.fromarray(noise(3)).quantize(8), "PNG", **options)
    before = image.getpalette(None)
    restored = quantize(image, 8).reconstruct()
    assert image.getpalette(None) == before
    np.testing.assert_array_equal(restored, rgba(image)[..., : 3 + len(options)])


def test_alpha_in_or_beside_a_palette():
    beside = Image.fromarray(noise(3)).quantize(8).convert("PA")
    beside.putalpha(Image.fromarray(noise()))
    for image in (beside, Image.fromarray(noise(4)).quantize(8)):
        np.testing.assert_array_equal(quantize(image, 256).reconstruct(), rgba(image))


@pytest.mark.parametrize("pixels", [noise(), noise(3), noise().astype("u2") * 251, noise() > 99])
def test_a_colour_key_becomes_alpha(pixels):
    key = pixels[0, 0].astype(int).tolist()
    image = reopened(
        Image.fromarray(pixels), "PNG", transparency=tuple(key) if pixels.ndim == 3 else key
    )
    alpha = quantize(image, 4, random_state=0).reconstruct()[..., -1]
    visible = np.atleast_3d(pixels != pixels[0, 0]).any(axis=2)
    np.testing.assert_array_equal(alpha, visible * np.iinfo(alpha.dtype).max)


@pytest.mark.parametrize("n_colors", [1, 2, 5, 16, 256])
@pytest.mark.parametrize("channels", [(), (2,), (3,), (4,)])
def test_a_saved_file_is_an_indexed_png_of_the_result(channels, n_colors, tmp_path):
    result = quantize(noise(*channels) | 1, n_colors, random_state=0)
    result.save(tmp_path / "out.png")
    with Image.open(tmp_path / "out.png") as saved:
        assert (saved.format, saved.mode) == ("PNG", "P")
        np.testing.assert_array_equal(np.asarray(saved), result.indices)
        np.testing.assert_array_equal(rgba(saved), rgba(Image.fromarray(result.reconstruct())))


@pytest.mark.parametrize(
    "widen",
    [
        lambda pixels: pixels.astype(np.uint16) * 257,
        lambda pixels: pixels.astype(np.int64),
        lambda pixels: pixels.astype(np.float32),
        lambda pixels: pixels / 255,
        lambda pixels: pixels.astype(np.float32) * np.float32(1 / 255),
    ],
)
def test_wider_types_are_saved_if_eight_bits_hold_them(widen):
    np.testing.assert_array_equal(rgba(reopened(quantize(widen(noise(4)), 256))), noise(4))


def test_a_bilevel_image_is_saved_black_and_white():
    image = Image.fromarray(noise()).convert("1")
    np.testing.assert_array_equal(rgba(reopened(quantize(image, 2))), rgba(image))


@pytest.mark.parametrize(
    ("image", "name", "message"),
    [
        (np.arange(300).reshape(15, 20), "out.png", "at most 256 colours"),
        (np.array([[0, 1000]], np.uint16), "out.png", "uint16 palette value 1000"),
        (np.array([[0, 0.5]]), "out.png", "float64 palette value 0.5"),
        (np.array([[0, 1.5]]), "out.png", "palette value 1.5"),
        (np.array([[-1, 7]]), "out.png", "palette value -1"),
        (noise(), "out.JPG", "ends in '.jpg'"),
    ],
)
def test_a_refused_save_leaves_the_file_alone(image, name, message, tmp_path):
    (tmp_path / name).write_bytes(b"before")
    with pytest.raises(ValueError, match=message):
        quantize(image, 300).save(str(tmp_path / name))
    assert (tmp_path / name).read_bytes() == b"before"


def test_saving_without_pillow_says_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL", None)
    with pytest.raises(ImportError, match="pip install pillow"):
        quantize(noise(), 2).save(io.BytesIO())


@pytest.mark.parametrize("file_format", ["JPEG", "PNG"])
def test_only_the_orientation_of_the_exif_is_kept(file_format):
    result = quantize(reopened(Image.fromarray(noise(3)), file_format, exif=exif(6)), 4)
    assert result.indices.shape == (12, 20)
    assert dict(reopened(result).getexif()) == {ORIENTATION: 6}


def test_a_tiff_is_not_turned_twice():
    saved = reopened(quantize(reopened(Image.fromarray(noise(3)), "TIFF", exif=exif(6)), 4))
    turned = saved.getexif().get(ORIENTATION) == 6
    assert saved.size == ((20, 12) if turned else (12, 20))


@pytest.mark.parametrize(("mode", "space"), [("RGB", b"RGB "), ("L", b"GRAY"), ("CMYK", b"CMYK")])
def test_only_an_rgb_profile_is_kept(mode, space):
    profile = bytes(16) + space + bytes(108)
    image = reopened(Image.fromarray(noise(3)).convert(mode), "JPEG", icc_profile=profile)
    saved = reopened(quantize(image, 4))
    assert saved.info.get("icc_profile") == (profile if mode == "RGB" else None)


def run_example(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", [EXAMPLE.name, *map(str, arguments)])
    runpy.run_path(str(EXAMPLE), run_name="__main__")


def test_example(tmp_path, monkeypatch, capsys):
    Image.fromarray(noise(3)).save(tmp_path / "photo.jpg", exif=exif(6))
    run_example(monkeypatch, tmp_path / "photo.jpg", "--colors", 2, 8, "--output", tmp_path / "out")
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == ["K", "2", "8"]
    names = sorted(path.name for path in (tmp_path / "out").iterdir())
    assert names == ["photo-2.png", "photo-8.png", "photo-comparison.png"]


def test_example_reports_a_missing_file(tmp_path, monkeypatch, capsys):
    with pytest.raises(SystemExit):
        run_example(monkeypatch, tmp_path / "absent.jpg")
    assert "absent.jpg" in capsys.readouterr().err
