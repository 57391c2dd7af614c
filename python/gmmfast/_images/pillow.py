"""Reads Pillow images and writes indexed PNG files. Pillow is imported only to write."""

import io
import os
import sys
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._types import Data
from .pixels import full_scale, has_alpha

if TYPE_CHECKING:
    from PIL.Image import Image

type Destination = str | os.PathLike[str] | IO[bytes]

_ORIENTATION_TAG = 0x0112
_MOST_PNG_COLORS = 256
_CONVERSIONS = {"La": "LA", "PA": "RGBA", "RGBa": "RGBA"}
_PLAIN_MODES = ("1", "L", "LA", "RGB", "RGBA", "F")


@dataclass(frozen=True)
class Metadata:
    """What a viewer needs besides the pixels."""

    orientation: int | None = None
    icc_profile: bytes | None = None


def unwrap(image: Data) -> tuple[Data, Metadata]:
    """Return a Pillow image's pixels and metadata. Anything else passes through."""
    pillow = sys.modules.get("PIL.Image")
    if pillow is None or not isinstance(image, pillow.Image):
        return image, Metadata()
    # Pixels first: loading a TIFF applies its orientation and drops the tag.
    return _pixels(image), _metadata(image)


def write_png(
    destination: Destination,
    palette: NDArray[Any],
    indices: NDArray[Any],
    white: float,
    metadata: Metadata,
) -> None:
    """Write (height, width) indices into an (n_colors, n_channels) palette."""
    try:
        from PIL import Image
    except ImportError as error:
        raise ImportError("Saving an image needs Pillow: pip install pillow") from error

    if len(palette) > _MOST_PNG_COLORS:
        raise ValueError(
            f"An indexed PNG holds at most {_MOST_PNG_COLORS} colours, but the palette has "
            f"{len(palette)}. Ask for fewer, or save reconstruct() in another format."
        )
    entries = _in_eight_bits(palette, white)
    image = Image.fromarray(indices)
    tones = entries[:, :-1] if has_alpha(entries) else entries
    image.putpalette(np.broadcast_to(tones, (len(tones), 3)).tobytes())
    options: dict[str, Any] = {"icc_profile": metadata.icc_profile}
    if has_alpha(entries) and (alpha := entries[:, -1].tobytes().rstrip(b"\xff")):
        options["transparency"] = alpha
    if metadata.orientation is not None:
        options["exif"] = Image.Exif()
        options["exif"][_ORIENTATION_TAG] = metadata.orientation
    # Encoded in memory, so that a failure leaves an existing file as it was.
    encoded = io.BytesIO()
    image.save(encoded, "PNG", **options)

    if hasattr(destination, "write"):
        destination.write(encoded.getvalue())
        return
    suffix = os.path.splitext(destination)[1].lower()
    if Image.registered_extensions().get(suffix, "PNG") != "PNG":
        raise ValueError(f"save writes a PNG, but the path ends in {suffix!r}. Use '.png'.")
    with open(destination, "wb") as file:
        file.write(encoded.getvalue())


def _pixels(image: Image) -> NDArray[Any]:
    image.load()
    key = image.info.get("transparency")
    if image.mode == "P":
        transparent = key is not None or (image.palette and image.palette.mode == "RGBA")
        # Converting in place would write the transparency into the caller's palette.
        return np.asarray(image.copy().convert("RGBA" if transparent else "RGB"))
    if image.mode not in _PLAIN_MODES and not image.mode.startswith("I"):
        return np.asarray(image.convert(_CONVERSIONS.get(image.mode, "RGB")))
    if key is None or image.mode in ("LA", "RGBA", "F"):
        return np.asarray(image)
    if image.mode == "1":
        image, key = image.convert("L"), 255 * bool(key)
    pixels = np.atleast_3d(np.asarray(image))
    alpha = (pixels != key).any(axis=2) * full_scale(pixels)
    return np.dstack([pixels, alpha.astype(pixels.dtype)])


def _metadata(image: Image) -> Metadata:
    orientation = image.getexif().get(_ORIENTATION_TAG, 0)
    profile = image.info.get("icc_profile") or b""
    # An indexed PNG takes only an RGB profile. These bytes name a profile's colour space.
    applies = profile[16:20] == b"RGB " and image.mode not in ("CMYK", "LAB")
    return Metadata(
        int(orientation) if orientation in range(1, 9) else None, profile if applies else None
    )


def _in_eight_bits(palette: NDArray[Any], white: float) -> NDArray[np.uint8]:
    """Return the palette on a scale of 0 to 255, if that loses nothing."""
    is_float = palette.dtype.kind == "f"
    # A float image's largest value is no scale: 0.5 would turn darker because another pixel is 2.
    scale = white if not is_float or white in (255, 65535) else 1
    scaled = palette.astype(np.float64) * 255 / scale
    levels = np.clip(np.rint(scaled), 0, 255)
    # k / 255 and k * (1 / 255) differ in their last bit, and both mean k.
    slack = 2 * float(np.finfo(palette.dtype).eps) * levels if is_float else 0
    lost = np.abs(scaled - levels) > slack
    if lost.any():
        raise ValueError(
            f"An indexed PNG holds 8 bits a channel, which cannot represent the {palette.dtype} "
            f"palette value {palette[lost][0]} on a scale of 0 to {scale:g}. Convert the image to "
            "uint8 before quantizing it, or save reconstruct() in another format."
        )
    result: NDArray[np.uint8] = levels.astype(np.uint8)
    return result
