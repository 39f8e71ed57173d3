"""A presentation as named network inputs. A field that is not assessed leaves all its inputs at zero."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ml.schemas.presentation import Presentation
from ml.vocabulary import FINDINGS

FINDING_FIELDS = tuple(finding.name for finding in FINDINGS)
CLINICAL_FIELDS = ("age", "sex", "site", "size_mm", "ethnicity", "geography")


def finding_input(name: str, present: bool) -> str:
    """Present and absent have an input each: a rare sign says much when seen and little when not."""
    return f"{name}={'present' if present else 'absent'}"


def field_of(input_name: str) -> str:
    return input_name.partition("=")[0]


def named_inputs(presentation: Presentation) -> dict[str, float]:
    patient, lesion = presentation.patient, presentation.lesion
    values = {finding_input(*finding): 1.0 for finding in presentation.assessed_findings.items()}
    choices = {
        "sex": patient.sex,
        "site": lesion.site,
        "ethnicity": patient.ethnicity,
        "geography": patient.geography,
    }
    values |= {f"{field}={choice}": 1.0 for field, choice in choices.items() if choice is not None}
    # A saved graph depends on these scales.
    if patient.age is not None:
        values |= {"age=known": 1.0, "age=scaled": (patient.age - 60) / 20}
    if lesion.size_mm is not None:
        values |= {"size_mm=known": 1.0, "size_mm=scaled": math.log(max(lesion.size_mm, 1) / 8)}
    return values


def input_matrix(rows: Iterable[Mapping[str, float]], names: Sequence[str]) -> NDArray[np.float32]:
    return np.array([[row.get(name, 0.0) for name in names] for row in rows], dtype=np.float32)
