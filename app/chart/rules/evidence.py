"""All that bears on one case: its own facts, its lesion's timeline and its patient's profile."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from app.chart.rules.differences import Difference, profile_differences
from app.chart.rules.facts import model_outcome, model_reasons
from app.chart.rules.profile import Profile
from app.chart.rules.referral import waiting_for_expert
from app.chart.rules.specimens import answered_by
from app.chart.rules.timeline import Timeline, clears
from app.chart.terms import Action, Decision
from app.platform.inference.known_facts import completed, fill_gaps
from ml.schemas.assessment import Outcome, Reason
from ml.schemas.presentation import LesionExam, Presentation
from ml.serving.decision import clinical_reasons
from ml.tables.ages import age_on


class Doubt(Enum):
    """Why no case of a lesion can be called likely benign. The weightiest come first."""

    FEAR = auto()
    BIOPSY = auto()
    REFERRAL = auto()
    VERDICT = auto()
    WATCH = auto()


class Hold(NamedTuple):
    position: int  # of the case that it comes from
    doubt: Doubt


class Evidence:
    def __init__(self, timeline: Timeline, position: int, profile: Profile, *, follows_a_doubt: bool) -> None:
        self.timeline, self.position, self.profile = timeline, position, profile
        self.facts = facts = timeline.cases[position]
        self.day = facts.case.created_at.date()

        # The assessment's outcome and reasons, as they would be with what is known now.
        self.reasons = [*model_reasons(facts.assessment), *self.clinical_reasons(profile)]
        self.reason_codes = {reason.code for reason in self.reasons}
        self.outcome = model_outcome(facts.assessment)
        if self.outcome is Outcome.LIKELY_BENIGN and self.reasons:
            self.outcome = Outcome.UNCERTAIN
        self.assessed_at = timeline.known_since(facts, facts.assessment)
        self.diagnosed = timeline.diagnosed_since(position, self.assessed_at)

        self.fears = [fear for fear in timeline.fears if fear.position == position]
        self.unplanned_fears = [fear for fear in timeline.unplanned_fears if fear.position == position]
        self.unplanned_specimens = [
            each.specimen for each in timeline.unplanned_specimens if each.facts is facts
        ]
        self.plan = timeline.plan_for(position)
        self.recall_on = timeline.recall_of(position)
        self.biopsy = timeline.awaited.get(position)

        self.waiting = waiting_for_expert(
            timeline, facts, self.reason_codes, profile.details, follows_a_doubt=follows_a_doubt
        )
        verdict = facts.verdict
        # A verdict is open until a plan or histology follows it.
        self.open_verdict = (
            None if verdict and timeline.acted_on_since(position, verdict.created_at) else verdict
        )
        advised = self.open_verdict and self.open_verdict.decision
        self.photo_wanted = advised is Decision.NEW_PHOTO and not self.waiting

    @property
    def awaits_specimen(self) -> bool:
        """A new specimen in this case would end a wait for one."""
        return (
            answered_by(self.position, self.timeline.awaited, is_first=not self.facts.specimens) is not None
        )

    def clinical_reasons(self, profile: Profile) -> list[Reason]:
        record = Presentation(patient=profile.on(self.day, self.facts.taken_on))
        known = completed(self.facts.stated, record)
        patient = known.patient.model_copy(update=profile.cautions_on(self.day, self.facts.taken_on))
        known = known.model_copy(update={"patient": patient, "lesion": LesionExam(site=self.timeline.site)})
        suspicious = self.facts.assessment.outcome is Outcome.SUSPICIOUS
        return list(clinical_reasons(known, concern_is_met=suspicious))

    def differences(self, profile: Profile) -> list[Difference]:
        """Where the case's own age and sex contradict the rest of the chart."""
        own = self.facts.statement
        if own is None:
            return []
        rest = Profile((each for each in profile.statements if each != own), profile.details)
        entered = fill_gaps(own.patient, age=own.birth_date and age_on(self.day, own.birth_date))
        stated = own.patient if profile.details.birth_date else entered  # which may be a correction
        return list(profile_differences(stated, rest, self.day, self.facts.taken_on))

    def holds(self) -> Iterator[Hold]:
        doubts = {
            Doubt.FEAR: self.unplanned_fears or self.unplanned_specimens,
            Doubt.BIOPSY: self.biopsy,
            Doubt.REFERRAL: self.waiting and not self.waiting.second_read,
            Doubt.VERDICT: self.open_verdict and not clears(self.open_verdict),
            Doubt.WATCH: self._is_watched(),
        }
        return (Hold(self.position, doubt) for doubt, applies in doubts.items() if applies)

    def _is_watched(self) -> bool:
        """A feared or uncertain lesion is under recall or referred onward."""
        plan = self.facts.plan
        if (
            plan is None
            or plan is not self.plan
            or not (plan.recall_on or plan.action is Action.REFER_ONWARD)
        ):
            return False
        uncertain = self.outcome is Outcome.UNCERTAIN and not self.diagnosed
        return uncertain or self.timeline.is_feared_at(self.position, plan)
