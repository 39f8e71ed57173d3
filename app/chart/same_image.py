"""One file under two patients means that one of them has another person's result."""

from collections.abc import Collection
from functools import lru_cache
from typing import Any
from uuid import UUID

from sqlalchemy import Select, bindparam, select
from sqlalchemy.orm import Session, aliased

from app.access.accounts.actor import Actor
from app.chart.access import within_reach
from app.chart.models import Case, CaseImage, Lesion


def cases_sharing_images(session: Session, actor: Actor, image_ids: Collection[UUID]) -> dict[UUID, UUID]:
    """For each case that holds one of these images, another patient's case with the same file, if any."""
    if not image_ids:
        return {}
    query = _of_stored_images(actor if actor.is_narrowed else None)
    rows = session.connection().execute(query, {"image_ids": list(image_ids)})
    return {case_id: other for case_id, other in rows if other}


def case_with_file(session: Session, actor: Actor, *, sha256: str, patient_id: UUID | None) -> UUID | None:
    """A case of any patient but this one that holds the file."""
    return session.scalar(_other_case(sha256, patient_id, actor))


@lru_cache  # every upload for a patient runs it, and aliases are slow to build
def _of_stored_images(actor: Actor | None) -> Select[UUID, UUID]:
    other = _other_case(CaseImage.sha256, Lesion.patient_id, actor)
    images = select(Case.id, other.scalar_subquery()).join_from(CaseImage, Case).join(Lesion)
    return images.where(CaseImage.id.in_(bindparam("image_ids")))


def _other_case(sha256: Any, patient_id: Any, actor: Actor | None) -> Select[UUID]:
    image, case, lesion = aliased(CaseImage), aliased(Case), aliased(Lesion)
    return (
        select(case.id)
        .join_from(image, case, case.id == image.case_id)
        .join(lesion, lesion.id == case.lesion_id)
        .where(image.sha256 == sha256, image.withdrawn_at.is_(None), lesion.patient_id != patient_id)
        .where(*within_reach(actor, case.created_by_id, case.practice_id) if actor else ())
        .limit(1)
    )
