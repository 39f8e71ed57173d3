"""How often the follow-up warning is wrong on HAM10000: `python -m benchmarks.same_lesion SPLIT`."""

import io
import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from PIL import Image, ImageOps

from benchmarks.ham10000 import Row, lesions_in, named_split, photo_of, share
from ml.photos.alignment.align import SAME_SKIN_SCORE, align
from ml.photos.decode import decode
from ml.photos.masks import oval
from ml.photos.photo import Photo

Pairs = list[tuple[Row, Row]]
_MOST_PAIRS = 300


def _turned(row: Row) -> Photo:
    """By any angle, and seen through a round field, which hides the corners that turning leaves empty."""
    image = photo_of(row).image
    square = ImageOps.fit(image, (image.height, image.height))
    turned = square.rotate(random.Random(row["image_id"]).uniform(0, 360), Image.Resampling.BICUBIC)
    pixels = np.asarray(turned) * oval(turned.size)[..., None]
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=92)
    return decode(file.getvalue())


def _look_alikes(rows: list[Row]) -> Iterator[tuple[Row, Row]]:
    """HAM10000 names no patients. These are as near as it comes to two lesions of one."""
    alike = defaultdict(list)
    for row in rows:
        alike[tuple(row[name] for name in ("dx", "dx_type", "age", "sex", "localization"))].append(row)
    for group in alike.values():
        yield from pairwise(group)


def _different(pairs: Pairs) -> Pairs:
    random.Random(0).shuffle(pairs)
    return [(one, other) for one, other in pairs if one["group"] != other["group"]]


def main() -> None:
    lesions = lesions_in(named_split())
    firsts = [images[0] for images in lesions]
    repeats = [(images[0], images[1]) for images in lesions if images[1:]]
    print(f"A warning is given below a score of {SAME_SKIN_SCORE}.\n")
    print("| Pairs | Wrong | Share (95% interval) | Score: 1st, 5th, 50th, 95th, 99th centile |")
    print("|---|--:|--:|--:|")
    for name, pairs, read, is_same in (
        ("One lesion", repeats, photo_of, True),
        ("One lesion, turned", repeats, _turned, True),
        ("Two lesions", _different(list(pairwise(firsts))), photo_of, False),
        ("Two look-alike lesions", _different(list(_look_alikes(firsts))), photo_of, False),
    ):
        results = [align(read(one), photo_of(other)) for one, other in pairs[:_MOST_PAIRS]]
        wrong = share(sum(each.is_found != is_same for each in results), len(results))
        centiles = np.percentile([each.score for each in results], (1, 5, 50, 95, 99))
        scores = ", ".join(f"{each:.0f}" for each in centiles)
        print(f"| {name} | {wrong} | {scores} |", flush=True)


if __name__ == "__main__":
    main()
