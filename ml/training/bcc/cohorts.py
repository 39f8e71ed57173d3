"""Which labelled lesions the BCC network learns from."""

from collections.abc import Iterable

from ml.tables.labelled import LabelledImage
from ml.vocabulary import Diagnosis


def is_bcc(row: LabelledImage) -> bool:
    return row.diagnosis is Diagnosis.BCC


def is_control(row: LabelledImage) -> bool:
    """The BCC paper's controls include actinic keratosis, which only `cohort` tells from SCC in situ."""
    return not is_bcc(row) and (row.cohort == "benign" or row.malignant is False)


def bcc_and_benign(rows: Iterable[LabelledImage]) -> list[LabelledImage]:
    """Lesions with findings, leaving out other cancers as the BCC paper does."""
    return [row for row in rows if row.presentation.assessed_findings and (is_bcc(row) or is_control(row))]
