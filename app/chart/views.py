"""A case's state as one caller may see it. The rules read the whole chart; the view leaves things out."""

from collections.abc import Iterator, Sequence
from typing import TypeVar
from uuid import UUID

from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.chart.access import may_know
from app.chart.details import PatientDetails
from app.chart.loading import chart_id
from app.chart.models import CaseAssessment, Plan, Verdict
from app.chart.rules.facts import Specimen
from app.chart.rules.profile import NO_DETAILS, Profile
from app.chart.rules.progress import signatures_on, unread_results
from app.chart.rules.referrers import actions_for_referrer
from app.chart.rules.specimens import gravest
from app.chart.rules.state import CaseState
from app.chart.rules.timeline import fears_cancer
from app.chart.same_image import cases_sharing_images
from app.chart.schemas.cases import AssessmentView, CaseView, CaseWarning, Standing
from app.chart.schemas.results import ReasonView, ResultView
from app.chart.statements import details_known_to
from app.chart.terms import MALIGNANT, Action
from app.chart.withholding import refuse_if_withheld
from app.chart.wording import standing_of
from app.platform.inference.known_facts import fill_gaps
from ml.schemas.assessment import Reason

WithReasons = TypeVar("WithReasons", ResultView, Standing)
_FROM_THE_RECORD = ReasonView(
    code="outside_evidence", message="The patient's record holds a reason for an expert to see this case."
)


def views_of(session: Session, actor: Actor, states: Sequence[CaseState]) -> list[CaseView]:
    refuse_if_withheld(session, actor, states)
    filed = [image.id for state in states if state.case.lesion.patient for image in state.facts.images]
    same_image = cases_sharing_images(session, actor, filed)
    patients = set(filter(None, (state.case.lesion.patient for state in states)))
    details = details_known_to(session, actor, patients)
    return [
        _view(
            state, actor, details.get(chart_id(state.case.lesion), NO_DETAILS), same_image.get(state.case.id)
        )
        for state in states
    ]


def profile_known_to(actor: Actor, profile: Profile, details: PatientDetails) -> Profile:
    """`details` are those that the actor may know."""
    if not actor.is_narrowed and details is profile.details:
        return profile
    return Profile((each for each in profile.statements if may_know(actor, each)), details)


def without_hidden_facts(shown: WithReasons, actor: Actor, known: Sequence[Reason]) -> WithReasons:
    """A reason must not tell a narrowed caller what another's case says. `known` come from its own cases."""
    if not actor.is_narrowed:
        return shown
    messages = {reason.message for reason in known}
    reasons = [
        _FROM_THE_RECORD if each.code == _FROM_THE_RECORD.code and each.message not in messages else each
        for each in shown.reasons
    ]
    return shown.model_copy(update={"reasons": reasons})


