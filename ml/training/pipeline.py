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
from ml.serving.emcd import Calibration
from ml.serving.image_model import ImageModel
from ml.serving.manifest import DataUse, Model, Stage
from ml.serving.network import graph_names, open_networks
from ml.serving.recipe import Branch, Part, Recipe
from ml.serving.self_test import SelfTest
from ml.tables.labelled import LabelledImage
from ml.training.bcc.cohorts import bcc_and_benign, is_bcc
from ml.training.bcc.fit import fit_bcc_network
from ml.training.bcc.fit_fusion import fit_fusion
from ml.training.branches import refit_heads, train_branch
from ml.training.calibrate import calibrate
from ml.training.datasets import DataError, Datasets, class_counts_of, photo_of
from ml.vocabulary import DIAGNOSES, Diagnosis, Pathology

log = logging.getLogger(__name__)
MIN_IMAGES = 10


@dataclass(frozen=True)
class _ImagePart:
    class_counts: tuple[int, ...]
    calibration: Calibration
    thresholds: Thresholds
    recipe: Recipe
    data: list[DataUse]


def train(data: Datasets, *, part: Part, recipe: Recipe, base: Bundle, work: Path, out: Path) -> Bundle:
    """Trains `part`, and the BCC network if there are enough findings. The rest is copied from `base`."""
    out.mkdir(parents=True, exist_ok=True)
    if part is not Part.BCC:
        data.check_splits()
    lesions = bcc_and_benign(data.with_findings)
    spec = _fit_bcc_network(lesions, part, recipe, out)  # first, as it is quick to fail
    image = (
        _keep_image_part(base, out)
        if part is Part.BCC
        else _fit_image_part(data, part, recipe, base, work, out)
    )
    if spec is None:
        shutil.copyfile(base.folder / BCC_GRAPH, out / BCC_GRAPH)
    model = ImageModel(open_networks(out, len(image.calibration.encoders)), image.calibration)
    scorer = BccScorer(out / BCC_GRAPH, spec or base.model.bcc)
    fusion = _fit_fusion(lesions, model, scorer) if spec or part is Part.SECOND else None
    (out / SELF_TEST_FILE).write_text(
        SelfTest.run(model.networks, scorer).model_dump_json(), encoding="utf-8"
    )
    bcc_data = (
        _uses("bcc", [row for row in lesions if row.split != "test"]) if spec else _inherited(base, "bcc")
    )
    described = Model(
        classes=DIAGNOSES,
        class_counts=image.class_counts,
        findings_note=data.findings_note if spec else base.model.findings_note,
        calibration=image.calibration,
        thresholds=image.thresholds,
        bcc=spec or base.model.bcc,
        fusion=fusion or base.model.fusion,
        recipe=image.recipe,
        data=(*image.data, *bcc_data),
    )
    return seal_bundle(out, described)


def _fit_bcc_network(lesions: list[LabelledImage], part: Part, recipe: Recipe, out: Path) -> BccSpec | None:
    if not lesions or part is Part.SECOND:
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
    _keep_branches(base, out, base.model.encoders)
    shutil.copyfile(base.folder / SCORES_FILE, out / SCORES_FILE)
    data = _inherited(base, "encoder", "second_encoder", "heads", "calibration")
    return _ImagePart(
        base.model.class_counts, base.model.calibration, base.thresholds, base.model.recipe, data
    )


def _keep_branches(base: Bundle, out: Path, count: int) -> None:
    for index in range(count):
        for name in graph_names(index):
            shutil.copyfile(base.folder / name, out / name)


