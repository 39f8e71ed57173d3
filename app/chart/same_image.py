"""One file under two patients means that one of them has another person's result."""

from collections.abc import Collection
from functools import cache
from typing import Any
from uuid import UUID

from sqlalchemy import Select, bindparam, select
from sqlalchemy.orm import Session, aliased

from app.access.accounts.actor import Actor
from app.chart.models import Case, CaseImage, Lesion


def cases_sharing_images(session: Session, actor: Actor, image_ids: Collection[UUID]) -> dict[UUID, UUID]:
    """For each case that holds one of these images, another patient's case with the same file, if any."""
    sought = {"image_ids": list(image_ids), "actor_id": actor.id}
    rows = session.connection().execute(_of_stored_images(actor.own_cases_only), sought) if image_ids else ()
    return {case_id: other for case_id, other in rows if other}


def case_with_file(session: Session, actor: Actor, *, sha256: str, patient_id: UUID | None) -> UUID | None:
    """A case of any patient but this one that holds the file."""
    other = _other_case(sha256, patient_id, own_only=actor.own_cases_only)
    return session.scalar(other, {"actor_id": actor.id})


@cache  # every upload for a patient runs it, and aliases are slow to build
def _of_stored_images(own_only: bool) -> Select[UUID, UUID]:
    other = _other_case(CaseImage.sha256, Lesion.patient_id, own_only=own_only)
    images = select(Case.id, other.scalar_subquery()).join_from(CaseImage, Case).join(Lesion)
    return images.where(CaseImage.id.in_(bindparam("image_ids")))


def _other_case(sha256: Any, patient_id: Any, *, own_only: bool) -> Select[UUID]:
    image, case, lesion = aliased(CaseImage), aliased(Case), aliased(Lesion)
    cases = (
        select(case.id)
        .join_from(image, case, case.id == image.case_id)
        .join(lesion, lesion.id == case.lesion_id)
        .where(image.sha256 == sha256, image.withdrawn_at.is_(None), lesion.patient_id != patient_id)
    )
    return (cases.where(case.created_by_id == bindparam("actor_id")) if own_only else cases).limit(1)