def _view(
    state: CaseState, actor: Actor, details: PatientDetails, same_image_case_id: UUID | None
) -> CaseView:
    evidence, facts, case = state.evidence, state.facts, state.case
    lesion, patient, timeline = case.lesion, case.lesion.patient, evidence.timeline
    profile = profile_known_to(actor, evidence.profile, details)
    known_reasons = evidence.clinical_reasons(profile) if actor.is_narrowed else []

    def shown(assessment: CaseAssessment) -> AssessmentView:
        result = ResultView.model_validate(assessment.result)
        return AssessmentView.model_validate(
            {
                "id": assessment.id,
                "created_at": assessment.created_at,
                "image_id": assessment.image_id,
                "presentation": assessment.entered if actor.is_narrowed else assessment.presentation,
                "entered": assessment.entered,
                "thresholds": assessment.thresholds.root,
                "result": without_hidden_facts(result, actor, known_reasons),
            }
        )

    current, specimen = shown(facts.assessment), gravest(facts.specimens)
    on_record = profile.on(evidence.day, facts.taken_on)
    return CaseView.model_validate(
        {
            "id": case.id,
            "standing": without_hidden_facts(standing_of(state), actor, known_reasons),
            "status": state.status,
            "signoff": state.signoff,
            "signers": [
                each.author if isinstance(each, Plan) else each.reviewer for each in signatures_on(evidence)
            ],
            "need": state.need,
            "warnings": [*CaseWarning.of_same_image(same_image_case_id), *_contradictions(state, profile)],
            "urgency": state.urgency,
            "requested_urgency": case.requested_urgency,
            "external_id": case.external_id,
            "order_number": case.order_number,
            "visit_id": case.visit_id,
            "created_at": case.created_at,
            "updated_at": case.updated_at,
            "created_by": case.created_by,
            "practice": case.practice,
            "patient": {
                **dict(details),
                **dict(fill_gaps(facts.stated.patient, **dict(on_record))),
                **({"birth_date": profile.birth_date, "age": on_record.age} if profile.birth_date else {}),
                "id": patient and patient.id,
                "identifier": patient and patient.identifier,
                "issuer": (patient and patient.issuer) or None,
            },
            "lesion": {
                **dict(fill_gaps(facts.stated.lesion, site=timeline.site)),
                **dict(case.lesion_history or ()),
                "id": lesion.id,
                "number": lesion.number,
                "side": lesion.side,
                "label": lesion.label,
                "pin": lesion.pin,
            },
            "findings": facts.entered.findings,
            "concern": facts.entered.concern,
            "entered": facts.entered,
            "assessment": current.result,
            "assessment_id": current.id,
            "assessed_at": current.created_at,
            "thresholds": current.thresholds,
            "image_id": current.image_id,
            "view_ids": [each.image_id for each in facts.views],
            "images": facts.images,
            "referral": case.referrals[-1] if case.referrals else None,
            "plan": facts.plan or (case.plans[-1] if case.plans else None),
            "plans": case.plans,
            "allowed_actions": actions_for_referrer(state) if actor.practice_id else list(Action),
            "recall_on": evidence.recall_on,
            "biopsy_planned_at": evidence.biopsy and evidence.biopsy.created_at,
            "awaits_specimen": evidence.awaits_specimen,
            "feared": timeline.is_feared_at(evidence.position),
            "impressions": case.impressions,
            "histology": specimen and specimen.result,
            "specimens": [each.result for each in facts.specimens],
            "histology_results": case.histology_results,
            "unread_histology_ids": [result.id for result in unread_results(evidence)],
            "overruled_ids": list(_overruled(state)),
            "earlier_assessments": [shown(each) for each in case.assessments if each is not facts.assessment],
            "earlier_referrals": case.referrals[:-1],
        }
    )


def _contradictions(state: CaseState, profile: Profile) -> Iterator[CaseWarning]:
    if differences := state.evidence.differences(profile):
        sentences = " ".join(each.in_words for each in differences)
        yield CaseWarning(
            code="contradicts_record", message=f"{sentences} Check that this is the right patient."
        )


def _overruled(state: CaseState) -> Iterator[UUID]:
    """The verdicts and plans that were made on a withdrawn photo, or that histology has proved wrong."""
    facts, specimen = state.facts, state.conclusion.rests_on
    verdicts = [verdict for referral in state.case.referrals for verdict in referral.verdicts]
    decisions: list[Verdict | Plan] = [*verdicts, *state.case.plans]
    yield from (each.id for each in decisions if not facts.stands(each))
    if not isinstance(specimen, Specimen):
        return
    is_cancer, known_at = specimen.diagnosis.is_cancer, specimen.result.created_at
    for verdict in verdicts:
        named_benign = verdict.diagnosis is not None and verdict.diagnosis not in MALIGNANT
        wrong = (named_benign or not fears_cancer(verdict)) if is_cancer else verdict.diagnosis in MALIGNANT
        if wrong and verdict.created_at < known_at:
            yield verdict.id
    for plan in facts.plans if is_cancer else ():
        if plan.action in (Action.DISCHARGE, Action.MONITOR) and plan.created_at < specimen.received_at:
            yield plan.id