def _fit_image_part(
    data: Datasets, part: Part, recipe: Recipe, base: Bundle, work: Path, out: Path
) -> _ImagePart:
    train_rows, calibration_rows = data.of_known_class("train"), data.of_known_class("calibration")
    if min(len(train_rows), len(calibration_rows)) < MIN_IMAGES:
        raise DataError(
            f"The train and calibration splits need {MIN_IMAGES} images each, and far more to be of use; "
            f"they have {len(train_rows)} and {len(calibration_rows)}."
        )
    if part is Part.HEADS:
        recipe, uses = _refit_heads(train_rows, recipe, base, out)
    else:
        recipe, uses = _train_encoders(data, part, recipe, base, work, out)
    class_counts = class_counts_of(train_rows)
    kept_limit = base.model.calibration.min_dermoscopy_logit if part is Part.HEADS else None
    networks = open_networks(out, len(recipe.branches))
    fitted = calibrate(networks, calibration_rows, class_counts, min_dermoscopy_logit=kept_limit)
    scores = [
        (
            Pathology(row.diagnosis or Pathology.OTHER_BENIGN),
            Scores(*(round(score, 5) for score in result.scores)),
        )
        for row, result in zip(calibration_rows, fitted.results, strict=True)
    ]
    (out / SCORES_FILE).write_bytes(LABELLED_SCORES.dump_json(sorted(scores)))  # order would reveal the ids
    uses += _uses("calibration", calibration_rows)
    return _ImagePart(class_counts, fitted.calibration, fitted.thresholds, recipe, uses)


def _refit_heads(
    rows: list[LabelledImage], recipe: Recipe, base: Bundle, out: Path
) -> tuple[Recipe, list[DataUse]]:
    """The recipe and the data of the bundle that results. Every encoder gets `recipe.heads`."""
    kept, heads = base.model.recipe, {"heads": recipe.heads}
    second = kept.second and kept.second.model_copy(update=heads)
    recipe = kept.model_copy(update={"seed": recipe.seed, "second": second, **heads})
    for branch in recipe.branches:
        refit_heads(branch, rows, base, out=out)
    return recipe, [*_inherited(base, "encoder", "second_encoder"), *_uses("heads", rows)]


def _train_encoders(
    data: Datasets, part: Part, recipe: Recipe, base: Bundle, work: Path, out: Path
) -> tuple[Recipe, list[DataUse]]:
    """The recipe and the data of the bundle that results."""
    rows = data.of_known_class("train")
    if not (clinical_photos := data.clinical_photos["train"]):
        raise DataError(
            "Training an encoder needs photos taken without a dermatoscope, to learn to refuse them."
        )
    if part is Part.ALL:
        branches, uses = recipe.branches, [*_uses("encoder", rows), *_uses("heads", rows)]
    elif recipe.second is None:
        raise DataError("The recipe has no second encoder to train.")
    else:
        recipe = base.model.recipe.model_copy(update={"seed": recipe.seed, "second": recipe.second})
        branches, uses = recipe.branches[1:], _inherited(base, "encoder", "heads")
        _keep_branches(base, out, 1)
    _claim_work_folder(work, branches, rows)
    for branch in branches:
        train_branch(branch, rows, clinical_photos, work=work, out=out)
    return recipe, [*uses, *_uses("second_encoder", rows if recipe.second else [])]


def _claim_work_folder(work: Path, branches: list[Branch], rows: Sequence[LabelledImage]) -> None:
    """Checkpoints of another run would be resumed without complaint, and give a model of neither.

    Only the heads and the encoders' epochs may change, so that a run can be made longer.
    """
    settings = [(each.seed, each.teachers, each.encoder.model_dump(exclude={"epochs"})) for each in branches]
    run = repr((settings, [(row.image_id, row.raw_diagnosis) for row in rows]))
    digest, claim = hashlib.sha256(run.encode()).hexdigest(), work / "run.sha256"
    if claim.exists() and claim.read_text() != digest:
        raise DataError(f"{work} holds a run with other images or another recipe. Remove it, or use another.")
    work.mkdir(parents=True, exist_ok=True)
    claim.write_text(digest)


def _fit_fusion(lesions: list[LabelledImage], model: ImageModel, scorer: BccScorer) -> Fusion | None:
    """None without findings, or if they came without their images."""
    rows = [row for row in lesions if row.split == "calibration"]
    if not rows or not all(row.path for row in rows):
        return None
    results = [model.look_at(photo_of(row).view).result for row in rows]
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
