"""A case's Observations: what was entered, what the model made of it, and what people concluded."""

from collections.abc import Iterator
from typing import Any
from uuid import UUID

from app.chart.schemas.cases import CaseView
from app.fhir.elements import HL7_SYSTEMS, Json, concept, percent, person, quantity, reference, resource
from app.fhir.subjects import device_of, meta_of, site_of, subject_of
from app.fhir.terminology import (
    CONCERN,
    DECISION,
    DIAGNOSIS,
    FACT,
    FACT_VALUES,
    FINDING,
    LOINC,
    LOINC_AGE,
    OUTCOME,
    PLAN,
    RESULT,
    CodeSystem,
)
from ml.schemas.assessment import Assessment

_NOT_ASSESSED = concept(f"{HL7_SYSTEMS}/data-absent-reason", "not-performed", "Not Performed")


def observation_id(case_id: UUID, code: str) -> str:
    return f"{case_id}.{code.replace('_', '-')}"


def observations(case: CaseView) -> list[Json]:
    return [*_conclusions(case), _assessment(case), *entered_observations(case)]


def entered_observations(case: CaseView) -> Iterator[Json]:
    for finding, present in case.findings.items():
        why_not = _NOT_ASSESSED if present is None else None
        yield _observation(
            case, FINDING, finding, valueBoolean=present, dataAbsentReason=why_not, bodySite=site_of(case)
        )
    for name, holds in case.concern:
        if holds:
            yield _observation(case, CONCERN, name, valueBoolean=True)
    facts = {**dict(case.patient), **dict(case.lesion)}
    for name in FACT.displays:
        if facts[name] is not None:
            yield _observation(case, FACT, name, **_fact(name, facts[name]))


def _fact(name: str, value: Any) -> Json:
    match name:
        case "age":
            code = FACT.concept(name)
            code["coding"].append({"system": LOINC, "code": LOINC_AGE})
            return {"code": code, "valueQuantity": quantity(value, "years", "a")}
        case "size_mm":
            return {"valueQuantity": quantity(value, "mm", "mm")}
        case "fitzpatrick":
            return {"valueInteger": value}
    return {"valueCodeableConcept": FACT_VALUES[name].concept(value)}


def _assessment(case: CaseView) -> Json:
    result, outcome = case.assessment, case.exported_outcome
    words = result if outcome == result.outcome else case.standing
    return _observation(
        case,
        RESULT,
        "assessment",
        meta=meta_of(case, machine_made=True),
        valueCodeableConcept=OUTCOME.concept(outcome),
        note=[{"text": f"{words.summary} {words.advice}"}],
        bodySite=site_of(case),
        device=device_of(case),
        derivedFrom=[reference("Media", case.image_id)],
        component=[{"code": RESULT.concept(code), **value} for code, value in _components(result)],
    )


def _components(result: Assessment) -> Iterator[tuple[str, Json]]:
    yield "refer_to_expert", {"valueBoolean": result.refer_to_expert}
    for reason in result.reasons:
        yield "reason", {"valueString": reason.message}
    if scores := result.image:
        yield "cancer_risk", {"valueQuantity": quantity(percent(scores.cancer_risk), "%", "%")}
        yield "entropy", {"valueQuantity": quantity(round(scores.entropy, 4), "nats", "1")}
        for diagnosis in scores.cannot_rule_out:
            yield "cannot_rule_out", {"valueCodeableConcept": DIAGNOSIS.concept(diagnosis)}
    for source, score in result.bcc.model_dump(exclude={"effects"}, exclude_none=True).items():
        yield f"bcc_{source}", {"valueQuantity": quantity(percent(score), "%", "%")}


def _conclusions(case: CaseView) -> Iterator[Json]:
    if (histology := case.histology) and histology.diagnosis:
        yield _observation(
            case,
            RESULT,
            "histology",
            status="final" if histology.number == 1 else "amended",
            issued=histology.created_at,
            valueCodeableConcept=DIAGNOSIS.concept(histology.diagnosis),
            note=[{"text": histology.note}],
        )
    if case.referral and (verdict := case.referral.verdict):
        impression = verdict.diagnosis and {
            "code": RESULT.concept("impression"),
            "valueCodeableConcept": DIAGNOSIS.concept(verdict.diagnosis),
        }
        yield _observation(
            case,
            RESULT,
            "verdict",
            issued=verdict.created_at,
            performer=[person(verdict.reviewer)],
            valueCodeableConcept=DECISION.concept(verdict.decision),
            note=[{"text": _outdated(case, verdict.assessment_id)}, {"text": verdict.note}],
            component=[impression],
        )
    if plan := case.plan:
        yield _observation(
            case,
            RESULT,
            "plan",
            issued=plan.created_at,
            performer=[person(plan.author)],
            valueCodeableConcept=PLAN.concept(plan.action),
            note=[{"text": _outdated(case, plan.assessment_id)}, {"text": plan.note}],
            component=[
                plan.recall_on and {"code": RESULT.concept("recall"), "valueDateTime": str(plan.recall_on)}
            ],
        )


def _outdated(case: CaseView, assessment_id: UUID) -> str:
    return "" if assessment_id == case.assessment_id else "This was given before the latest assessment."


def _observation(case: CaseView, system: CodeSystem, code: str, /, **elements: Any) -> Json:
    common = {
        "meta": meta_of(case),
        "status": case.signoff,
        "code": system.concept(code),
        "subject": subject_of(case),
        "effectiveDateTime": case.created_at,
        "issued": case.assessed_at,
    }
    return resource("Observation", observation_id(case.id, code), **common | elements)
