"""Made-up inputs. A plain `picture` ends as a retake; tests/scripted.py draws those with other outcomes."""

import io
import json
from functools import cache

import numpy as np
from PIL import Image

PASSWORD = "correct horse battery"
REFERRED = {"concern": {"asks_expert": True}}


@cache
def picture(seed=0, size=(600, 450)):
    """A JPEG of a brown spot on skin-coloured noise."""
    width, height = size
    y, x = np.mgrid[:height, :width]
    spot = np.exp(-((np.hypot(x - width / 2, y - height / 2) / (height / 3.5)) ** 4))[..., None]
    grain = np.random.default_rng(seed).normal(0, 12, (height, width, 1))
    pixels = (1 - spot) * (220, 170, 155) + spot * (110, 65, 45) + grain
    return encoded(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)))


def blank_picture():
    """Always a retake."""
    return encoded(Image.new("RGB", (600, 450), (2, 2, 2)))


def encoded(image, kind="JPEG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def post_case(client, case=None, image=None, **options):
    files = {"image": ("lesion.jpg", picture() if image is None else image, "image/jpeg")}
    data = {} if case is None else {"case": json.dumps(case)}
    return client.post("/api/v1/cases", files=files, data=data, **options)


def new_case(client, case=None, image=None):
    response = post_case(client, case, image)
    assert response.status_code == 201, response.text
    return response.json()


def all_pages(client, path, **query):
    page = client.get(path, params=query).json()
    following = all_pages(client, path, **query | {"cursor": page["next"]}) if page["next"] else []
    return page["items"] + following
