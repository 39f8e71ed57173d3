"""Reading lesions whole, which is what the rules need. Nothing here asks who is calling."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session, selectinload

from app.chart.models import Case, Lesion, Statement
from app.chart.models.review import QueueSetting
from app.chart.queue_rules import QueueRules
from app.chart.rules.profile import NO_DETAILS
from app.chart.rules.state import CaseState, derive

FACTS = (
    *(Case.images, Case.assessments, Case.review_requests, Case.referrals),
    *(Case.plans, Case.impressions, Case.histology_results, Case.acknowledgements),
)
_CASES = (
    select(Case)
    .where(Case.lesion_id.in_(bindparam("lesion_ids")))
    .options(*map(selectinload, FACTS))
    .execution_options(populate_existing=True)  # a row read before its lock may have changed
)
# A patient's cases say much the same, so this gives few rows however many lesions there are.
_STATEMENTS = (
    select(Lesion.patient_id, Case.statement)
    .distinct()
    .join_from(Lesion, Case)
    .where(Lesion.patient_id.in_(bindparam("patient_ids")), Lesion.id.not_in(bindparam("lesion_ids")))
)
_QUEUE_RULES = select(QueueSetting.rules).order_by(QueueSetting.created_at.desc()).limit(1)


def chart_id(lesion: Lesion) -> UUID:
    """A chart is a patient's, or a lesion's if that has no patient."""
    return lesion.patient.id if lesion.patient else lesion.id


@dataclass
class Charts:
    """Some lesions of some patients."""

    cases: dict[UUID, Case]
    elsewhere: dict[UUID, list[Statement]]  # by patient: what the cases of their other lesions say

    def derive(self) -> dict[UUID, CaseState]:
        by_chart: dict[UUID, list[Case]] = defaultdict(list)
        for case in self.cases.values():
            by_chart[chart_id(case.lesion)].append(case)
        states: dict[UUID, CaseState] = {}
        for key, cases in by_chart.items():
            patient = cases[0].lesion.patient
            states |= derive(cases, self.elsewhere.get(key, ()), patient.details if patient else NO_DETAILS)
        return states


def load_charts(session: Session, lesion_ids: Collection[UUID], patient_ids: Iterable[UUID] = ()) -> Charts:
    """`patient_ids` adds patients who have none of these lesions."""
    cases = load_cases(session, lesion_ids)
    patients = {*patient_ids, *(case.lesion.patient_id for case in cases.values() if case.lesion.patient_id)}
    return Charts(cases, load_statements(session, patients, but=lesion_ids))


def load_cases(session: Session, lesion_ids: Collection[UUID]) -> dict[UUID, Case]:
    cases = session.scalars(_CASES, {"lesion_ids": list(lesion_ids)}) if lesion_ids else ()
    return {case.id: case for case in cases}


def load_statements(
    session: Session, patient_ids: Collection[UUID], *, but: Collection[UUID] = ()
) -> dict[UUID, list[Statement]]:
    statements: dict[UUID, list[Statement]] = {patient_id: [] for patient_id in patient_ids}
    sought = {"patient_ids": list(patient_ids), "lesion_ids": list(but)}
    for patient_id, statement in session.connection().execute(_STATEMENTS, sought) if patient_ids else ():
        if patient_id and statement:
            statements[patient_id].append(statement)
    return statements


def load_queue_rules(session: Session) -> QueueRules:
    return session.connection().scalar(_QUEUE_RULES) or QueueRules()
