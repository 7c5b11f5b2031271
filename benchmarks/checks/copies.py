"""A photo as it comes back from a marketplace or a careless supplier."""

from io import BytesIO
from random import Random

from PIL import Image

MOST_CROPPED = 0.1  # from each side


def altered(photo: bytes, chance: Random) -> bytes:
    """Saved again as JPEG or WebP, mostly smaller, and two times in three also cropped."""
    image = Image.open(BytesIO(photo)).convert("RGB")
    most = chance.choice([0, MOST_CROPPED / 2, MOST_CROPPED])
    left, top, right, bottom = (int(chance.uniform(0, most) * side) for side in image.size * 2)
    image = image.crop((left, top, image.width - right, image.height - bottom))
    scale = chance.uniform(0.35, 1.1)
    image = image.resize((int(image.width * scale), int(image.height * scale)), Image.Resampling.BICUBIC)
    file = BytesIO()
    image.save(file, chance.choice(["JPEG", "JPEG", "WEBP"]), quality=chance.randint(40, 90))
    return file.getvalue()
