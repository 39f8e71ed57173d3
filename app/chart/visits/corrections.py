"""Putting right a lesion's pin or label, or a photo that was placed wrongly."""

from uuid import UUID

from app.access.accounts.actor import Actor
from app.chart.access import no_such_case
from app.chart.body_map.pins import Pin
from app.chart.body_map.sheets import place_of
from app.chart.cases.corrections import add_results, assess_views, withdraw_image
from app.chart.cases.filing import delete_if_empty, move_case
from app.chart.changes import Change
from app.chart.models import Lesion
from app.chart.reading import read_state, shown_image
from app.chart.registry import new_lesion
from app.chart.rules.state import CaseState
from app.chart.schemas.cases import CaseView
from app.chart.schemas.visits import LesionLabel, Move, TrayPhotoView
from app.chart.visits.access import changing_visit, find_visit
from app.chart.visits.contents import Contents
from app.chart.visits.placing import lesion_of, pin_of
from app.chart.visits.tray import add_photo
from app.platform.clinic import Clinic
from app.platform.errors import Conflict


def move_lesion(clinic: Clinic, actor: Actor, *, visit_id: UUID, case_id: UUID, to: Move) -> CaseView:
    """On another site it is assessed again, in the same step. Run it through the gate."""
    before = _read(clinic, actor, visit_id, case_id)
    with clinic.db.read() as session:
        visit = find_visit(session, actor, visit_id)
        pin = pin_of(session, actor, visit, to)
        followed = lesion_of(session, actor, visit, to.lesion_id) if to.lesion_id else None
    site = place_of(pin).site if pin else followed and followed.site
    entered, results = before.facts.entered, {}
    if site != (entered.lesion.site or before.evidence.timeline.site) or (
        to.new_lesion and not entered.lesion.site
    ):
        entered = entered.model_copy(update={"lesion": entered.lesion.model_copy(update={"site": site})})
        results = assess_views(clinic, before, before.facts.views, entered)
    with changing_visit(clinic, actor, visit_id, patient_id=to.patient_id, also=to.lesion_id) as (
        change,
        visit,
    ):
        session, state = change.session, _own(change.state_of(case_id), visit_id)
        case, left = state.case, state.case.lesion
        add_results(change, before, state, results)
        if to.lesion_id and to.lesion_id != left.id:
            if Contents.load(session, visit, change.before.values()).case_of(to.lesion_id):
                message = (
                    "That lesion is in this visit. Take this one's photo off the map, then add it there."
                )
                raise Conflict(message, code="lesion_in_visit", field="lesion_id")
            move_case(change, case, lesion_of(session, actor, visit, to.lesion_id))
        elif pin:
            if to.new_lesion and len(state.evidence.timeline.cases) > 1:
                move_case(change, case, new_lesion(session, visit.patient))
            _pin(case.lesion, pin)
        moved = _described(change, state)
        delete_if_empty(session, left)
        return moved


def label_lesion(
    clinic: Clinic, actor: Actor, *, visit_id: UUID, case_id: UUID, new: LesionLabel
) -> CaseView:
    with changing_visit(clinic, actor, visit_id) as (change, _):
        state = _own(change.state_of(case_id), visit_id)
        lesion = state.case.lesion
        lesion.label = new.label or (place_of(lesion.pin).name if lesion.pin else None)
        return _described(change, state)


def take_back_photo(
    clinic: Clinic, actor: Actor, *, visit_id: UUID, case_id: UUID, image_id: UUID
) -> TrayPhotoView:
    """It returns to the tray, and only then is withdrawn from its case. Run it through the gate."""
    image = clinic.images.get(shown_image(_read(clinic, actor, visit_id, case_id), image_id).id)
    photo = add_photo(
        clinic, actor, visit_id=visit_id, image=image, amend=True, source="case", leaving=image_id
    )
    withdraw_image(clinic, actor, case_id=case_id, image_id=image_id)
    return photo


def _read(clinic: Clinic, actor: Actor, visit_id: UUID, case_id: UUID) -> CaseState:
    return _own(read_state(clinic, actor, case_id), visit_id)


def _own(state: CaseState, visit_id: UUID) -> CaseState:
    if state.case.visit_id != visit_id or state.facts.withdrawn:
        raise no_such_case()
    return state


def _pin(lesion: Lesion, pin: Pin) -> None:
    """A label that someone wrote stays, unless it may now name the wrong side or site."""
    place, old = place_of(pin), lesion.pin and place_of(lesion.pin)
    is_elsewhere = lesion.side not in (None, place.side) or lesion.site not in (None, place.site)
    if not lesion.label or is_elsewhere or (old and lesion.label == old.name):
        lesion.label = place.name
    lesion.pin, lesion.side = pin, place.side


def _described(change: Change, state: CaseState) -> CaseView:
    for case in list(change.cases.values()):
        if case.lesion is state.case.lesion:
            change.note(case, "case.lesion_described")
    return change.view(change.save()[state.case.id])
