"""The one shape of every change: lock the chart, add the fact, derive, write the columns and the events."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cached_property
from typing import Any, TypeVar
from uuid import UUID

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.access import may_know, no_such_case
from app.chart.alerts import alerts_of
from app.chart.change_clock import change_time
from app.chart.columns import SHOWN_COLUMNS, columns_of
from app.chart.loading import chart_id, load_cases, load_charts, load_queue_rules
from app.chart.locks import lesions_of, lock_lesions
from app.chart.models import Case, CaseAssessment, CaseImage, Lesion, Patient, PatientStatement, Referral
from app.chart.pending_visits import mark_patient_pending, mark_pending
from app.chart.queue_rules import QueueRules
from app.chart.rules.profile import Profile
from app.chart.rules.state import CaseState, derive
from app.chart.schemas.cases import CaseView
from app.chart.statements import update_details
from app.chart.terms import StandingCode
from app.chart.views import views_of
from app.chart.wording import standing_of
from app.platform.clinic import Clinic
from app.platform.errors import Conflict
from app.platform.outbox.alerts import raise_alert
from app.platform.outbox.events import Event, publish
from app.platform.outbox.models import EventType
from app.platform.storage.tables import AppendOnly, now
from ml.schemas.assessment import Outcome

Fact = TypeVar("Fact", bound=AppendOnly)
FOLLOWED_ANOTHER = "case.standing_changed"  # the audit action for a change that another case caused


class Change:
    """Locked lesions with their state. `add` facts to their cases, `note` each case, and `save` once."""

    def __init__(
        self,
        session: Session,
        actor: Actor | None,
        lesions: ColumnElement[bool] | None,
        records: Collection[Patient] = (),
    ) -> None:
        self.session, self._actor = session, actor
        self._lesion_ids = set(lock_lesions(session, lesions, records))
        named = [record.main for record in records]
        self._charts = load_charts(session, self._lesion_ids, [patient.id for patient in named])
        self._patients = {*named, *filter(None, (case.lesion.patient for case in self.cases.values()))}
        self.before = self._charts.derive()
        self._standings = {case_id: standing_of(state) for case_id, state in self.before.items()}
        self._profiles = self._profiles_of(self.before)
        self._noted: set[UUID] = set()
        self._due_anew: set[UUID] = set()
        self._statements: list[PatientStatement] = []
        # The time of every new fact. It follows the earlier facts, even if another server's clock is ahead.
        self.now = max(
            [now(), *(case.updated_at + timedelta(microseconds=1) for case in self.cases.values())]
        )

    @property
    def cases(self) -> dict[UUID, Case]:
        return self._charts.cases

    @cached_property
    def queue_rules(self) -> QueueRules:
        return load_queue_rules(self.session)

    @property
    def actor(self) -> Actor:
        assert self._actor is not None  # only a rebuild has none, and it adds and shows nothing
        return self._actor

    def state_of(self, case_id: UUID, *, assessment_id: UUID | None = None) -> CaseState:
        """As it was when locked. `assessment_id` is the one that the actor last saw, if they name one."""
        state = self.before.get(case_id)
        if state is None or not may_know(self.actor, state.case):
            raise no_such_case()
        if assessment_id and assessment_id != state.facts.assessment.id:
            raise case_changed()
        return state

    def add(self, facts: list[Fact], fact: Fact) -> None:
        fact.created_at = self.now
        facts.append(fact)

    def add_assessment(self, case: Case, assessment: CaseAssessment, image: CaseImage) -> None:
        assessment.number, assessment.image_id, assessment.image = len(case.assessments) + 1, image.id, image
        self.add(case.assessments, assessment)

    def add_statement(self, record: Patient, said: dict[str, Any], *, case: Case | None = None) -> None:
        """`said` holds fields of `PatientDetails`, as JSON."""
        statement = PatientStatement(
            created_at=self.now,
            patient_id=record.id,
            author_id=self.actor.id,
            practice_id=self.actor.practice_id,
            case_id=case and case.id,
            said=said,
        )
        self._statements.append(statement)
        if not said.items() <= record.main.details.model_dump(mode="json").items():
            update_details(self.session, record.main, *self._statements)
            mark_patient_pending(self.session, record.main)  # a signature covers the name

    def note(self, case: Case, action: str, **details: str) -> None:
        """Audits what was done to a case, which may be a new one."""
        self.cases[case.id] = case
        self._noted.add(case.id)
        audit(self.session, self._actor, action, subject_id=case.id, **details)

    def note_every_case(self, action: str) -> None:
        for case in list(self.cases.values()):
            self.note(case, action)

    def record(self, case: Case, action: str, **details: str) -> CaseView:
        """`note` and `save`, for a change to one case."""
        self.note(case, action, **details)
        return self.view(self.save()[case.id])

    def view(self, state: CaseState) -> CaseView:
        return views_of(self.session, self.actor, [state])[0]

    def save(self) -> dict[UUID, CaseState]:
        with self.session.no_autoflush:
            after = self._charts.derive()
            after |= self._other_lesions_affected(after)
            changed, events = [], list[Event]()
            alerts = [(kind, key) for key, state in after.items() for kind in alerts_of(state, self.now)]
            for state in after.values():
                found = [
                    *self._new_fact_events(state.case),
                    *self._update_queue(state),
                    *self._change_events(state),
                ]
                if (
                    self._update_columns(state)
                    or found
                    or state.case.id in self._noted
                    or state.case.id in self._due_anew
                ):
                    changed.append(state.case)
                events += found
            self._stamp(changed)
        self.session.add_all(changed)
        self.session.flush()
        self.session.add_all(self._statements)  # only now, since one may refer to a new case
        publish(self.session, events)
        for kind, case_id in alerts:
            raise_alert(self.session, kind, case_id)
        return after

    def _profiles_of(self, states: dict[UUID, CaseState]) -> dict[UUID, Profile]:
        """Of the patients who have other lesions than the locked ones."""
        others = self._charts.elsewhere
        statements = {
            patient.id: list(others[patient.id]) for patient in self._patients if others[patient.id]
        }
        for state in states.values():
            if (statement := state.facts.statement) and (key := chart_id(state.case.lesion)) in statements:
                statements[key].append(statement)
        return {
            each.id: Profile(statements[each.id], each.details) for each in self._patients if others[each.id]
        }

    def _other_lesions_affected(self, after: dict[UUID, CaseState]) -> dict[UUID, CaseState]:
        """A patient's other lesions are read only if a fact that the rules use has changed."""
        states: dict[UUID, CaseState] = {}
        for patient_id, new in self._profiles_of(after).items():
            old, days = self._profiles[patient_id], {each.day for each in self._charts.elsewhere[patient_id]}
            if old.bearing_on(days) != new.bearing_on(days):
                loaded = self._lesion_ids | {case.lesion.id for case in self.cases.values()}
                theirs = self.session.scalars(select(Lesion.id).where(Lesion.patient_id == patient_id))
                others = load_cases(self.session, set(theirs) - loaded).values()
                before = derive(others, old.statements, old.details)
                self._standings |= {key: standing_of(state) for key, state in before.items()}
                states |= derive(others, new.statements, new.details)
        return states

    def _new_fact_events(self, case: Case) -> Iterator[Event]:
        for assessment in case.assessments:
            if assessment.created_at == self.now:
                yield Event(EventType.ASSESSED, {"case_id": case.id, "assessment_id": assessment.id})
        for verdict in (verdict for referral in case.referrals for verdict in referral.verdicts):
            if verdict.created_at == self.now:
                yield Event(EventType.REVIEWED, {"case_id": case.id, "verdict_id": verdict.id})

    def _update_queue(self, state: CaseState) -> Iterator[Event]:
        case, waiting = state.case, state.evidence.waiting
        referral = case.open_referral
        if waiting is None:
            if referral:
                case.referrals.remove(referral)
                audit(self.session, self._actor, "case.left_queue", subject_id=case.id)
            return
        if referral is None:
            case.referrals.append(referral := Referral(created_at=self.now, claimant=None, verdicts=[]))
            yield Event(EventType.REFERRED, {"case_id": case.id, "referral_id": referral.id})
        referral.question, referral.second_read = waiting.question, waiting.second_read
        due_at = waiting.due_at(referral.created_at, self.queue_rules)
        if referral.due_at != due_at:
            self._due_anew.add(case.id)
        referral.urgency, referral.due_at = state.urgency, due_at

    def _change_events(self, state: CaseState) -> Iterator[Event]:
        case = state.case
        if case.id in self._standings and (
            case.standing is not state.conclusion.code or self._standings[case.id] != standing_of(state)
        ):
            yield Event(EventType.CHANGED, {"case_id": case.id})
            if case.id not in self._noted:
                audit(self.session, self._actor, FOLLOWED_ANOTHER, subject_id=case.id)

    def _update_columns(self, state: CaseState) -> bool:
        """Whether any that callers can see has changed."""
        case, assessment = state.case, state.facts.assessment
        cleared = (
            state.conclusion.code is StandingCode.LIKELY_BENIGN
            and state.evidence.outcome is Outcome.LIKELY_BENIGN
        )
        if cleared and assessment.cleared_at is None:
            assessment.cleared_at = self.now
        case.lesion.site = state.evidence.timeline.site
        stale = {name: value for name, value in columns_of(state).items() if getattr(case, name) != value}
        for name, value in stale.items():
            setattr(case, name, value)
        return not stale.keys().isdisjoint(SHOWN_COLUMNS)

    def _stamp(self, cases: list[Case]) -> None:
        if cases:
            mark_pending(self.session, (case.visit_id for case in cases))
            updated_at = max(change_time(self.session), self.now)
            for case in cases:
                case.updated_at = updated_at


@contextmanager
def changing(
    clinic: Clinic, actor: Actor, case_id: UUID, *, assessment_id: UUID | None = None
) -> Iterator[tuple[Change, CaseState]]:
    """A transaction in which to change one case."""
    with clinic.db.write() as session:
        change = Change(session, actor, lesions_of([case_id]))
        yield change, change.state_of(case_id, assessment_id=assessment_id)


def case_changed() -> Conflict:
    return Conflict("This case has a new photo or new findings. Look at them first.", code="case_changed")


def refuse_if_withdrawn(state: CaseState) -> CaseState:
    if state.facts.withdrawn:
        raise Conflict("This case's photo was withdrawn. Retake it first.", code="case_withdrawn")
    return state
