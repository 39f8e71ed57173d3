"""PAD-UFES-20's metadata, which has lesion sizes but no dermoscopy."""

from pathlib import Path

from pydantic import ValidationError

from ml.evaluation.bcc.study_features import StudyLesion
from ml.schemas.presentation import Presentation
from ml.tables.reader import read_table
from ml.tables.sites import site_named
from ml.vocabulary import Sex

# As in the BCC paper, actinic keratosis is a control and the other cancers are left out.
_KEPT = ("bcc", "ack", "nev", "sek")
_DIAGNOSES = {code: code for code in (*_KEPT, "scc", "mel")}
_COLUMNS = ("diagnostic", "age", "gender", "region", "diameter_1", "diameter_2")


def read_pad_ufes(path: Path) -> list[StudyLesion]:
    """Complete cases only: sex and size are missing in benign rows alone, which gives the label away."""
    table = read_table(path, ["patient_id"])
    for column in _COLUMNS:
        table.require(column)
    lesions = []
    for row in table.rows:
        diagnosis = row.choice("diagnostic", _DIAGNOSES)
        age, sex = row.number("age"), row.choice("gender", {sex.value: sex for sex in Sex})
        site = row.read("region", site_named)
        length, width = row.number("diameter_1"), row.number("diameter_2")
        if diagnosis not in _KEPT or not sex or not site or age is None or length is None or width is None:
            continue
        # Some lesions are recorded as 0 mm; the network reads anything under 1 mm as 1 mm.
        lesion = {"site": site, "size_mm": max(length, width, 1)}
        try:
            presentation = Presentation.model_validate(
                {"patient": {"age": int(age), "sex": sex}, "lesion": lesion}
            )
        except ValidationError:
            raise row.error("The age or a diameter is out of range.") from None
        lesions.append(StudyLesion(presentation, diagnosis == "bcc", row.required_text("patient_id")))
    return lesions
