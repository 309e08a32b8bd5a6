"""Small copies of pictures of any depth and colour space, as data URLs. Needs Pillow."""

import base64
import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps

from frft_engine.common.arrays import Floats
from frft_engine.common.errors import InputError

PIXELS = 160  # half an inch in print
MANY, PIXELS_OF_MANY = 1000, 96  # keeps a page of 20,000 pictures under 100 MB
WHOLE, REAL = "I", "F"  # Pillow's modes for more than 8 bits start with these
USUAL_WHITES = {WHOLE: (2**8 - 1, 2**12 - 1, 2**16 - 1), REAL: (1,)}
TIFF_SAMPLE_FORMAT, UNSIGNED = 339, (1,)

Levels = dict[str, tuple[float, float]]  # black and white, for WHOLE and for REAL


def thumbnails(paths: Mapping[str, Path]) -> dict[str, str]:
    pixels = PIXELS if len(paths) <= MANY else PIXELS_OF_MANY
    levels = _levels(paths)
    return {name: _thumbnail(path, pixels, levels) for name, path in paths.items()}


def decoded(url: str) -> Image.Image:
    return Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            yield image
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path} cannot be read as a picture: {error}") from None


def _thumbnail(path: Path, pixels: int, levels: Levels) -> str:
    with _opened(path) as image:
        image.draft(None, (2 * pixels, 2 * pixels))  # a JPEG then decodes much faster
        profile, deep = image.info.get("icc_profile"), image.mode[0] in levels
        unsigned = _is_unsigned(image)
        shown = ImageOps.exif_transpose(image)
        if deep:
            shown = _in_8_bits(_values(shown, unsigned), *levels[image.mode[0]])
        elif profile and image.mode in ("RGB", "RGBA", "CMYK"):
            shown = _in_srgb(shown, profile)
        # Convert before shrinking, since Pillow does not interpolate an image with a palette.
        shown = shown.convert("RGBA")
    shown.thumbnail((pixels, pixels), Image.Resampling.LANCZOS)
    shown.save(buffer := io.BytesIO(), "webp", quality=85)
    return "data:image/webp;base64," + base64.b64encode(buffer.getvalue()).decode()


def _levels(paths: Mapping[str, Path]) -> Levels:
    """Black and white for pictures of over 8 bits, whose files do not say.

    All pictures share one scale, so that a darker one stays darker.
    """
    found: Levels = {}
    for path in paths.values():
        with _opened(path) as image:
            if (depth := image.mode[0]) in USUAL_WHITES:
                values = _values(image, _is_unsigned(image))
                low, high = found.get(depth, (0, 0))
                found[depth] = min(low, values.min()), max(high, values.max())
    return {
        depth: (low, next((white for white in USUAL_WHITES[depth] if high <= white), high))
        for depth, (low, high) in found.items()
    }


def _is_unsigned(image: Image.Image) -> bool:
    """Pillow reads a TIFF's 32 bits as signed, whatever the file says."""
    tags = getattr(image, "tag_v2", {})
    return image.mode == WHOLE and tags.get(TIFF_SAMPLE_FORMAT, UNSIGNED) == UNSIGNED


def _values(image: Image.Image, unsigned: bool) -> Floats:
    values = np.asarray(image)
    values = values.view(np.uint32) if unsigned else values
    return np.where(np.isfinite(values), values, 0).astype(float)


def _in_8_bits(values: Floats, black: float, white: float) -> Image.Image:
    return Image.fromarray(np.rint(255 * (values - black) / (white - black)).astype(np.uint8))


def _in_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    mode = "RGBA" if image.mode == "RGBA" else "RGB"
    with suppress(ImageCms.PyCMSError):  # viewers pass over a damaged profile too
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode=mode) or image
    return image
