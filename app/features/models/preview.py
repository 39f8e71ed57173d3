"""What other thresholds would have done: the experts' workload against the cancers missed."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import select

from app.chart.models import Case, CaseAssessment
from app.features.models.evidence import DIAGNOSED, of_usable_photo
from app.features.models.schemas import CurvePoint, Effect, Preview, Proposal, Tally
from app.platform.clinic import Clinic
from app.platform.inference.active_model import ActiveModel
from ml.schemas.assessment import Outcome, Scores
from ml.schemas.thresholds import Thresholds, triage
from ml.vocabulary import Pathology

MOST_RESULTS = 20_000
_CURVE = (0, 0.0025, 0.005, 0.01, 0.015, 0.02, 0.03, 0.04, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)


class Scored(NamedTuple):
    is_cancer: bool
    is_melanoma: bool
    scores: Scores


def preview_thresholds(clinic: Clinic, *, proposal: Proposal) -> Preview:
    return preview_for(clinic, clinic.model.current(), proposal)


def preview_for(clinic: Clinic, model: ActiveModel, proposal: Proposal) -> Preview:
    bundle = model.assessor.bundle
    proposed = proposal.thresholds or bundle.thresholds
    calibration = [_scored(Pathology(diagnosis), scores) for diagnosis, scores in bundle.calibration_scores()]
    on_calibration, on_clinic = (
        effect_of(lesions, bundle=bundle.thresholds, in_force=model.thresholds, proposed=proposed)
        for lesions in (calibration, _confirmed(clinic, bundle.version))
    )
    return Preview(
        bundle_version=bundle.version,
        thresholds=proposed,
        calibration=on_calibration,
        clinic=on_clinic,
        newly_missed=on_calibration.newly_missed + on_clinic.newly_missed,
        curve=[
            CurvePoint(
                benign_cancer_risk=risk,
                tally=_tally(calibration, proposed.model_copy(update={"benign_cancer_risk": risk})),
            )
            for risk in sorted({*_CURVE, proposed.benign_cancer_risk})
            if risk <= proposed.suspicious_cancer_risk
        ],
    )


def effect_of(
    lesions: Sequence[Scored], *, bundle: Thresholds, in_force: Thresholds, proposed: Thresholds
) -> Effect:
    cancers = [lesion for lesion in lesions if lesion.is_cancer]
    return Effect(
        images=len(lesions),
        cancers=len(cancers),
        melanomas=sum(cancer.is_melanoma for cancer in cancers),
        bundle=_tally(lesions, bundle),
        in_force=_tally(lesions, in_force),
        proposed=_tally(lesions, proposed),
        # Not a difference of totals, in which a BCC caught would hide a melanoma missed.
        newly_missed=sum(_clears(proposed, cancer) and not _clears(bundle, cancer) for cancer in cancers),
    )


def _clears(thresholds: Thresholds, lesion: Scored) -> bool:
    return triage(lesion.scores, thresholds).outcome is Outcome.LIKELY_BENIGN


def _tally(lesions: Sequence[Scored], thresholds: Thresholds) -> Tally:
    triaged = [(lesion, triage(lesion.scores, thresholds)) for lesion in lesions]
    cleared = [lesion for lesion, result in triaged if result.outcome is Outcome.LIKELY_BENIGN]
    return Tally(
        referred=sum(result.referred for _, result in triaged),
        suspicious=sum(result.outcome is Outcome.SUSPICIOUS for _, result in triaged),
        likely_benign=len(cleared),
        missed_cancers=sum(lesion.is_cancer for lesion in cleared),
        missed_melanomas=sum(lesion.is_melanoma for lesion in cleared),
    )


def _confirmed(clinic: Clinic, version: str) -> list[Scored]:
    """Each case's last scores from this bundle. Another bundle's say nothing about these thresholds."""
    newest = (
        select(Case.id.label("case_id"), Case.diagnosis)
        .where(DIAGNOSED)
        .order_by(Case.diagnosed_at.desc())
        .limit(MOST_RESULTS)
        .subquery()
    )
    scores = CaseAssessment.cancer_risk, CaseAssessment.melanoma_risk, CaseAssessment.entropy
    query = (
        select(newest.c.case_id, newest.c.diagnosis, *scores)
        .join(CaseAssessment, CaseAssessment.case_id == newest.c.case_id)
        .where(CaseAssessment.model_version == version, CaseAssessment.cancer_risk.is_not(None))
        .where(of_usable_photo(CaseAssessment))
        .order_by(CaseAssessment.number)
    )
    with clinic.db.read() as session:
        rows = session.execute(query)
        last = {case_id: _scored(diagnosis, Scores._make(risks)) for case_id, diagnosis, *risks in rows}
    return list(last.values())


def _scored(diagnosis: Pathology, scores: Scores) -> Scored:
    return Scored(diagnosis.is_cancer, diagnosis is Pathology.MEL, scores)
