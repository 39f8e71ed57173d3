"""A case's Observations: what was entered, what the model made of it, and what people concluded."""

from collections.abc import Iterator
from typing import Any
from uuid import UUID

from app.chart.formatting import histology_details
from app.chart.schemas.care import PlanView
from app.chart.schemas.cases import CaseView
from app.chart.schemas.results import ResultView
from app.chart.schemas.review import VerdictView
from app.fhir.diagnoses import diagnosis_concept, histology_concept
from app.fhir.elements import HL7_SYSTEMS, Json, concept, percent, person, quantity, resource
from app.fhir.subjects import assessed_media, device_of, meta_of, site_of, subject_of
from app.fhir.terminology import (
    CONCERN,
    DECISION,
    FACT,
    FACT_VALUES,
    FINDING,
    HISTORY,
    LOINC,
    LOINC_AGE,
    OUTCOME,
    PLAN,
    RESULT,
    CodeSystem,
)
from ml.vocabulary import Site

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
    for name in HISTORY.displays:
        if facts[name] is not None:
            yield _observation(case, HISTORY, name, valueBoolean=facts[name])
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
        derivedFrom=[assessed_media(case)],
        component=[
            {"code": RESULT.concept(code), **value} for code, value in _components(result, case.lesion.site)
        ],
    )


def _components(result: ResultView, site: Site | None) -> Iterator[tuple[str, Json]]:
    yield "refer_to_expert", {"valueBoolean": result.refer_to_expert}
    for reason in result.reasons:
        yield "reason", {"valueString": reason.message}
    if result.cancer_risk is not None:
        yield "cancer_risk", {"valueQuantity": quantity(percent(result.cancer_risk), "%", "%")}
    if scores := result.image:
        yield "entropy", {"valueQuantity": quantity(round(scores.entropy, 4), "nats", "1")}
        for diagnosis in scores.cannot_rule_out:
            yield "cannot_rule_out", {"valueCodeableConcept": diagnosis_concept(diagnosis, site)}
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
            valueCodeableConcept=histology_concept(histology.diagnosis, case),
            note=[{"text": text} for text in _histology_notes(case)],
        )
    if case.referral and (verdict := case.referral.verdict):
        impression = verdict.diagnosis and {
            "code": RESULT.concept("impression"),
            "valueCodeableConcept": diagnosis_concept(verdict.diagnosis, case.lesion.site)
            | {"text": verdict.impression},
        }
        yield _observation(
            case,
            RESULT,
            "verdict",
            issued=verdict.created_at,
            performer=[person(verdict.reviewer)],
            valueCodeableConcept=DECISION.concept(verdict.decision),
            note=[{"text": _outdated(case, verdict)}, {"text": verdict.advice}, {"text": verdict.note}],
            component=[
                impression,
                verdict.due_on and {"code": RESULT.concept("due"), "valueDateTime": str(verdict.due_on)},
            ],
        )
    if plan := case.plan:
        yield _observation(
            case,
            RESULT,
            "plan",
            issued=plan.created_at,
            performer=[person(plan.author)],
            valueCodeableConcept=PLAN.concept(plan.action),
            note=[{"text": _outdated(case, plan)}, {"text": plan.note}],
            component=[
                plan.recall_on and {"code": RESULT.concept("recall"), "valueDateTime": str(plan.recall_on)}
            ],
        )


def _histology_notes(case: CaseView) -> Iterator[str]:
    for result in case.specimens:
        named = len(case.specimens) > 1 and result.diagnosis
        yield f"Specimen {result.specimen}: {named.label}" if named else ""
        yield from (histology_details(result), result.wording, result.note)


def _outdated(case: CaseView, decision: VerdictView | PlanView) -> str:
    if decision.id in case.overruled_ids:
        return "This has been overruled by histology, or its photo was withdrawn."
    return (
        "" if decision.assessment_id == case.assessment_id else "This was given before the latest assessment."
    )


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
