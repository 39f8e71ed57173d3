"""Stored cases with a chosen outcome and age, which no upload can be made to give."""

from datetime import timedelta
from uuid import UUID, uuid4

from app.access.accounts.models import Account
from app.chart.cases.models import Case, CaseAssessment, CaseImage, ImageKind
from app.chart.changes import record_change
from app.chart.patients.models import Lesion
from app.chart.registry import find_or_add_patient
from app.chart.review.referrals import open_referral
from app.platform.storage.tables import now
from ml.schemas.assessment import Assessment, BccScores, ImageResult, Outcome, Reason
from ml.schemas.presentation import Presentation
from ml.vocabulary import Diagnosis
from tests.samples import picture

RISKS = {"likely_benign": 0.01, "uncertain": 0.37, "suspicious": 0.93, "retake": None}
REASON = Reason(code="arranged", message="The risk lies between the thresholds.")


def arranged_assessment(model, outcome, *, risk=None, unfamiliarity=0.5, site=None, **columns):
    risk = risk or RISKS[outcome]
    image = risk and ImageResult(
        probabilities=dict.fromkeys(Diagnosis, 0) | {"mel": risk, "nv": 1 - risk},
        cancer_risk=risk,
        entropy=0.5,
        disagreement=0.1,
        ambiguity=0.4,
        member_cancer_risks=[risk] * 30,
        cannot_rule_out=["nv"],
        unfamiliarity=unfamiliarity,
    )
    result = Assessment(
        outcome=outcome,
        refer_to_expert=outcome == "uncertain",
        summary="The model's summary.",
        advice="The model's advice.",
        reasons=[REASON] if outcome == "uncertain" else [],
        image=image,
        bcc=BccScores(),
        model_version=model.assessor.bundle.version,
    )
    return CaseAssessment(
        presentation=Presentation(lesion={"site": site}),
        thresholds=model.thresholds,
        result=result,
        outcome=Outcome(outcome),
        model_version=result.model_version,
        cancer_risk=risk,
        unfamiliarity=risk and unfamiliarity,
        **columns,
    )


def arranged_case(
    clinic,
    actor,
    *outcomes,
    days_ago=0,
    patient=None,
    issuer=None,
    site=None,
    side=None,
    follows=None,
    external_id=None,
    second_read=False,
    photo=None,
    **scores,
):
    """The id of a case assessed once for each outcome. `follows` names an earlier case of the same lesion."""
    model, age, image_id = clinic.model.current(), timedelta(days=days_ago), uuid4()
    created_at = now() - age
    image = CaseImage(
        id=image_id,
        kind=ImageKind.DERMOSCOPIC,
        sha256=clinic.images.put(image_id, photo or picture()),
        media_type="image/jpeg",
        size_bytes=1,
        width=600,
        height=450,
    )
    with clinic.db.write() as session:
        owner = patient and find_or_add_patient(session, identifier=patient, issuer=issuer)
        case = Case(
            created_at=created_at,
            created_by=session.get_one(Account, actor.id),
            lesion=session.get_one(Case, UUID(follows)).lesion
            if follows
            else Lesion(patient=owner, site=site, side=side),
            external_id=external_id,
            images=[image],
            assessments=[
                arranged_assessment(
                    model, outcome, site=site, number=number, image=image, created_at=created_at, **scores
                )
                for number, outcome in enumerate(outcomes, 1)
            ],
        )
        if second_read or case.latest.result.refer_to_expert:
            open_referral(case, actor, second_read=second_read)
            case.referral.created_at -= age
            case.referral.due_at -= age
        return str(record_change(session, actor, case, "case.created").id)
