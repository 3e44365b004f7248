"""Reads an image, however it was saved, as opaque 8-bit sRGB."""

import io
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from learnt.base.errors import LearntError
from learnt.base.files import write_atomically

Picture = NDArray[np.uint8]  # rows, columns, RGB

MOST_PIXELS = 40_000_000
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP")


def read(source: Path | bytes, name: str = "") -> Picture:
    name = name or str(source)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Image.open(
                io.BytesIO(source) if isinstance(source, bytes) else source, "r", _FORMATS
            ) as image:
                if image.width * image.height > MOST_PIXELS:
                    raise Image.DecompressionBombError
                return _flattened(image)
    except Image.DecompressionBombError:
        raise LearntError(f"{name} has over {MOST_PIXELS:,} pixels", "Crop it, or export it at 1x.") from None
    except FileNotFoundError:
        raise LearntError(f"{name} does not exist", "Check the path.") from None
    except (IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise LearntError(f"{name} cannot be read ({error.strerror})", "Give a readable PNG file.") from None
    except UnidentifiedImageError:
        raise LearntError(f"{name} is not an image", "Export it as a PNG.") from None
    except (OSError, SyntaxError, ValueError, EOFError):
        raise LearntError(f"{name} is damaged", "Export it again as a PNG.") from None


def write(picture: Picture, path: Path) -> None:
    content = io.BytesIO()
    Image.fromarray(picture).save(content, "PNG")
    try:
        write_atomically(path, content.getvalue())
    except OSError as error:
        raise LearntError(f"{path} cannot be written ({error.strerror})", "Choose another place.") from None


def _flattened(image: Image.Image) -> Picture:
    """On white, as a browser would show it."""
    profile = image.info.get("icc_profile")
    image = ImageOps.exif_transpose(image) or image
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey, not scale it
        deep = np.asarray(image)
        grey = np.where(deep == image.info.get("transparency", -1), 255, deep >> 8)
        image = Image.fromarray(grey.astype(np.uint8))
    image = image.convert("RGBA")
    if profile:
        with suppress(ImageCms.PyCMSError):  # a browser ignores a broken profile too
            ImageCms.profileToProfile(
                image, io.BytesIO(profile), ImageCms.createProfile("sRGB"), inPlace=True
            )
    return np.asarray(Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB"))
