"""A case as a DiagnosticReport, and its probabilities as a RiskAssessment."""

from collections.abc import Iterator

from app.chart.schemas.cases import CaseView
from app.fhir.diagnoses import diagnosis_concept, histology_concept
from app.fhir.elements import Json, address_of, concept, percent, person, reference, resource
from app.fhir.observations import entered_observations, observations
from app.fhir.referrals import referrals_of
from app.fhir.subjects import assessed_media, device_of, identifiers_of, meta_of, subject_of
from app.fhir.terminology import CASE_STATUS, DECISION, LOINC, OUTCOME, PLAN, RESULT, STANDING

PDF = "application/pdf"
CONSULT_NOTE = concept(LOINC, "34758-3", "Dermatology Consult note")
DISCLAIMER = "Decision support, not a cleared medical device."


def reports(case: CaseView) -> list[Json]:
    return [
        resource(
            "DiagnosticReport",
            case.id,
            meta=meta_of(case, machine_made=True),
            identifier=identifiers_of(case),
            basedOn=[reference("ServiceRequest", referral.id) for referral in referrals_of(case)],
            status=case.signoff,
            code=CONSULT_NOTE,
            subject=subject_of(case),
            effectiveDateTime=case.created_at,
            issued=case.updated_at,
            resultsInterpreter=[person(signer) for signer in case.signers],
            result=[
                {"reference": address_of(observation), "display": observation["code"]["text"]}
                for observation in observations(case)
            ],
            media=[
                {
                    "comment": "The image assessed." if image.id == case.image_id else None,
                    "link": reference("Media", image.id),
                }
                for image in case.images
            ],
            conclusion=_conclusion(case),
            conclusionCode=list(_conclusion_codes(case)),
            presentedForm=[{"contentType": PDF, "url": f"Binary/{case.id}", "title": "Skin lesion report"}],
        )
    ]


def _conclusion(case: CaseView) -> str:
    standing = case.standing
    sentences = [f"{standing.title}.", standing.summary, standing.advice]
    sentences += [reason.message for reason in standing.reasons]
    if case.histology and case.histology.diagnosis and not standing.diagnosis:
        sentences.append(f"Histology: {case.histology.diagnosis.label.lower()}.")
    return " ".join([*sentences, DISCLAIMER])


def _conclusion_codes(case: CaseView) -> Iterator[Json]:
    """The best evidence first."""
    if diagnosis := case.standing.diagnosis or (case.histology and case.histology.diagnosis):
        yield histology_concept(diagnosis, case)
    verdict = case.referral and case.referral.verdict
    if verdict and verdict.assessment_id == case.assessment_id and verdict.id not in case.overruled_ids:
        yield DECISION.concept(verdict.decision)
    if case.plan and case.plan.assessment_id == case.assessment_id and case.plan.id not in case.overruled_ids:
        yield PLAN.concept(case.plan.action)
    yield OUTCOME.concept(case.exported_outcome)
    yield CASE_STATUS.concept(case.status)
    yield STANDING.concept(case.standing.code)


def risk_assessments(case: CaseView) -> list[Json]:
    """None when the image gave no result."""
    scores, cancer_risk = case.assessment.image, case.assessment.cancer_risk
    if scores is None or cancer_risk is None:
        return []
    differential = sorted(scores.probabilities.items(), key=lambda entry: -entry[1])
    risks = [(RESULT.concept("cancer_risk"), cancer_risk)]
    risks += [(diagnosis_concept(diagnosis, case.lesion.site), risk) for diagnosis, risk in differential]
    basis = [{"reference": address_of(observation)} for observation in entered_observations(case)]
    return [
        resource(
            "RiskAssessment",
            case.id,
            meta=meta_of(case, machine_made=True),
            identifier=identifiers_of(case),
            status=case.signoff,
            code=RESULT.concept("assessment"),
            subject=subject_of(case),
            occurrenceDateTime=case.created_at,
            performer=device_of(case),
            reasonReference=[reference("DiagnosticReport", case.id)],
            basis=[assessed_media(case), *basis],
            prediction=[{"outcome": code, "probabilityDecimal": percent(risk)} for code, risk in risks],
            note=[
                {"text": _conclusion(case) if case.standing.sets_model_aside else ""},
                {"text": "Probabilities are percentages, from 0 to 100. They are not a diagnosis."},
            ],
        )
    ]
