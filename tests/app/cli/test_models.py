"""`train` and `evaluate` on a clinic's own table and folder, from the command line."""

import json
import shutil
import sys

import pytest

pytest.importorskip("torch")

from app.cli import main
from ml.evaluation.emcd_study import PAPER_ENSEMBLE, run_emcd_study
from ml.evaluation.paper_tables import base_network_table, uncertainty_table
from ml.photos.decode import decode
from ml.schemas.presentation import Presentation
from ml.serving.assessor import Assessor
from ml.serving.bundle import SHIPPED_BUNDLE, load_bundle
from ml.serving.figures import figures_of
from ml.training.datasets import read_datasets
from tests.ml.photos.samples import lesion
from tests.samples import encoded

TINY_RECIPE = {
    "teachers": [],
    "encoder": {"backbone": "test_vit", "pretrained": False, "epochs": 1, "batch_size": 4, "pool_after": 1},
    "heads": {"members": 3, "passes": 4, "views": 1, "steps": 300},
}
TINY_RECIPE["second"] = {"encoder": TINY_RECIPE["encoder"], "heads": TINY_RECIPE["heads"] | {"members": 2}}


@pytest.fixture
def lesionwise(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tiny.json").write_text(json.dumps(TINY_RECIPE))

    def run(*arguments):
        """The error message, or 0."""
        monkeypatch.setattr(sys, "argv", ["lesionwise", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code

    return run


def write_clinic(folder, labelled_images):
    folder.mkdir()
    lines = ["Image ID;Diagnosis;Split"]
    for number, (image, diagnosis) in enumerate(labelled_images):
        (folder / f"case{number}.jpg").write_bytes(image)
        lines.append(f"case{number};{diagnosis};{('train', 'calibration', 'test')[number % 3]}")
    (folder / "labels.csv").write_text("\n".join(lines))
    return folder


@pytest.fixture
def drawn_clinic(tmp_path):
    images = [
        (encoded(lesion().rotate(number)), ("Melanoma", "nevus", "Melanoma", "benign")[number % 4])
        for number in range(30)
    ]
    return write_clinic(tmp_path / "clinic", images)


@pytest.fixture
def real_clinic(tmp_path, shared_data):
    rows = read_datasets([shared_data / "originals"]).images[:48]
    return write_clinic(tmp_path / "clinic", [(row.path.read_bytes(), row.raw_diagnosis) for row in rows])


def test_refitting_heads_keeps_the_encoder_and_clears_nothing_on_so_few_cancers(
    lesionwise, real_clinic, real_image_ending, capsys
):
    assert lesionwise("train", real_clinic, "--recipe", "tiny.json") == 0
    bundle = load_bundle(real_clinic.parent / "runs/train/bundle")
    for name, kept in {"encoder.onnx": True, "bcc.onnx": True, "heads.onnx": False}.items():
        assert ((bundle.folder / name).read_bytes() == (SHIPPED_BUNDLE / name).read_bytes()) == kept
    assert figures_of(bundle).sources["labels"].images == 16
    assert (
        Assessor(bundle).assess(decode(real_image_ending("likely_benign")), Presentation()).outcome
        != "likely_benign"
    )
    assert "too few cancers" in capsys.readouterr().out


def test_training_everything_gives_a_bundle_that_serves(lesionwise, drawn_clinic, tmp_path):
    command = ["train", drawn_clinic, "--part", "all", "--recipe", "tiny.json"]
    assert "without a dermatoscope" in lesionwise(*command)
    (photos := tmp_path / "photos").mkdir()
    shutil.copy(drawn_clinic / "case0.jpg", photos)
    assert lesionwise(*command, "--clinical-photos", photos) == 0
    result = Assessor(load_bundle(tmp_path / "runs/train/bundle")).assess(
        decode(encoded(lesion())), Presentation()
    )
    assert len(result.image.member_cancer_risks) == 3 + 2
    assert "another recipe" in lesionwise(*command, "--clinical-photos", photos, "--seed", 1)


def test_a_second_encoder_joins_the_shipped_one_and_can_be_trained_further(
    lesionwise, drawn_clinic, tmp_path
):
    (photos := tmp_path / "photos").mkdir()
    shutil.copy(drawn_clinic / "case0.jpg", photos)
    table = drawn_clinic / "labels.csv"  # with no test split, nothing is measured
    table.write_text(table.read_text().replace(";test", ";train"))
    command = [
        "train",
        drawn_clinic,
        "--part",
        "second",
        "--recipe",
        "tiny.json",
        "--clinical-photos",
        photos,
    ]
    assert lesionwise(*command) == 0
    first = load_bundle(tmp_path / "runs/train/bundle")
    assert lesionwise(*command, "--epochs", 2) == 0
    bundle = load_bundle(first.folder)
    assert (bundle.model.encoders, bundle.model.recipe.second.encoder.epochs) == (2, 2)
    assert bundle.version != first.version
    for name in ("encoder.onnx", "heads.onnx", "bcc.onnx"):
        assert (bundle.folder / name).read_bytes() == (SHIPPED_BUNDLE / name).read_bytes()
    assert {label for label, _ in bundle.calibration_scores()} == {"mel", "nv", "other_benign"}


def test_refitting_the_bcc_network_needs_only_a_table(lesionwise, shared_data, tmp_path):
    assert lesionwise("train", shared_data / "findings.csv", "--part", "bcc", "--seed", 1) == 0
    bundle, shipped = load_bundle(tmp_path / "runs/train/bundle"), load_bundle()
    assert (bundle.model.bcc.seed, bundle.thresholds) == (1, shipped.thresholds)
    assert (
        Assessor(bundle).scorer.score(Presentation(findings={"arborizing_telangiectasia": True})).evidence > 1
    )


def test_a_broken_image_is_named(lesionwise, drawn_clinic):
    (drawn_clinic / "case2.jpg").write_bytes(b"%PDF-1.7")
    assert "case2.jpg" in lesionwise("evaluate", drawn_clinic, "--no-papers")


def test_the_report_stands_alone(lesionwise, real_clinic, tmp_path):
    assert lesionwise("evaluate", real_clinic / "labels.csv", "--no-papers") == 0
    report = json.loads((tmp_path / "runs/evaluate/report.json").read_text())
    assert report["figures"]["sources"]["labels"]["cancer_auc"]["value"] > 0.7
    assert all(cleared["count"] == 0 for cleared in report["figures"]["unusable_cleared"].values())
    page = (tmp_path / "runs/evaluate/report.html").read_text()
    assert page.count("src=") == page.count('src="data:') == 6 and "href=" not in page


def test_the_emcd_papers_methods_learn_its_task(assessor, real_clinic):
    recipe = PAPER_ENSEMBLE.model_copy(update={"members": 2, "steps": 20, "passes": 8})
    study = run_emcd_study(
        assessor.image_model.networks[0], read_datasets([real_clinic]), recipe=recipe, runs=2
    )
    assert all(answers.figures().auc > 0.7 for answers in study.methods.values())
    assert (study.methods["EMCD"].probability != study.methods["Ensemble"].probability).any()
    assert len(base_network_table(study.base_runs).rows) == 4
    assert len(uncertainty_table(study.methods).rows) == 9
