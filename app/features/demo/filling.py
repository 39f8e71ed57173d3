"""Filling an empty clinic from someone's own images. The patients are invented, and the results are real."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import cycle
from pathlib import Path

from app.access.accounts.actor import Actor, Role
from app.access.accounts.models import User
from app.access.accounts.schemas import NewUser
from app.access.local.users import create_user
from app.chart.care.plans import record_plan
from app.chart.cases.intake import create_case
from app.chart.review.verdicts import give_verdict
from app.chart.schemas.care import NewPlan
from app.chart.schemas.cases import CaseView
from app.chart.schemas.entries import NewCase, NewPatient, PatientEntry
from app.chart.schemas.review import NewVerdict
from app.chart.schemas.visits import Placement, VisitPatient
from app.chart.terms import Action, Decision, StandingCode
from app.chart.visits.opening import open_visit
from app.chart.visits.placing import place_photo
from app.chart.visits.tray import add_photo
from app.platform.clinic import Clinic
from app.platform.errors import AppError
from ml.photos.decode import MAX_BYTES

MOST_IMAGES = 40
ROLES = (Role.ADMIN, Role.REVIEWER, Role.CLINICIAN)
_VISIT_REGIONS = ("Left scapula", "Right scapula", "Nape", "Right shin")
_NOTE = "Invented for the demonstration."
_PLANS = {StandingCode.LIKELY_BENIGN: Action.DISCHARGE, StandingCode.SUSPICIOUS: Action.BIOPSY}


def email_of(role: Role) -> str:
    return f"{role}@demo.invalid"


def fill_clinic(clinic: Clinic, files: Sequence[Path], *, password: str) -> Iterator[tuple[Path, str]]:
    """Gives each file that was refused, with the reason. No histology is invented."""
    users = {role: _add_user(clinic, role, password) for role in ROLES}
    clinician, in_visit = users[Role.CLINICIAN], min(len(_VISIT_REGIONS), len(files) // 2)
    visit = open_visit(clinic, clinician, whose=VisitPatient(patient=NewPatient.model_validate(_patient(1))))
    regions = cycle(_VISIT_REGIONS)
    for number, file in enumerate(files, 1):
        try:
            with file.open("rb") as opened:
                image = opened.read(MAX_BYTES + 1)
            if number <= in_visit:
                photo = add_photo(clinic, clinician, visit_id=visit.id, image=image)
                place_photo(
                    clinic,
                    clinician,
                    visit_id=visit.id,
                    photo_id=photo.id,
                    to=Placement(region=next(regions)),
                )
            else:
                question = _NOTE if number == in_visit + 1 else ""  # so that the queue is never empty
                new = NewCase(patient=PatientEntry.model_validate(_patient(number + 1)), question=question)
                case = create_case(clinic, clinician, image=image, new=new)
                if number % 2 and not question:
                    _act_on(clinic, users[Role.REVIEWER], case)
        except AppError as error:
            yield file, error.message
        except OSError as error:
            yield file, str(error.strerror)


def _add_user(clinic: Clinic, role: Role, password: str) -> Actor:
    new = NewUser(email=email_of(role), name=f"Demo {role}", role=role)
    user = create_user(clinic, None, new=new, password=password)
    with clinic.db.read() as session:
        return Actor.model_validate(session.get_one(User, user.id))


def _patient(number: int) -> dict[str, object]:
    born = date(1940 + 7 * number % 60, 1, 1)
    return {"identifier": f"DEMO-{number:02}", "name": f"Invented Patient {number}", "birth_date": born}


def _act_on(clinic: Clinic, actor: Actor, case: CaseView) -> None:
    if case.referral:
        give_verdict(
            clinic, actor, case_id=case.id, new=NewVerdict(decision=Decision.SEE_IN_PERSON, note=_NOTE)
        )
    elif action := _PLANS.get(case.standing.code):
        record_plan(clinic, actor, case_id=case.id, new=NewPlan(action=action, note=_NOTE))
