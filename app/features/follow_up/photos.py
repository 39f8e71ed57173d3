"""Choosing which of a lesion's photos to show or compare. Each choice is audited."""

from typing import NamedTuple
from uuid import UUID

from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.chart.access import find_case, no_such_case, visible_cases
from app.chart.loading import load_cases
from app.chart.models import Case
from app.chart.reading import audit_reads
from app.chart.rules.facts import CaseFacts
from app.features.follow_up.schemas import LesionPhoto
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, NotFound

_MOST_VIEWS = 4


class Choice(NamedTuple):
    photo: LesionPhoto
    baselines: list[LesionPhoto]  # views from one visit, which may each show a part of the lesion


class NothingToCompare(Conflict):
    code = "nothing_to_compare"


def read_baseline(
    clinic: Clinic, actor: Actor, *, lesion_id: UUID, before: UUID | None = None
) -> LesionPhoto | None:
    """The photo with which the lesion's next will be compared, or with which the case `before` is."""
    visits = _visits(clinic, actor, lesion_id)
    if not (views := _baseline_views(visits[: _position(visits, before)] if before else visits)):
        return None
    shown = str(views[0].image_id)
    audit_reads(clinic, actor, [views[0].case_id], action="case.baseline_viewed", image_id=shown)
    return views[0]


def choose_for_case(
    clinic: Clinic,
    actor: Actor,
    *,
    case_id: UUID,
    image_id: UUID | None = None,
    baseline_image_id: UUID | None = None,
) -> Choice:
    """By default the photo that decided the case, and the baseline of the visits before it."""
    with clinic.db.read() as session:
        lesion_id = find_case(session, actor, case_id).lesion_id
    visits = _visits(clinic, actor, lesion_id)
    position = _position(visits, case_id)
    own, earlier = [visits[position]], visits[:position]
    if not (photos := [_named(own, image_id)] if image_id else _baseline_views(own)):
        raise NothingToCompare("This case's photo was withdrawn.")
    if not (
        baselines := [_named(visits, baseline_image_id)] if baseline_image_id else _baseline_views(earlier)
    ):
        raise NothingToCompare("This lesion has no earlier photo.")
    return _audited(clinic, actor, Choice(photos[0], baselines))


def choose_in_lesion(clinic: Clinic, actor: Actor, *, lesion_id: UUID, image_ids: list[UUID]) -> Choice:
    """Two of its photos, of which the one taken first is the baseline."""
    visits = _visits(clinic, actor, lesion_id)
    named = sorted({_named(visits, each) for each in image_ids}, key=lambda each: each.order)
    if len(named) != 2:
        raise NothingToCompare("Choose two different photos to align them.")
    return _audited(clinic, actor, Choice(named[1], named[:1]))


def _audited(clinic: Clinic, actor: Actor, choice: Choice) -> Choice:
    case_ids = {choice.photo.case_id, choice.baselines[0].case_id}
    audit_reads(clinic, actor, case_ids, action="case.photos_compared", image_id=str(choice.photo.image_id))
    return choice


def _position(visits: list[CaseFacts], case_id: UUID) -> int:
    for position, visit in enumerate(visits):
        if visit.case.id == case_id:
            return position
    raise no_such_case()


def _visits(clinic: Clinic, actor: Actor, lesion_id: UUID) -> list[CaseFacts]:
    """Those that the actor may see, oldest first."""
    seen = visible_cases(actor).where(Case.lesion_id == lesion_id).order_by(Case.created_at, Case.id)
    with clinic.db.snapshot() as connection, Session(connection) as session:
        if not (case_ids := session.scalars(seen.with_only_columns(Case.id)).all()):
            raise NotFound("There is no such lesion.")
        cases = load_cases(session, [lesion_id])
        return [CaseFacts(cases[case_id]) for case_id in case_ids]


def _baseline_views(visits: list[CaseFacts]) -> list[LesionPhoto]:
    """Those of the latest visit, its deciding view first. One that is unusable only if there is no better."""

    def views_of(visit: CaseFacts) -> list[LesionPhoto]:
        in_order = sorted(visit.views, key=lambda each: each is not visit.assessment)
        views = [_named([visit], each.image_id) for each in in_order]
        return [view for view in views if view.readable][:_MOST_VIEWS] or views[:1]

    pictured = filter(None, map(views_of, visits))
    return max(pictured, key=lambda views: (views[0].readable, views[0].order), default=[])


def _named(visits: list[CaseFacts], image_id: UUID) -> LesionPhoto:
    for visit in visits:
        for image in visit.images:
            if image.id == image_id:
                return LesionPhoto(
                    lesion_id=visit.case.lesion_id,
                    case_id=visit.case.id,
                    image_id=image.id,
                    created_at=image.created_at,
                    taken_on=image.taken_on,
                    width=image.width,
                    height=image.height,
                    size_mm=visit.stated.lesion.size_mm,
                    readable=any(each.image_id == image.id and each.result.image for each in visit.assessed),
                )
    raise NotFound("There is no such image here. It may have been withdrawn, or its case moved.")
