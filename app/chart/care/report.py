"""A case in words, for the chart note, the printed page and the PDF."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID
from zoneinfo import ZoneInfo

from app.access.accounts.actor import Actor
from app.chart.details import History
from app.chart.formatting import (
    day,
    histology_details,
    joined,
    lesion_name,
    local_time,
    millimetres,
    patient_name,
    probability,
    threshold,
)
from app.chart.reading import read_case
from app.chart.risk_scale import explain_risk
from app.chart.schemas.cases import CasePatient, CaseView
from app.chart.schemas.patients import PatientBanner
from app.chart.terms import Signoff
from app.platform.clinic import Clinic
from ml.schemas.assessment import Outcome
from ml.schemas.presentation import Concern
from ml.vocabulary import FINDINGS

TITLE = "Skin lesion report"
DISCLAIMER = (
    "Lesionwise is decision support, not a cleared medical device. "
    "It does not replace examination or histology."
)
_LIKELIEST = 3
Line = tuple[str, str]


@dataclass(frozen=True)
class Report:
    case: CaseView
    zone: ZoneInfo

    @property
    def subject(self) -> list[Line]:
        """Who and what it is about."""
        case, lesion = self.case, self.case.lesion
        place = (lesion.site and lesion.site.label, lesion.side) if lesion.label else ()
        return _filled(
            *patient_lines(case.patient),
            (
                "Lesion",
                joined(
                    lesion_name(lesion).removeprefix("Lesion").strip(), *place, millimetres(lesion.size_mm)
                ),
            ),
            ("Order", case.order_number or ""),
            ("Assessed", self._time(case.assessed_at)),
            ("Entered by", case.created_by.name),
            ("Report", case.signoff.label + ", not signed" * (case.signoff is Signoff.PRELIMINARY)),
            *(("Warning", warning.message) for warning in case.warnings),
        )

    @property
    def body(self) -> list[Line]:
        """What people decided comes before what the model estimated."""
        return _filled(*self._decisions(), *self._examination(), *self._model())

    @property
    def brief(self) -> list[Line]:
        """For a letter about several lesions."""
        case = self.case
        return _filled(
            *(("Warning", warning.message) for warning in case.warnings),
            ("Size", millimetres(case.lesion.size_mm)),
            *self._decisions(),
            *self._examination(),
            ("Reasons", " ".join(reason.message for reason in case.standing.reasons)),
        )

    @property
    def source(self) -> str:
        return f"Case {self.case.id}. Model {self.case.assessment.model_version}."

    @property
    def note(self) -> str:
        """Plain text, which any chart accepts."""
        standing = self.case.standing
        repeats = standing.summary.startswith(standing.title)
        headline = standing.summary if repeats else f"{standing.title}. {standing.summary}"
        conclusion = [
            ("Conclusion", headline),
            ("What to do", standing.advice),
        ]
        blocks = ("\n".join(map(": ".join, lines)) for lines in (self.subject, conclusion, self.body))
        return "\n\n".join([TITLE, *blocks, f"{self.source} {DISCLAIMER}"])

    def _decisions(self) -> Iterator[Line]:
        case = self.case
        for result in case.specimens:
            reported = result.reported_on and f"reported {day(result.reported_on)}"
            found = joined(result.diagnosis and result.diagnosis.label, histology_details(result), reported)
            worded = f"The laboratory wrote: {result.wording}" if result.wording else ""
            yield "Histology", " ".join(filter(None, (f"{found}.", worded, result.note)))
        if case.biopsy_planned_at:
            yield "Histology", "A result is outstanding."
        if plan := case.plan:
            by = self._by(plan.author.name, plan.created_at)
            yield "Plan", f"{plan.action.label} {by}{self._overruled(plan.id)}. {plan.note}"
        if case.recall_on:
            yield "Recall", day(case.recall_on)
        if case.referral and case.referral.answered_at is None:
            yield "Expert", f"An answer is due by {self._time(case.referral.due_at)}."
        if verdict := case.verdict:
            said = joined(verdict.advice, verdict.impression)
            earlier = ", before the latest photo or findings" * (verdict.assessment_id != case.assessment_id)
            by = self._by(verdict.reviewer.name, verdict.created_at)
            yield "Expert", f"{said} {by}{self._overruled(verdict.id) or earlier}. {verdict.note}"
        for own in {impression.author.id: impression for impression in case.impressions}.values():
            said = joined(own.diagnosis and own.diagnosis.label, own.disagrees and "disagrees with the model")
            yield "Impression", f"{said} {self._by(own.author.name, own.created_at)}. {own.note}"

    def _examination(self) -> Iterator[Line]:
        case = self.case
        concerns = (
            field.title for name, field in Concern.model_fields.items() if getattr(case.concern, name)
        )
        lesion, taken_on = (
            case.lesion,
            next((each.taken_on for each in case.images if each.id == case.image_id), None),
        )
        yield "Photo taken", day(taken_on) if taken_on else ""
        yield "Duration", lesion.duration.label if lesion.duration else ""
        yield "Symptoms", "; ".join(symptom.label for symptom in lesion.symptoms)
        yield "Concern", "; ".join(map(str, concerns))
        entered: dict[str, bool | None] = {str(name): present for name, present in case.findings.items()}
        for name, state in (("Findings present", True), ("Findings absent", False)):
            yield name, "; ".join(finding.label for finding in FINDINGS if entered.get(finding.name) is state)

    def _model(self) -> Iterator[Line]:
        result = self.case.assessment
        set_aside = self.case.standing.sets_model_aside
        said = result.summary if result.outcome is Outcome.SUSPICIOUS else result.outcome.label
        yield (
            "Model's result",
            f"{result.outcome.label} (set aside: see the conclusion)" if set_aside else said,
        )
        if (image := result.image) and result.cancer_risk is not None and not set_aside:
            ranked = sorted(image.probabilities.items(), key=lambda each: -each[1])[:_LIKELIEST]
            limits = self.case.thresholds
            yield (
                "Cancer risk",
                f"{probability(result.cancer_risk)} (low: under "
                f"{threshold(limits.benign_cancer_risk)}; high: from "
                f"{threshold(limits.suspicious_cancer_risk)}). {explain_risk(result, limits)}",
            )
            yield "Differential", "; ".join(f"{each.label} {probability(chance)}" for each, chance in ranked)
            listed = "; ".join(each.label for each in image.cannot_rule_out)
            yield "Cannot rule out", f"{listed}. Diagnoses outside this list remain possible."
        yield "Reasons", " ".join(reason.message for reason in self.case.standing.reasons)

    def _overruled(self, fact_id: UUID) -> str:
        return ", since overruled" * (fact_id in self.case.overruled_ids)

    def _by(self, name: str, moment: datetime) -> str:
        return f"({name}, {self._time(moment)})"

    def _time(self, moment: datetime) -> str:
        return local_time(moment, self.zone)


def read_report(clinic: Clinic, actor: Actor, *, case_id: UUID, zone: ZoneInfo) -> Report:
    return Report(read_case(clinic, actor, case_id=case_id, action="case.report_made"), zone)


def patient_lines(patient: CasePatient | PatientBanner) -> list[Line]:
    age = None if patient.age is None else f"{patient.age} years"
    skin = patient.fitzpatrick and f"skin type {patient.fitzpatrick}"
    history = (field.title for name, field in History.model_fields.items() if getattr(patient, name))
    return _filled(
        ("Patient", joined(patient_name(patient), age, patient.sex, skin)),
        ("History", "; ".join(map(str, history))),
    )


def _filled(*lines: Line) -> list[Line]:
    return [(name, text.strip()) for name, text in lines if text]
