"""A stand-in for the image model, and drawn pictures that tell it what to see.

A picture carries its probabilities in a bar code along its top edge. All that follows the reading
is real: the findings' score, the thresholds and the decision rule.
"""

import io
import struct
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np
from PIL import Image

from app.platform.clinic import Clinic
from ml.photos.quality import quality_problems
from ml.schemas.assessment import ImageResult, Region
from ml.schemas.thresholds import Thresholds
from ml.serving.assessor import Assessor
from ml.serving.bcc.fusion import Fusion
from ml.serving.bundle import SHIPPED_BUNDLE, load_bundle
from ml.serving.whole_field import NOT_DERMOSCOPY
from ml.vocabulary import CANCERS, DIAGNOSES
from tests.samples import encoded, picture

_COLUMNS, _ROWS, _CELL = 40, 30, 15  # the grid over a picture; the code fills its first rows
_MARK = b"LW"
_CODE = struct.Struct(f">2s{len(DIAGNOSES) + 1}H")  # the mark, the probabilities and the unfamiliarity
_SCALE = 10_000
_LEAST = 1 / _SCALE
_WHOLE = Region(left=0, top=0, right=1, bottom=1)
_THRESHOLDS = Thresholds(
    benign_cancer_risk=0.0239, benign_melanoma_risk=0.0138, suspicious_cancer_risk=0.25, max_entropy=1.47
)
_FUSION = Fusion(findings_weight=0.7171)


@cache
def scripted_picture(seed=0, *, unfamiliarity=0.5, **probabilities):
    """A JPEG that is read as, say, `bcc=0.9`. A nevus takes the rest. Each seed gives other bytes."""
    chosen = {diagnosis: probabilities.pop(diagnosis, _LEAST) for diagnosis in DIAGNOSES if diagnosis != "nv"}
    assert not probabilities, f"Cannot set {list(probabilities)}."
    chosen["nv"] = 1 - sum(chosen.values())
    numbers = [*(chosen[diagnosis] for diagnosis in DIAGNOSES), unfamiliarity]
    code = _CODE.pack(_MARK, *(round(number * _SCALE) for number in numbers))
    bits = np.unpackbits(np.frombuffer(code, np.uint8)).reshape(-1, _COLUMNS)
    image = Image.open(io.BytesIO(picture(seed)))
    image.paste(Image.fromarray(255 * bits.repeat(_CELL, 0).repeat(_CELL, 1)))
    return encoded(image)


def picture_ending(outcome, skip=0):
    """A JPEG that gets this outcome, and is referred only if uncertain. Each `skip` gives other bytes."""
    match outcome:
        case "likely_benign":
            return scripted_picture(skip, mel=0.001)
        case "suspicious":
            return scripted_picture(skip, mel=0.98)
        case "uncertain":
            return scripted_picture(
                skip, mel=(_THRESHOLDS.benign_cancer_risk + _THRESHOLDS.suspicious_cancer_risk) / 2
            )
        case "retake":
            return picture(1000 + skip)
    raise LookupError(f"No picture ends {outcome}.")


@cache
def scripted_bundle():
    """The shipped one with fixed thresholds and fusion, so that retraining changes no scripted outcome."""
    shipped = load_bundle()
    return replace(
        shipped, model=shipped.model.model_copy(update={"thresholds": _THRESHOLDS, "fusion": _FUSION})
    )


class ScriptedAssessor(Assessor):
    def read(self, photo):
        """A photo with no code is a retake."""
        cells = np.asarray(photo.image.convert("L").resize((_COLUMNS, _ROWS), Image.Resampling.BOX))
        mark, *numbers = _CODE.unpack_from(np.packbits(cells > 127).tobytes())
        if mark != _MARK:
            return [], quality_problems(photo) or [NOT_DERMOSCOPY]
        *values, unfamiliarity = (number / _SCALE for number in numbers)
        probabilities = dict(zip(DIAGNOSES, values, strict=True))
        cancer_risk = sum(probabilities[cancer] for cancer in CANCERS)
        entropy = -sum(value * np.log(value) for value in values if value)
        ranked = sorted(DIAGNOSES, key=probabilities.get, reverse=True)
        result = ImageResult(
            probabilities=probabilities,
            cancer_risk=cancer_risk,
            entropy=entropy,
            disagreement=0.2 * entropy,
            ambiguity=0.8 * entropy,
            member_cancer_risks=[round(cancer_risk, 4)] * 30,
            cannot_rule_out=[diagnosis for diagnosis in ranked if probabilities[diagnosis] >= 0.1],
            unfamiliarity=unfamiliarity,
            region=_WHOLE,
            assessed_regions=[_WHOLE],
        )
        return [result], []


@lru_cache(maxsize=2)
def _load_scripted(folder):
    return ScriptedAssessor(scripted_bundle() if folder == SHIPPED_BUNDLE else load_bundle(folder), threads=1)


def scripted_clinic(settings):
    return Clinic(settings, load_assessor=_load_scripted)
