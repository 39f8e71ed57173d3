"""What people have answered for wordings that the reader does not understand."""

import re
from collections.abc import Iterable
from dataclasses import replace
from uuid import UUID

from sqlalchemy import exists, select
from sqlalchemy.orm import Session, aliased

from app.access.accounts.actor import Actor
from app.chart.column_choices import digest_for
from app.chart.models import Histology
from app.features.laboratory.models import LaboratoryRow, RowStatus, Said
from ml.tables.pathology.reading import Reading

_OF_MARGINS = re.compile(r"margin|excis|complete|edge|clear|involv|\br[012]\b", re.IGNORECASE)
_given, _later = aliased(Histology), aliased(Histology)
# An answer falls when its result is amended to another diagnosis or withdrawn, or its row is dismissed.
STANDS = (
    LaboratoryRow.gravity.is_not(None)
    & LaboratoryRow.remembered_at.is_not(None)
    & (LaboratoryRow.status != RowStatus.DISMISSED)
    & ~exists().where(
        _given.id == LaboratoryRow.result_id,
        _later.case_id == _given.case_id,
        _later.specimen == _given.specimen,
        _later.number > _given.number,
        _later.diagnosis.is_distinct_from(_given.diagnosis),
    )
)


def question_digest(actor: Actor, question: str) -> str:
    return digest_for(actor, [question])


class Answers:
    """Called with a row's question, it gives the latest answer that stands."""

    def __init__(self, session: Session, actor: Actor) -> None:
        answered = select(LaboratoryRow.question, LaboratoryRow.said).where(STANDS)
        rows = session.execute(answered.order_by(LaboratoryRow.remembered_at))
        self._actor, self._readings = actor, {question: of_wording(said) for question, said in rows if said}

    def __call__(self, question: str) -> Reading | None:
        return self._readings.get(question_digest(self._actor, question))


def of_wording(said: Said) -> Reading | None:
    """The answer, less any depth or margins that the person must have found outside the wording."""
    if said.reading is None:
        return None
    return replace(
        said.reading,
        breslow_mm=said.reading.breslow_mm if any(map(str.isdigit, said.wording)) else None,
        margins=said.reading.margins if _OF_MARGINS.search(said.wording) else None,
    )


def standing_among(session: Session, row_ids: Iterable[UUID]) -> set[UUID]:
    return set(session.scalars(select(LaboratoryRow.id).where(LaboratoryRow.id.in_(row_ids), STANDS)))
