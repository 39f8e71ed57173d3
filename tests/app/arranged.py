"""Stored cases with a chosen outcome and age, which no upload can be made to give."""

from datetime import timedelta
from uuid import UUID, uuid4

from app.access.accounts.actor import Actor
from app.access.accounts.models import Account
from app.chart.cases.assessing import stored_assessment
from app.chart.changes import Change
from app.chart.loading import FACTS
from app.chart.locks import lesions_of
from app.chart.models import Case, CaseImage
from app.chart.registry import find_or_add_patient, new_lesion
from app.chart.review.referrals import request_review
from app.chart.terms import ImageKind
from ml.schemas.assessment import Assessment, BccScores, ImageResult, Reason
from ml.schemas.presentation import Presentation
from ml.serving.advice import ADVICE
from ml.vocabulary import Diagnosis
from tests.samples import picture

RISKS = {"likely_benign": 0.01, "uncertain": 0.37, "suspicious": 0.93, "retake": None}
REASON = Reason(code="arranged", message="The risk lies between the thresholds.")


def arranged_assessment(model, outcome, *, risk=None, unfamiliarity=0.5, site=None):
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
        advice=ADVICE[outcome],
        reasons=[REASON] if outcome == "uncertain" else [],
        cancer_risk=risk,
        image=image,
        bcc=BccScores(),
        model_version=model.assessor.bundle.version,
    )
    entered = Presentation(lesion={"site": site})
    return stored_assessment(result, model.thresholds, entered=entered, presentation=entered)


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
    """The id of a case with a photo for each outcome. `follows` names an earlier case of the same lesion."""
    model, case = clinic.model.current(), None
    images = [_stored_image(clinic, photo or picture()) for _ in outcomes]
    with clinic.db.write() as session:
        author = Actor.model_validate(session.get_one(Account, actor.id))
        owner = patient and find_or_add_patient(session, identifier=patient, issuer=issuer)
        for outcome, image in zip(outcomes, images, strict=True):
            beside = case.id if case else follows and UUID(follows)
            change = Change(session, author, beside and lesions_of([beside]), [owner] if owner else [])
            change.now -= timedelta(days=days_ago)
            case = case or Case(
                created_at=change.now,
                created_by_id=actor.id,
                practice_id=author.practice_id,
                lesion=change.cases[beside].lesion if follows else _new_lesion(session, owner, side),
                external_id=external_id,
                **{facts.key: [] for facts in FACTS},
            )
            change.add(case.images, image)
            change.add_assessment(case, arranged_assessment(model, outcome, site=site, **scores), image)
            if second_read:
                request_review(change, case, second_read=True)
            change.note(case, "case.created" if len(case.images) == 1 else "case.retaken")
            change.save()
        return str(case.id)


def _new_lesion(session, record, side):
    lesion = new_lesion(session, record)
    lesion.side = side
    return lesion


def _stored_image(clinic, data):
    image_id = uuid4()
    clinic.images.put(image_id, data)
    # A checksum of its own, or every two arranged patients would be warned of each other's photo.
    facts = {"sha256": image_id.hex, "media_type": "image/jpeg", "size_bytes": 1, "width": 600, "height": 450}
    return CaseImage(id=image_id, kind=ImageKind.DERMOSCOPIC, **facts)
