"""From labelled images to a sealed bundle. Nothing here looks at the test split."""

import hashlib
import logging
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ml.schemas.assessment import Scores
from ml.schemas.thresholds import Thresholds
from ml.serving.bcc.fusion import Fusion
from ml.serving.bcc.scorer import BccScorer
from ml.serving.bcc.spec import BccSpec
from ml.serving.bundle import BCC_GRAPH, LABELLED_SCORES, SCORES_FILE, SELF_TEST_FILE, Bundle, seal_bundle
from ml.serving.emcd import Calibration, summarise
from ml.serving.manifest import DataUse, Model, Stage
from ml.serving.network import ENCODER_GRAPH, HEADS_GRAPH, ImageNetwork
from ml.serving.recipe import Part, Recipe
from ml.serving.self_test import SelfTest
from ml.tables.labelled import LabelledImage
from ml.training.bcc.cohorts import bcc_and_benign, is_bcc
from ml.training.bcc.fit import fit_bcc_network
from ml.training.bcc.fit_fusion import fit_fusion
from ml.training.calibrate import calibrate
from ml.training.datasets import DataError, Datasets, labels_of, photo_of
from ml.training.image_model import refit_heads, train_image_model
from ml.vocabulary import DIAGNOSES, Diagnosis

log = logging.getLogger(__name__)
MIN_IMAGES = 10


@dataclass(frozen=True)
class _ImagePart:
    class_counts: tuple[int, ...]
    calibration: Calibration
    thresholds: Thresholds
    recipe: Recipe
    data: list[DataUse]


@dataclass(frozen=True)
class _FindingsPart:
    spec: BccSpec
    fusion: Fusion
    note: str
    data: list[DataUse]


def train(data: Datasets, *, part: Part, recipe: Recipe, base: Bundle, work: Path, out: Path) -> Bundle:
    """Trains `part`, and the BCC network if there are enough findings. The rest is copied from `base`."""
    out.mkdir(parents=True, exist_ok=True)
    lesions = bcc_and_benign(data.with_findings)
    spec = _fit_bcc_network(lesions, part, recipe, out)  # first, as it is quick to fail
    image = (
        _keep_image_part(base, out)
        if part is Part.BCC
        else _fit_image_part(data, part, recipe, base, work, out)
    )
    network = ImageNetwork(out)
    if spec:
        fusion = _fit_fusion(lesions, network, image.calibration, BccScorer(out / BCC_GRAPH, spec))
        learnt_from = [row for row in lesions if row.split != "test"]
        findings = _FindingsPart(
            spec, fusion or base.model.fusion, data.findings_note, list(_uses("bcc", learnt_from))
        )
    else:
        shutil.copyfile(base.folder / BCC_GRAPH, out / BCC_GRAPH)
        findings = _FindingsPart(
            base.model.bcc, base.model.fusion, base.model.findings_note, _inherited(base, "bcc")
        )
    self_test = SelfTest.run(network, BccScorer(out / BCC_GRAPH, findings.spec))
    (out / SELF_TEST_FILE).write_text(self_test.model_dump_json(), encoding="utf-8")
    model = Model(
        classes=DIAGNOSES,
        class_counts=image.class_counts,
        findings_note=findings.note,
        calibration=image.calibration,
        thresholds=image.thresholds,
        bcc=findings.spec,
        fusion=findings.fusion,
        recipe=image.recipe,
        data=(*image.data, *findings.data),
    )
    return seal_bundle(out, model)


def _fit_bcc_network(lesions: list[LabelledImage], part: Part, recipe: Recipe, out: Path) -> BccSpec | None:
    if not lesions:
        if part is Part.BCC:
            raise DataError("The BCC network needs a table with findings, of BCCs and of benign lesions.")
        return None
    try:
        return fit_bcc_network(lesions, out / BCC_GRAPH, seed=recipe.seed)
    except DataError as error:
        if part is not Part.HEADS:
            raise
        # A clinic's export holds whatever findings were entered, however few.
        log.warning("%s The base bundle's BCC network is kept.", error)
        return None


