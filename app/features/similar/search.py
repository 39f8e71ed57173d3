"""The confirmed lesions that look most like a case's, among those that the caller may see."""

from collections.abc import Iterator
from typing import NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.access import visible_cases
from app.chart.cases.photos import read_photo
from app.chart.models import Case, CaseImage
from app.chart.reading import read_state, unaudited_views
from app.chart.schemas.cases import CaseView
from app.chart.terms import BENIGN, MALIGNANT, CaseStatus
from app.chart.withholding import refuse_if_withheld
from app.features.similar.models import LesionVector, SimilarityIndex
from app.features.similar.schemas import LEAST_OF_EACH, Availability, SimilarLesion, SimilarLesions
from app.features.similar.vectors import memory_of, vector_of
from app.platform.clinic import Clinic
from ml.serving.assessor import Assessor

MOST_OFFERED = 6
_CHECKED_AT_A_TIME = 500
# Someone who sees fewer has them listed outright. Anyone else's soon turn up among the nearest.
_FEW = 2000

Offerable = Select[Case]


class Search(NamedTuple):
    case_id: UUID
    image_id: UUID
    assessor: Assessor
    index_id: UUID
    offerable: Offerable


def prepare_search(clinic: Clinic, actor: Actor, *, case_id: UUID) -> Search | SimilarLesions:
    """Quick. Gives the answer itself where there is nothing to search."""
    state, assessor = read_state(clinic, actor, case_id), clinic.model.current().assessor
    facts, version = state.facts, assessor.bundle.version
    if facts.withdrawn or facts.assessment.result.image is None:
        return SimilarLesions(availability=Availability.NO_PHOTO, items=[], model_version=version)
    image = next(each for each in facts.images if each.id == facts.assessment.image_id)
    with clinic.db.read() as session:
        refuse_if_withheld(session, actor, [state])
        if index_id := session.scalar(select(SimilarityIndex.id).filter_by(model_version=version)):
            offerable = _offerable(actor, index_id, but=facts.case.lesion_id, sha256=image.sha256)
            if actor.blind:  # it would give away the answer to a case in their queue
                offerable = offerable.where(Case.status != CaseStatus.AWAITING_REVIEW)
            if _has_enough(session, offerable):
                return Search(case_id, image.id, assessor, index_id, offerable)
    return SimilarLesions(availability=Availability.TOO_FEW, items=[], model_version=version)


def find_similar(clinic: Clinic, actor: Actor, search: Search) -> SimilarLesions:
    """Runs the model: call it through the gate."""
    vector = vector_of(search.assessor, read_photo(clinic.images.get(search.image_id)))
    nearest: dict[UUID, tuple[Case, UUID]] = {}
    with clinic.db.read() as session:
        numbers = memory_of(search.index_id).nearest_first(session, vector)
        for case, image_id in _offered_in_order(session, search.offerable, numbers):
            nearest.setdefault(case.lesion_id, (case, image_id))
            if len(nearest) == MOST_OFFERED:
                break
    photos = {case.id: image_id for case, image_id in nearest.values()}
    views = unaudited_views(clinic, actor, [case for case, _ in nearest.values()])
    items = [item for view in views if (item := _shown(view, photos[view.id]))]
    with clinic.db.write() as session:
        audit(session, actor, "case.similar_viewed", subject_id=search.case_id)
        for item in items:
            audit(session, actor, "case.shown_as_similar", subject_id=item.case_id)
    version = search.assessor.bundle.version
    return SimilarLesions(availability=Availability.OFFERED, items=items, model_version=version)


def _offerable(actor: Actor, index_id: UUID, *, but: UUID, sha256: str) -> Offerable:
    """As the chart stands now, however far behind the index is. The same file is the same lesion."""
    return (
        visible_cases(actor)
        .join(LesionVector, (LesionVector.case_id == Case.id) & (LesionVector.index_id == index_id))
        .join(CaseImage, CaseImage.id == LesionVector.image_id)
        .where(Case.diagnosis.in_((*MALIGNANT, *BENIGN)), Case.lesion_id != but)
        .where(CaseImage.withdrawn_at.is_(None), CaseImage.sha256 != sha256)
    )


def _has_enough(session: Session, offerable: Offerable) -> bool:
    """With few cancers to find, everything would look like something benign."""
    lesions = offerable.with_only_columns(Case.lesion_id).distinct().limit(LEAST_OF_EACH)
    kinds = (lesions.where(Case.diagnosis.in_(kind)).subquery() for kind in (MALIGNANT, BENIGN))
    return all(session.scalar(select(func.count()).select_from(kind)) == LEAST_OF_EACH for kind in kinds)


def _offered_in_order(
    session: Session, offerable: Offerable, numbers: NDArray[np.int64]
) -> Iterator[tuple[Case, UUID]]:
    their_numbers = offerable.with_only_columns(LesionVector.number)
    if len(listed := session.scalars(their_numbers.limit(_FEW)).all()) < _FEW:
        numbers = numbers[np.isin(numbers, listed)]
    for start in range(0, len(numbers), _CHECKED_AT_A_TIME):
        batch = numbers[start : start + _CHECKED_AT_A_TIME].tolist()
        passed = set(session.scalars(their_numbers.where(LesionVector.number.in_(batch))))
        for number in filter(passed.__contains__, batch):
            found = offerable.add_columns(LesionVector.image_id).where(LesionVector.number == number)
            yield from ((case, image_id) for case, image_id in session.execute(found))


def _shown(case: CaseView, image_id: UUID) -> SimilarLesion | None:
    """A lesion that proved to be a cancer is never shown as benign, whatever an earlier biopsy said."""
    own = case.histology and case.histology.diagnosis
    if (diagnosis := case.standing.diagnosis if case.standing.cancer else own) is None:
        return None
    return SimilarLesion(
        case_id=case.id,
        image_id=image_id,
        diagnosis=diagnosis,
        cancer=diagnosis.is_cancer,
        site=case.lesion.site,
        age=case.patient.age,
    )
