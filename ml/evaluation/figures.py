"""Measuring a bundle on the test split: exported, quantised, and through the whole decision rule."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from ml.evaluation.alterations import HARMLESS, UNUSABLE, Alteration, altered
from ml.evaluation.assessed import Assessed, on_every_core
from ml.evaluation.metrics import Reliability, auc, auc_within, balanced_accuracy, bootstrap, share
from ml.evaluation.nevus_task import Answers
from ml.schemas.assessment import Outcome
from ml.serving.assessor import Assessor
from ml.serving.bundle import FIGURES_FILE, Bundle, seal_bundle
from ml.serving.figures import BccFigures, ClassFigures, Figures, GroupFigures, SourceFigures, Stability
from ml.tables.labelled import LabelledImage
from ml.training.bcc.cohorts import bcc_and_benign, is_bcc
from ml.training.datasets import DataError, Datasets, photo_of, read_photo
from ml.vocabulary import DIAGNOSES, Diagnosis

STABILITY_IMAGES, UNUSABLE_IMAGES = 250, 50
UNKNOWN = "unknown"
_RISK_BANDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9)
_AGE_BANDS = {18: "0 to 17", 40: "18 to 39", 60: "40 to 59", 75: "60 to 74", 200: "75 and over"}


def record_figures(bundle: Bundle, data: Datasets) -> None:
    """Stores the figures in the bundle, for its model card. Without test images there are none."""
    path = bundle.folder / FIGURES_FILE
    path.unlink(missing_ok=True)
    if data.of_known_class("test"):
        figures, _ = measure(Assessor(seal_bundle(bundle.folder, bundle.model), threads=1), data)
        path.write_text(figures.model_dump_json() + "\n", encoding="utf-8")
    seal_bundle(bundle.folder, bundle.model)


def measure(assessor: Assessor, data: Datasets) -> tuple[Figures, Assessed]:
    """The figures, and the assessments of the test images of known class."""
    if not data.of_known_class("test"):
        raise DataError("The test split has no image of the eight classes.")
    rows = [row for row in data.images if row.split == "test"]
    everything = Assessed.of(assessor, rows, "Assessing the test split")
    is_known = np.array([bool(row.possible_classes) for row in rows])
    known = everything.where(is_known)
    sources = known.by(lambda row: row.source)
    prior = np.array(assessor.bundle.model.class_counts) + 1
    sets = [assessment.image.cannot_rule_out for assessment in known.assessments if assessment.image]
    refused = on_every_core(
        lambda path: bool(assessor.retake_reasons(read_photo(path))),
        data.clinical_photos["test"],
        "Clinical photos",
    )
    cleared = _spread(known.where(known.ending(Outcome.LIKELY_BENIGN)), UNUSABLE_IMAGES)
    sample = _spread(known, STABILITY_IMAGES)
    figures = Figures(
        sources={name: _source(source, prior) for name, source in sources.items()},
        classes={diagnosis: _class(known, diagnosis) for diagnosis in DIAGNOSES},
        groups={
            title: {name: _group(group) for name, group in known.by(key).items()}
            for title, key in _GROUPINGS.items()
        },
        mean_not_ruled_out=np.mean(list(map(len, sets))) if sets else None,
        nevus_task={
            name: answers.figures()
            for name, source in sources.items()
            if (answers := Answers.served(source)).has_both_classes
        },
        bcc=_bcc(assessor, data),
        outside_classes={
            name: Counter(assessment.outcome.value for assessment in group.assessments)
            for name, group in everything.where(~is_known).by(lambda row: row.raw_diagnosis).items()
        },
        clinical_photos_retaken=share(np.array(refused, dtype=bool)),
        unusable_cleared={
            name: share(_after(assessor, cleared, name, spoil).ending(Outcome.LIKELY_BENIGN))
            for name, spoil in UNUSABLE.items()
        },
        stability={"None": _stability(sample, sample)}
        | {
            name: _stability(sample, _after(assessor, sample, name, change))
            for name, change in HARMLESS.items()
        },
    )
    return figures, known


def _age_band(row: LabelledImage) -> str:
    age = row.presentation.patient.age
    return UNKNOWN if age is None else next(band for below, band in _AGE_BANDS.items() if age < below)


_GROUPINGS: dict[str, Callable[[LabelledImage], str]] = {
    "Age": _age_band,
    "Sex": lambda row: row.presentation.patient.sex or UNKNOWN,
    "Site": lambda row: site.label if (site := row.presentation.lesion.site) else UNKNOWN,
    "Skin tone": lambda row: row.skin_tone or UNKNOWN,
}


def _group(group: Assessed) -> GroupFigures:
    scored = group.scored
    return GroupFigures(
        images=len(group.rows),
        cancer_auc=bootstrap(auc, scored.lesions, scored.is_cancer, scored.cancer_risk),
        cancers_missed=group.cancers_missed,
        benign_cleared=group.benign_cleared,
        referred=share(np.array([assessment.refer_to_expert for assessment in group.assessments])),
    )


def _source(source: Assessed, prior: np.typing.NDArray[np.int64]) -> SourceFigures:
    scored, classed, suspicious = source.scored, source.classed, source.ending(Outcome.SUSPICIOUS)
    predicted = (classed.probabilities / prior).argmax(1)
    disagreement = np.array([each.image.disagreement for each in scored.assessments if each.image])
    is_error = (scored.cancer_risk > 0.5) != scored.is_cancer
    risk_bands = np.digitize(scored.cancer_risk, _RISK_BANDS)
    return SourceFigures(
        **dict(_group(source)),
        balanced_accuracy=bootstrap(balanced_accuracy, classed.lesions, classed.labels, predicted),
        calibration_error=Reliability.of(classed.probabilities, classed.labels).error
        if classed.rows
        else None,
        melanomas_missed=share(source.ending(Outcome.LIKELY_BENIGN)[source.labels == Diagnosis.MEL.column]),
        disagreement_auc=bootstrap(auc_within, scored.lesions, risk_bands, is_error, disagreement),
        cancers_suspicious=share(suspicious[source.is_cancer]),
        benign_suspicious=share(suspicious[~source.is_cancer]),
        retake=share(source.ending(Outcome.RETAKE)),
    )


def _class(known: Assessed, diagnosis: Diagnosis) -> ClassFigures:
    group = known.where(known.labels == diagnosis.column)
    images = [assessment.image for assessment in group.assessments if assessment.image]
    return ClassFigures(
        images=len(group.rows),
        named_first=share(group.probabilities.argmax(1) == diagnosis.column),
        not_ruled_out=share(np.array([diagnosis in image.cannot_rule_out for image in images], dtype=bool)),
        likely_benign=share(group.ending(Outcome.LIKELY_BENIGN)),
    )


def _bcc(assessor: Assessor, data: Datasets) -> BccFigures | None:
    rows = [row for row in bcc_and_benign(data.with_findings) if row.split == "test" and row.path]
    if not rows:
        return None
    assessed = Assessed.of(assessor, rows, "Assessing with findings", with_findings=True).scored
    assessed = assessed.where([assessment.bcc.findings is not None for assessment in assessed.assessments])
    positive = np.array([is_bcc(row) for row in assessed.rows], dtype=bool)
    findings, image, fused = (
        bootstrap(
            auc,
            assessed.lesions,
            positive,
            np.array([getattr(one.bcc, score) for one in assessed.assessments]),
        )
        for score in ("findings", "image", "fused")
    )
    return BccFigures(
        bcc=positive.sum(), benign=(~positive).sum(), findings_auc=findings, image_auc=image, fused_auc=fused
    )


def _spread(assessed: Assessed, most: int) -> Assessed:
    """A seeded sample."""
    return assessed.where(np.random.default_rng(0).permutation(len(assessed.rows)) < most)


def _after(assessor: Assessor, before: Assessed, title: str, alteration: Alteration) -> Assessed:
    return Assessed.of(assessor, before.rows, title, photo=lambda row: altered(photo_of(row), alteration))


def _stability(before: Assessed, after: Assessed) -> Stability:
    pairs = zip(before.assessments, after.assessments, strict=True)
    return Stability(
        outcome_changed=share(np.array([old.outcome is not new.outcome for old, new in pairs])),
        suspicious_to_benign=share(after.ending(Outcome.LIKELY_BENIGN)[before.ending(Outcome.SUSPICIOUS)]),
        cancers_missed=after.cancers_missed,
        benign_cleared=after.benign_cleared,
    )
