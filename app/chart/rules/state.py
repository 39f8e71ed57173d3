"""`derive` gives the state of every case of one patient. Pages, lists, the APIs and events all show that."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from uuid import UUID

from app.chart.details import PatientDetails
from app.chart.models import Case, Plan, Statement
from app.chart.rules import progress
from app.chart.rules.conclusion import Conclusion, conclude
from app.chart.rules.evidence import Evidence, Hold
from app.chart.rules.facts import CaseFacts
from app.chart.rules.profile import NO_DETAILS, Profile
from app.chart.rules.referral import urgency_signals
from app.chart.rules.timeline import Timeline
from app.chart.terms import CaseStatus, Need, Signoff, Urgency


@dataclass(frozen=True)
class CaseState:
    evidence: Evidence
    holds: list[Hold]  # from every case of the lesion
    conclusion: Conclusion
    status: CaseStatus
    need: Need | None
    urgency: Urgency
    signoff: Signoff
    feared_discharge: Plan | None

    @property
    def facts(self) -> CaseFacts:
        return self.evidence.facts

    @property
    def case(self) -> Case:
        return self.facts.case


def derive(
    cases: Iterable[Case], elsewhere: Iterable[Statement] = (), details: PatientDetails = NO_DETAILS
) -> dict[UUID, CaseState]:
    """`cases` are whole lesions of one patient, or one lesion that has none.

    A lesion bears on the others only through what its cases say of the patient, so `elsewhere` can stand in
    for the lesions that are left out.
    """
    lesions: dict[UUID, list[CaseFacts]] = defaultdict(list)
    for case in cases:
        lesions[case.lesion.id].append(CaseFacts(case))
    statements = (facts.statement for visits in lesions.values() for facts in visits)
    profile = Profile([*elsewhere, *filter(None, statements)], details)
    states = (state for visits in lesions.values() for state in _derive_lesion(Timeline(visits), profile))
    return {state.case.id: state for state in states}


def _derive_lesion(timeline: Timeline, profile: Profile) -> Iterator[CaseState]:
    cases, holds = list[Evidence](), list[Hold]()
    for position in range(len(timeline.cases)):
        cases.append(Evidence(timeline, position, profile, follows_a_doubt=bool(holds)))
        holds += cases[-1].holds()
    for case, need in zip(cases, progress.needs_of(cases, holds), strict=True):
        signals = urgency_signals(
            timeline, case.facts, case.reason_codes, profile.details, waiting=case.waiting is not None
        )
        yield CaseState(
            evidence=case,
            holds=holds,
            conclusion=conclude(case, holds),
            status=progress.status_of(case, need),
            need=need,
            urgency=min((urgency for _, urgency in signals), key=list(Urgency).index),
            signoff=progress.signoff_of(case),
            feared_discharge=progress.feared_discharge(case),
        )
