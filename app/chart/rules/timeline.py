"""One lesion's cases side by side: who feared cancer, and what has been done about it since.

A plan, verdict or specimen speaks for its own case and the lesion's earlier ones, never for a later one.
"""

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from typing import NamedTuple

from app.chart.models import CaseAssessment, Impression, Plan, Verdict
from app.chart.rules.facts import CaseFacts, Specimen, adds_worry, model_outcome
from app.chart.rules.specimens import follow_specimens, gravest, needs_plan
from app.chart.terms import BENIGN, MALIGNANT, Action, Decision
from ml.schemas.assessment import Outcome
from ml.serving.decision import SITES_OUTSIDE_EVIDENCE
from ml.vocabulary import CANCERS, Margins, Pathology, Site


class Fear(NamedTuple):
    position: int  # of its case
    raised_at: datetime
    source: CaseAssessment | Verdict | Impression

    @property
    def suspects_cancer(self) -> bool:
        """As against only doubting that the lesion is benign."""
        source = self.source
        if isinstance(source, CaseAssessment) or source.diagnosis in MALIGNANT:
            return True
        return isinstance(source, Verdict) and source.decision.takes_specimen


def fears_cancer(verdict: Verdict) -> bool:
    """Benign lesions are treated too, so treatment fears cancer unless the expert names a benign one."""
    decision, diagnosis = verdict.decision, verdict.diagnosis
    if decision.takes_specimen or decision is Decision.SEE_IN_PERSON or diagnosis in MALIGNANT:
        return True
    return decision is Decision.TREAT and diagnosis is None


def clears(verdict: Verdict) -> bool:
    return verdict.decision is Decision.DISCHARGE and not fears_cancer(verdict)


def site_of(cases: Sequence[CaseFacts]) -> Site | None:
    """The last that was entered. Where cases contradict each other, one that calls for an expert wins."""
    sites = [site for facts in cases if not facts.withdrawn and (site := facts.stated.lesion.site)]
    return next(reversed([site for site in sites if site in SITES_OUTSIDE_EVIDENCE] or sites), None)


