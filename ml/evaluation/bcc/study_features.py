"""The BCC paper's four feature groups, coded as it codes them, and a fifth with what it does not use."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ml.schemas.presentation import Presentation
from ml.serving.bcc.inputs import named_inputs
from ml.vocabulary import FINDINGS, Ethnicity, Geography, Sex, Site

# Which lesions lack a field can give the diagnosis away, so a patchy field is left out.
MIN_RECORDED = 0.9


class StudyLesion(NamedTuple):
    presentation: Presentation
    is_bcc: bool
    group: str  # no group is on both sides of a fold


def feature_matrix(lesions: Sequence[StudyLesion], groups: Collection[str]) -> tuple[list[str], Tensor]:
    """Names, and centred values (lesion, feature) in which the few that are missing take the mean."""
    rows = [_features(lesion.presentation, groups) for lesion in lesions]
    values = torch.tensor(
        [[math.nan if value is None else float(value) for value in row.values()] for row in rows]
    )
    values = values - values.nanmean(0)
    usable = (values.isfinite().float().mean(0) >= MIN_RECORDED) & (values.abs() > 1e-4).any(0)
    return [name for name, use in zip(rows[0], usable, strict=True) if use], values[:, usable].nan_to_num()


def _features(presentation: Presentation, groups: Collection[str]) -> dict[str, float | None]:
    patient, site = presentation.patient, presentation.lesion.site
    scaled = named_inputs(presentation)
    features: dict[str, float | None] = {}
    if "profile" in groups:
        if "extra" in groups:
            features["age"] = scaled.get("age=scaled")
        else:
            features["over_50"] = None if patient.age is None else patient.age > 50
        features["male"] = _equals(patient.sex, Sex.MALE)
        features["hispanic"] = _equals(patient.ethnicity, Ethnicity.HISPANIC)
        features["below_tropic"] = _equals(patient.geography, Geography.BELOW_TROPIC_OF_CANCER)
    if "exam" in groups:
        features["size"] = scaled.get("size_mm=scaled")
        features["head_neck"] = _equals(site, Site.HEAD_NECK)
    assessed = {str(name): present for name, present in presentation.findings.items()}
    return features | {
        finding.name: assessed.get(finding.name) for finding in FINDINGS if finding.group in groups
    }


def _equals(value: str | None, choice: str) -> bool | None:
    return None if value is None else value == choice
