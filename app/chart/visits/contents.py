"""What a visit holds, and what follows from that. Nothing here asks who is calling."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.chart.body_map.sheets import place_of
from app.chart.loading import load_charts
from app.chart.models import Case, Signature, TrayPhoto, Visit
from app.chart.rules.progress import signatures_on
from app.chart.rules.state import CaseState
from app.chart.schemas.cases import CaseView
from app.chart.schemas.visits import Gap, VisitStatus
from app.chart.terms import Need, StandingCode, Urgency

_WORST_FIRST = (
    *(StandingCode.CANCER_ON_HISTOLOGY, StandingCode.SUSPICIOUS, StandingCode.UNCERTAIN),
    *(StandingCode.NOT_CLEARED, StandingCode.RETAKE, StandingCode.LIKELY_BENIGN),
    StandingCode.BENIGN_ON_HISTOLOGY,
)


@dataclass(frozen=True)
class Contents:
    visit: Visit
    states: list[CaseState]  # the worst first
    photos: Sequence[TrayPhoto]  # removed ones too
    signatures: Sequence[Signature]

    @classmethod
    def load(cls, session: Session, visit: Visit, states: Iterable[CaseState] | None = None) -> Self:
        """`states` are those of the visit's lesions, if they are in hand."""
        if states is None:
            lesion_ids = session.scalars(select(Case.lesion_id).where(Case.visit_id == visit.id)).all()
            states = load_charts(session, set(lesion_ids)).derive().values()
        own = (
            state
            for state in states
            if state.case.visit_id == visit.id
            and state.case.lesion.patient is visit.patient.main  # the undoing of a merge can part them
            and not state.facts.withdrawn
        )
        photos = select(TrayPhoto).filter_by(visit_id=visit.id).order_by(TrayPhoto.created_at)
        signatures = select(Signature).filter_by(visit_id=visit.id).order_by(Signature.number)
        return cls(
            visit, sorted(own, key=_rank), session.scalars(photos).all(), session.scalars(signatures).all()
        )

    @property
    def tray(self) -> list[TrayPhoto]:
        return [photo for photo in self.photos if photo.removed_at is None]

    def case_of(self, lesion_id: UUID) -> CaseState | None:
        return next((state for state in self.states if state.case.lesion.id == lesion_id), None)

    @cached_property
    def _findings_version(self) -> str:
        patient = self.visit.patient.main
        cases = sorted(list(map(str, _signed_facts(state))) for state in self.states)
        tray = sorted(str(photo.id) for photo in self.tray)
        return _digest([str(patient.id), patient.details.name, str(patient.birth_date), cases, tray])

    @property
    def version(self) -> str:
        return f"{self._findings_version}.{_digest(self.visit.note)[:8]}"

    def was_seen(self, version: str, *, but_for_the_note: bool) -> bool:
        return (
            version.startswith(f"{self._findings_version}.") if but_for_the_note else version == self.version
        )

    @property
    def status(self) -> VisitStatus:
        if not self.signatures:
            return VisitStatus.OPEN
        return VisitStatus.SIGNED if self.signatures[-1].version == self.version else VisitStatus.CHANGED


def is_follow_up(state: CaseState) -> bool:
    return any(not facts.withdrawn for facts in state.evidence.timeline.cases[: state.evidence.position])


def is_planned(state: CaseState) -> bool:
    """Its plan was made on the photo, findings and site that now stand, and nothing calls for another."""
    is_current = state.facts.plan in signatures_on(state.evidence)
    return is_current and state.need not in (Need.CANCER_PLAN, Need.PLAN, Need.ANSWER)


def can_discharge(state: CaseState, case: CaseView) -> bool:
    return (
        case.standing.code is StandingCode.LIKELY_BENIGN
        and not (is_planned(state) or case.feared or _was_recalled(state))
        and all(gap.code == "no_plan" for gap in gaps_in(state, case))
    )


def _was_recalled(state: CaseState) -> bool:
    """Such a lesion is watched for change, which the model does not judge."""
    plans = [facts.plan for facts in state.evidence.timeline.cases[: state.evidence.position] if facts.plan]
    return bool(plans and plans[-1].recall_on)


def gaps_in(state: CaseState, case: CaseView) -> Iterator[Gap]:
    yield from (Gap(case_id=case.id, code="warning", message=each.message) for each in case.warnings)
    if case.lesion.site is None:
        yield Gap(
            case_id=case.id, code="not_placed", message="It has no site, which could change its result."
        )
    elif case.lesion.pin and place_of(case.lesion.pin).site is not case.lesion.site:
        message = f"Its pin does not match its site, which is recorded as {case.lesion.site.label.lower()}."
        yield Gap(case_id=case.id, code="not_placed", message=message)
    if is_planned(state):
        return
    if case.need is Need.RETAKE:
        yield Gap(case_id=case.id, code="retake", message="It needs a new photo.")
    elif state.facts.plan:
        yield Gap(case_id=case.id, code="no_plan", message="It has changed since its plan was made.")
    elif case.need or not (state.evidence.waiting or signatures_on(state.evidence)):
        yield Gap(case_id=case.id, code="no_plan", message="It has no plan.")


def _rank(state: CaseState) -> tuple[int, int, int]:
    """A fear counts however it has been planned for. Equals stay in order, so that rows keep still."""
    code, evidence = state.conclusion.code, state.evidence
    if code is StandingCode.NOT_CLEARED and evidence.timeline.is_feared_at(evidence.position):
        code = StandingCode.SUSPICIOUS
    return _WORST_FIRST.index(code), list(Urgency).index(state.urgency), state.case.lesion.number or 0


def _signed_facts(state: CaseState) -> Iterator[object]:
    """Ids and codes, never wording. Adding to these makes every signed visit read as changed."""
    facts, lesion = state.facts, state.case.lesion
    yield from (state.case.id, lesion.id, lesion.number, lesion.label, lesion.side)
    yield lesion.pin and f"{lesion.pin.view} {lesion.pin.x} {lesion.pin.y}"
    yield from (state.conclusion.code, state.evidence.timeline.site, state.evidence.waiting is not None)
    history = state.case.lesion_history
    yield from (history.duration, *history.symptoms) if history else ()
    results = (specimen.result for specimen in facts.specimens)
    recorded = (*facts.images, *facts.views, facts.plan, facts.verdict, *facts.impressions, *results)
    yield from (each.id for each in recorded if each)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]