class Timeline:
    def __init__(self, cases: Sequence[CaseFacts]) -> None:
        self.cases = sorted(cases, key=lambda facts: (facts.case.created_at, facts.case.id))
        self.received, self.awaited = follow_specimens(self.cases)
        self.specimen = gravest(each.specimen for each in self.received)
        self.cancer = self.specimen.diagnosis if self.specimen and self.specimen.diagnosis.is_cancer else None
        self._plans = [(at, facts.plan) for at, facts in enumerate(self.cases) if facts.plan]
        self._verdicts = [
            (at, answer.verdict) for at, facts in enumerate(self.cases) for answer in facts.answers
        ]
        self.plan = self.plan_for(0)
        self.unplanned_specimens = [each for each in self.received if needs_plan(each.specimen, self.plan)]
        # Histology replaces a fear, with a cancer or with the knowledge that there was none.
        raised = (fear for position in range(len(self.cases)) for fear in self._fears_in(position))
        self.fears = [fear for fear in raised if not self.diagnosed_since(fear.position, fear.raised_at)]
        self.unplanned_fears = [
            fear for fear in self.fears if not self.planned_since(fear.position, fear.raised_at)
        ]
        self.site = site_of(self.cases)

    def plan_for(self, position: int) -> Plan | None:
        plans = (plan for at, plan in self._plans if at >= position)
        return max(plans, key=lambda plan: plan.created_at, default=None)

    def planned_since(self, position: int, moment: datetime) -> bool:
        return any(at >= position and plan.created_at > moment for at, plan in self._plans)

    def diagnosed_since(self, position: int, moment: datetime) -> Specimen | None:
        return gravest(
            specimen
            for specimen, _, speaks_until in self.received
            if speaks_until >= position
            and specimen.received_at > moment
            and specimen.diagnosis is not Pathology.NO_RESIDUAL
        )

    def acted_on_since(self, position: int, moment: datetime) -> bool:
        return self.planned_since(position, moment) or self.diagnosed_since(position, moment) is not None

    def cleared_by_expert_since(self, position: int, moment: datetime) -> bool:
        return any(
            at >= position and each.created_at > moment and clears(each) for at, each in self._verdicts
        )

    def known_since(self, facts: CaseFacts, assessment: CaseAssessment) -> datetime:
        """Since when the photo has been known to be this worrying. Correcting a size raises nothing anew."""
        since = until = assessment.created_at
        for earlier in reversed(facts.assessed):
            if earlier.image_id != assessment.image_id or earlier.number >= assessment.number:
                continue
            if not adds_worry(assessment, earlier):
                since = earlier.created_at
            elif any(earlier.created_at < act < until for act in self._acts()):
                break
            until = earlier.created_at
        return since

    def recall_of(self, position: int) -> date | None:
        """The plan's or the expert's, if earlier. A follow-up in the second half of its interval ends it."""
        kept = (
            day for set_at, day in self._recalls_in(position) if not self._attended(position, set_at, day)
        )
        return min(kept, default=None)

    def _attended(self, position: int, set_at: datetime, day: date) -> bool:
        halfway = set_at.date() + (day - set_at.date()) / 2
        return any(
            (later.taken_on or later.case.created_at.date()) >= halfway
            for later in self.cases[position + 1 :]
            if later.case.created_at > set_at and not later.withdrawn
        )

    def _recalls_in(self, position: int) -> Iterator[tuple[datetime, date]]:
        """When each was set, and for which day. A newer plan replaces it."""
        facts = self.cases[position]
        # A plan's recall outlasts the withdrawal of its photo, since the patient has been told to come.
        plan = next((plan for plan in (*facts.case.plans[-1:], facts.plan) if plan and plan.recall_on), None)
        if plan and plan.recall_on and not self.planned_since(position + 1, plan.created_at):
            yield plan.created_at, plan.recall_on
        verdict = facts.verdict
        monitors = verdict and verdict.decision is Decision.MONITOR
        if verdict and monitors and verdict.due_on and not self.acted_on_since(position, verdict.created_at):
            yield verdict.created_at, verdict.due_on

    def is_feared_at(self, position: int, plan: Plan | None = None) -> bool:
        """Whether this plan, or one made now, meets a fear that no expert or histology has lifted."""
        worries = [(fear.position, fear.raised_at) for fear in self.fears]
        worries += [
            (self.cases.index(facts), specimen.received_at)
            for specimen, facts, _ in self.received
            if specimen.diagnosis.is_cancer and not self._is_excised(specimen)
        ]
        return any(
            (plan is None or raised_at < plan.created_at)
            and not self.cleared_by_expert_since(at, raised_at)
            and not self._ended_between(at, position, raised_at)
            for at, raised_at in worries
        )

    def _is_excised(self, cancer: Specimen) -> bool:
        last = self.received[-1].specimen
        leaves_nothing = last.diagnosis in (*BENIGN, Pathology.NO_RESIDUAL) and last is not cancer
        return leaves_nothing or last.result.margins is Margins.CLEAR

    def _ended_between(self, start: int, stop: int, raised_at: datetime) -> bool:
        """An earlier case's treatment or discharge has dealt with it."""
        return any(
            start <= at < stop
            and plan.created_at > raised_at
            and plan.action in (Action.TREAT, Action.DISCHARGE)
            for at, plan in self._plans
        )

    def _acts(self) -> Iterator[datetime]:
        yield from (plan.created_at for _, plan in self._plans)
        yield from (verdict.created_at for _, verdict in self._verdicts)

    def _fears_in(self, position: int) -> Iterator[Fear]:
        facts = self.cases[position]
        for assessment in facts.assessments:
            if assessment.outcome is Outcome.SUSPICIOUS:
                yield Fear(position, self.known_since(facts, assessment), assessment)
        for _, verdict in facts.answers:
            if fears_cancer(verdict):
                yield Fear(position, verdict.created_at, verdict)
        benign = {each.id for each in facts.assessed if model_outcome(each) is Outcome.LIKELY_BENIGN}
        for impression in facts.impressions:
            if impression.diagnosis in CANCERS or (
                impression.disagrees and impression.assessment_id in benign
            ):
                yield Fear(position, impression.created_at, impression)
