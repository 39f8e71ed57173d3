"""The shipped model, and real images for it. Tests that use the images skip without ../shared/data."""

from functools import cache

import pytest

from ml.photos.decode import decode
from ml.schemas.presentation import Presentation
from ml.serving.assessor import Assessor
from ml.serving.bundle import load_bundle


@pytest.fixture(scope="session")
def assessor():
    return Assessor(load_bundle())


@pytest.fixture(scope="session")
def originals(shared_data):
    return sorted((shared_data / "originals").glob("*.jpg"))


@pytest.fixture(scope="session")
def real_image_ending(assessor, originals):
    """A JPEG to which the shipped model gives this outcome, and which it refers only if uncertain."""

    @cache
    def assess(path):
        return assessor.assess(decode(path.read_bytes()), Presentation())

    def find(outcome, skip=0):
        for path in originals:
            result = assess(path)
            if result.outcome == outcome and result.refer_to_expert == (outcome == "uncertain"):
                if not skip:
                    return path.read_bytes()
                skip -= 1
        raise LookupError(f"No image ends {outcome}.")

    return find
