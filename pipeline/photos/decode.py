"""Any ordinary photo file to upright sRGB pixels. Safe to call from many threads."""

from functools import cache, lru_cache
from io import BytesIO
from itertools import islice

import numpy as np
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile

from infra.errors import FashionDNAError
from pipeline.photos.progressive import find_scans, without_unseen_scans
from schemas import limits

RENDITION_SIDE = 512
RENDITION_QUALITY = 92
# The network's input enlarges a photo this small, and its JPEG artefacts with it.
SMALL_SIDE = 320

_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class PhotoError(FashionDNAError):
    """The bytes are not a photo that we can use. Trying again will not help."""


def decode_photo(data: bytes, fit: tuple[int, int]) -> Image.Image:
    """The photo as upright sRGB on white. Raises PhotoError.

    A JPEG is decoded at the smallest scale that is no smaller than the photo fitted inside
    `fit`, a (width, height) box. Nothing is resized otherwise.
    """
    if not data:
        raise PhotoError("the file is empty")
    if len(data) > limits.PHOTO_BYTES:
        raise PhotoError(f"the photo has {len(data)} bytes, over the limit of {limits.PHOTO_BYTES}")
    try:
        return _decode(data, fit)
    except (PhotoError, MemoryError, ImportError):
        raise
    except Image.DecompressionBombError:
        raise PhotoError(f"the photo is over the limit of {limits.UNSCALED_PHOTO_PIXELS} pixels") from None
    except Exception as error:  # Decoders raise a dozen unrelated types on damaged files.
        raise PhotoError(f"the photo is damaged or cut short: {' '.join(str(error).split())}") from error


def upright_size(data: bytes) -> tuple[int, int]:
    """The full width and height of a photo that `decode_photo` has accepted."""
    photo = _open(data)
    # Pillow turns a TIFF itself, and reports the turned size.
    return photo.size[::-1] if photo.format != "TIFF" and _orientation(photo) >= 5 else photo.size


def make_rendition(data: bytes) -> bytes:
    """The normalised photo as a small baseline JPEG with no metadata. Raises PhotoError."""
    box = (RENDITION_SIDE, RENDITION_SIDE)
    photo = decode_photo(data, box)
    if max(photo.size) > RENDITION_SIDE:
        photo = _shrunk(photo, RENDITION_SIDE / max(photo.size))
    return encode_rendition(photo)


def encode_rendition(photo: Image.Image) -> bytes:
    rendition, quality = BytesIO(), 100 if max(photo.size) <= SMALL_SIDE else RENDITION_QUALITY
    # Halving the colour resolution moves an embedding more than any other saving would.
    photo.save(rendition, "JPEG", quality=quality, subsampling="4:4:4")
    return rendition.getvalue()


def _shrunk(photo: Image.Image, scale: float) -> Image.Image:
    """Pillow's bicubic filter in SIMD, since Pillow's own takes nearly as long as the decoding."""
    import cykooz_resizer as simd  # not at the top: the engines must load without it

    width, height = (max(round(side * scale), 1) for side in photo.size)
    source = simd.ImageData(*photo.size, simd.PixelType.U8x4, photo.tobytes("raw", "RGBX"))
    target = simd.ImageData(width, height, simd.PixelType.U8x4)
    bicubic = simd.ResizeAlg.convolution(simd.FilterType.catmull_rom)
    simd.Resizer().resize(source, target, simd.ResizeOptions(bicubic, use_alpha=False))
    return Image.frombytes("RGB", (width, height), target.get_buffer(), "raw", "RGBX")


def _decode(data: bytes, fit: tuple[int, int]) -> Image.Image:
    photo = _open(data)
    most_pixels = limits.PHOTO_PIXELS if photo.format == "JPEG" else limits.UNSCALED_PHOTO_PIXELS
    if photo.width * photo.height > most_pixels:
        raise PhotoError(
            f"the photo has {photo.width} × {photo.height} pixels, "
            f"over the limit of {most_pixels} for {photo.format}"
        )
    if isinstance(photo, JpegImageFile):
        photo = _reduced(photo, data, fit)
    photo.load()
    turn = _TO_UPRIGHT.get(_orientation(photo))
    photo = _in_srgb_on_white(photo)
    photo.info = {}
    return photo if turn is None else photo.transpose(turn)


