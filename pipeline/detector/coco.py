"""Photos and their boxes, from a COCO file."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import BaseModel, FiniteFloat, ValidationError

from infra.errors import FashionDNAError
from infra.photo_files import UnreadablePhotoError, read_photo_file
from pipeline.detector.photo import Photo
from pipeline.model.folder import Floats
from pipeline.photos.decode import PhotoError
from schemas.events import explain

Grouping = Literal["auto", "supercategory", "category"]


class _Image(BaseModel):
    id: int | str
    file_name: str
    width: float | None = None
    height: float | None = None


class _Category(BaseModel):
    id: int | str
    name: str
    supercategory: str | None = None


class _Annotation(BaseModel):
    image_id: int | str
    category_id: int | str
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat] | tuple[()] = ()
    iscrowd: bool | None = None


class _File(BaseModel):
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation]


@dataclass(frozen=True)
class Example:
    name: str
    path: Path
    labels: NDArray[np.intp]
    corners: Floats  # [boxes, 4]: left, top, right, bottom, in pixels of the upright photo
    stated_size: tuple[float, float] | None = None  # what the boxes were drawn on, where the file says

    def open(self) -> Photo:
        try:
            return Photo.decode(read_photo_file(self.path))
        except (UnreadablePhotoError, PhotoError) as error:
            raise PhotoError(f"{self.path}: {error}") from None

    def scaled(self) -> tuple[Image.Image, Floats]:
        """The photo as it was decoded, which may be smaller than the original, and its boxes to match."""
        photo = self.open()
        return photo.image, self.corners * np.float32(photo.image.width / photo.size[0])


def read_coco(path: Path, photos: Path | None, grouping: Grouping) -> tuple[list[str], list[Example]]:
    """The labels that have a box, commonest first, and every photo. Crowds and empty boxes are left out."""
    try:
        coco = _File.model_validate_json(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        raise FashionDNAError(f"{path} is not a COCO file of boxes: {explain(error)[:300]}") from None
    label_of = _labels(coco, grouping)
    boxes: dict[str, list[tuple[str, list[float]]]] = {str(image.id): [] for image in coco.images}
    for each in coco.annotations:
        image, category = str(each.image_id), str(each.category_id)
        if image not in boxes or category not in label_of:
            missing = f"category {category}" if image in boxes else f"image {image}"
            raise FashionDNAError(f"{path} has a box of {missing}, which it does not list")
        if each.bbox and min(each.bbox[2:]) > 0 and not each.iscrowd:
            x, y, width, height = each.bbox
            boxes[image].append((label_of[category], [x, y, x + width, y + height]))
    labels = [name for name, _ in Counter(name for its in boxes.values() for name, _ in its).most_common()]
    if not labels:
        raise FashionDNAError(f"{path} has no boxes")
    folder, number = photos or _photo_folder(path, coco.images), {name: n for n, name in enumerate(labels)}
    return labels, [
        Example(
            image.file_name,
            folder / image.file_name,
            np.array([number[name] for name, _ in boxes[str(image.id)]], np.intp),
            np.array([corners for _, corners in boxes[str(image.id)]], np.float32).reshape(-1, 4),
            (image.width, image.height) if image.width and image.height else None,
        )
        for image in coco.images
    ]


def _labels(coco: _File, grouping: Grouping) -> dict[str, str]:
    """Labelling tools fill in one supercategory for all, such as "none" or "clothes", which says nothing."""
    used = {str(each.category_id) for each in coco.annotations}
    groups = {each.supercategory for each in coco.categories if str(each.id) in used} - {None, "", "none"}
    grouped = len(groups) > 1 if grouping == "auto" else grouping == "supercategory"
    return {
        str(each.id): str(each.supercategory) if grouped and each.supercategory in groups else each.name
        for each in coco.categories
    }


def _photo_folder(path: Path, images: list[_Image]) -> Path:
    """Beside the file, or where labelling tools and COCO itself put them."""
    here, part = path.resolve().parent, path.stem.rpartition("_")[2]
    usual = [here, *(base / name for base in (here, here.parent) for name in ("images", "data", part))]
    for folder in (path.parent, *usual, here.parent / "images" / part, here.parent):
        if any((folder / image.file_name).is_file() for image in images[:20]):
            return folder
    raise FashionDNAError(f"cannot find {images[0].file_name} near {path}: name its folder with --photos")
