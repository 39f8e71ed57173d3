"""A referral as a ServiceRequest, and the work of answering it as a Task."""

from app.chart.schemas.cases import CaseView
from app.chart.schemas.review import ReferralView
from app.chart.terms import Urgency
from app.fhir.elements import HL7_SYSTEMS, Json, concept, person, reference, resource
from app.fhir.observations import observation_id
from app.fhir.subjects import identifiers_of, meta_of, site_of, subject_of
from app.fhir.terminology import DECISION, ORDER_NUMBER, RESULT

_PLACER = concept(f"{HL7_SYSTEMS}/v2-0203", "PLAC", "Placer Identifier")
# FHIR ranks `asap` above `urgent`.
_PRIORITIES = {Urgency.URGENT: "asap", Urgency.SOON: "urgent", Urgency.ROUTINE: "routine"}
URGENCIES = {"stat": Urgency.URGENT, **{priority: urgency for urgency, priority in _PRIORITIES.items()}}


def referrals_of(case: CaseView) -> list[ReferralView]:
    return [*case.earlier_referrals, case.referral] if case.referral else []


def service_requests(case: CaseView) -> list[Json]:
    return [
        resource(
            "ServiceRequest",
            referral.id,
            **_order(case, referral),
            status="completed" if referral.answered_at else "active",
            subject=subject_of(case),
            occurrencePeriod={"start": referral.created_at, "end": referral.due_at},
            reasonReference=[reference("DiagnosticReport", case.id)],
            supportingInfo=[reference("Observation", observation_id(case.id, "assessment"))],
            bodySite=[site_of(case)],
            note=[{"text": referral.question}],
        )
        for referral in referrals_of(case)
    ]


def tasks(case: CaseView) -> list[Json]:
    return [_task(case, referral) for referral in referrals_of(case)]


def _task(case: CaseView, referral: ReferralView) -> Json:
    verdict = referral.verdict
    status = "completed" if referral.answered_at else "in-progress" if referral.claimed_by else "requested"
    output = verdict and {
        "type": RESULT.concept("verdict"),
        "valueCodeableConcept": DECISION.concept(verdict.decision),
    }
    return resource(
        "Task",
        referral.id,
        **_order(case, referral),
        **{"for": subject_of(case)},
        status=status,
        focus=reference("ServiceRequest", referral.id),
        owner=person(verdict.reviewer if verdict else referral.claimed_by),
        executionPeriod={"end": referral.answered_at},
        reasonReference=reference("DiagnosticReport", case.id),
        restriction={"period": {"end": referral.due_at}},
        output=[output],
    )


def _order(case: CaseView, referral: ReferralView) -> Json:
    return {
        "meta": meta_of(case),
        "identifier": [
            *identifiers_of(case),
            case.order_number and {"type": _PLACER, "system": ORDER_NUMBER, "value": case.order_number},
        ],
        "intent": "order",
        "priority": _PRIORITIES[referral.urgency],
        "code": RESULT.concept("referral"),
        "authoredOn": referral.created_at,
    }