def _reduced(photo: JpegImageFile, data: bytes, fit: tuple[int, int]) -> JpegImageFile:
    """Sets up decoding at 1/2, 1/4 or 1/8 of the size, where that still fills the box."""
    width, height = fit[::-1] if _orientation(photo) >= 5 else fit
    most = min(max(photo.width // width, photo.height // height), *photo.size)
    reduction = next((each for each in (8, 4, 2) if each <= most), 1)
    if photo.info.get("progressive"):
        scans = list(islice(find_scans(data), limits.JPEG_SCANS + 1))
        if len(scans) > limits.JPEG_SCANS:
            raise PhotoError(f"the JPEG is over the limit of {limits.JPEG_SCANS} progressive scans")
        if reduction > 1:
            photo = JpegImageFile(BytesIO(without_unseen_scans(data, photo, scans, reduction)))
    photo.draft(None, (photo.width // reduction, photo.height // reduction))
    return photo


def _open(data: bytes) -> Image.Image:
    """Reads the header only."""
    if data.startswith(b"\xff\xd8\xff"):
        # Image.open would warn of a bomb at sizes that cameras produce and `draft` makes cheap.
        return JpegImageFile(BytesIO(data))
    formats = ["PNG", "GIF", "BMP", "WEBP", "TIFF", "AVIF"]
    if data[4:8] == b"ftyp" and data[8:12] != b"avif":
        _enable_heif()
        formats.append("HEIF")
    try:
        return Image.open(BytesIO(data), formats=formats)
    except UnidentifiedImageError:
        if data[:1024].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
            raise PhotoError("not a photo: the content is HTML or XML, such as an error page") from None
        raise PhotoError("not a photo: no readable JPEG, PNG, WebP, AVIF, HEIC, GIF, TIFF or BMP") from None


@cache
def _enable_heif() -> None:
    import pillow_heif

    pillow_heif.register_heif_opener()


def _orientation(photo: Image.Image) -> int:
    try:
        orientation = photo.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # Viewers show a photo with broken EXIF as it is stored.
        return 1
    return int(orientation) if orientation in _TO_UPRIGHT else 1


def _in_srgb_on_white(photo: Image.Image) -> Image.Image:
    profile = photo.info.get("icc_profile")
    if photo.mode.startswith("I"):
        photo = _in_8_bits(photo)
    alpha = None
    if photo.has_transparency_data:
        photo = _in_mode(photo, "LA" if photo.mode in ("L", "LA") else "RGBA")
        alpha = photo.getchannel("A")
    if photo.mode not in ("L", "CMYK"):
        photo = _in_mode(photo, "L" if photo.mode == "LA" else "RGB")
    transform = _transform_to_srgb(profile, photo.mode) if profile else None
    photo = transform.apply(photo) if transform else _in_mode(photo, "RGB")
    if alpha is not None:
        photo.paste("white", mask=alpha.point(range(255, -1, -1)))
    return photo


def _in_mode(photo: Image.Image, mode: str) -> Image.Image:
    return photo if photo.mode == mode else photo.convert(mode)


def _in_8_bits(grey: Image.Image) -> Image.Image:
    """Pillow's own conversion clips 16-bit grey to white."""
    levels = np.asarray(grey)
    photo = Image.fromarray((levels >> 8).clip(0, 255).astype(np.uint8))
    if "transparency" in grey.info:
        photo.putalpha(Image.fromarray(levels != grey.info["transparency"]))
    return photo


@lru_cache(maxsize=16)
def _transform_to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where the profile changes nothing, or is unusable, which browsers also take as sRGB."""
    try:
        transform = ImageCms.buildTransform(
            BytesIO(profile),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            # The one-pixel cache is the only state that threads would share.
            flags=ImageCms.Flags.NOCACHE,
        )
    except ImageCms.PyCMSError:
        return None
    if mode != "RGB":
        return transform
    colours = (np.indices((16, 16, 16)).reshape(3, 64, 64).T * 17).astype(np.uint8)
    converted = np.asarray(transform.apply(Image.fromarray(colours)), dtype=int)
    return transform if np.abs(converted - colours).max() > 2 else None