def _keep_image_part(base: Bundle, out: Path) -> _ImagePart:
    for name in (ENCODER_GRAPH, HEADS_GRAPH, SCORES_FILE):
        shutil.copyfile(base.folder / name, out / name)
    data = _inherited(base, "encoder", "heads", "calibration")
    return _ImagePart(
        base.model.class_counts, base.model.calibration, base.thresholds, base.model.recipe, data
    )


def _fit_image_part(
    data: Datasets, part: Part, recipe: Recipe, base: Bundle, work: Path, out: Path
) -> _ImagePart:
    train_rows, calibration_rows = data.of_known_class("train"), data.of_known_class("calibration")
    if min(len(train_rows), len(calibration_rows)) < MIN_IMAGES:
        raise DataError(
            f"The train and calibration splits need {MIN_IMAGES} images each, and far more to be of use; "
            f"they have {len(train_rows)} and {len(calibration_rows)}."
        )
    if part is Part.ALL:
        if not (clinical_photos := data.clinical_photos["train"]):
            raise DataError(
                "Training the encoder needs photos taken without a dermatoscope, to learn to refuse them."
            )
        _claim_work_folder(work, recipe, train_rows)
        train_image_model(train_rows, clinical_photos, recipe, work=work, out=out)
        uses = list(_uses("encoder", train_rows))
    else:
        recipe = base.model.recipe.model_copy(update={"seed": recipe.seed, "heads": recipe.heads})
        refit_heads(train_rows, base, recipe, out=out)
        uses = _inherited(base, "encoder")
    class_counts = tuple(sum(row.diagnosis is diagnosis for row in train_rows) for diagnosis in DIAGNOSES)
    kept_limit = None if part is Part.ALL else base.model.calibration.min_dermoscopy_logit
    fitted = calibrate(ImageNetwork(out), calibration_rows, class_counts, min_dermoscopy_logit=kept_limit)
    scores = [
        (DIAGNOSES[label], Scores(*(round(score, 5) for score in result.scores)))
        for label, result in zip(labels_of(calibration_rows), fitted.results, strict=True)
    ]
    (out / SCORES_FILE).write_bytes(LABELLED_SCORES.dump_json(sorted(scores)))  # order would reveal the ids
    uses += [*_uses("heads", train_rows), *_uses("calibration", calibration_rows)]
    return _ImagePart(class_counts, fitted.calibration, fitted.thresholds, recipe, uses)


def _claim_work_folder(work: Path, recipe: Recipe, rows: Sequence[LabelledImage]) -> None:
    """Checkpoints of another run would be resumed without complaint, and give a model of neither."""
    run = recipe.model_dump_json(exclude={"heads"}) + repr(
        [(row.image_id, row.raw_diagnosis) for row in rows]
    )
    digest, claim = hashlib.sha256(run.encode()).hexdigest(), work / "run.sha256"
    if claim.exists() and claim.read_text() != digest:
        raise DataError(f"{work} holds a run with other images or another recipe. Remove it, or use another.")
    work.mkdir(parents=True, exist_ok=True)
    claim.write_text(digest)


def _fit_fusion(
    lesions: list[LabelledImage], network: ImageNetwork, calibration: Calibration, scorer: BccScorer
) -> Fusion | None:
    """None if the findings came without their images."""
    rows = [row for row in lesions if row.split == "calibration"]
    if not all(row.path for row in rows):
        return None
    results = [summarise(network.run(photo_of(row).view), calibration) for row in rows]
    from_image = [result.probabilities[Diagnosis.BCC] for result in results]
    return fit_fusion(from_image, [scorer.score(row.presentation) for row in rows], list(map(is_bcc, rows)))


def _uses(stage: Stage, rows: Sequence[LabelledImage]) -> Iterator[DataUse]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.source].append(row.lesion_group)
    for source, lesions in groups.items():
        yield DataUse(stage=stage, source=source, images=len(lesions), lesions=len(set(lesions)))


def _inherited(base: Bundle, *stages: Stage) -> list[DataUse]:
    return [use for use in base.model.data if use.stage in stages]
