"""A bundle that release 0.2.0 wrote, as a clinic may have installed it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from ml.photos.decode import decode
from ml.schemas.presentation import Presentation
from ml.serving.assessor import Assessor
from ml.serving.bundle import SHIPPED_BUNDLE, BundleError, load_bundle
from ml.serving.model_card import model_card
from tests.ml.photos.samples import lesion
from tests.samples import encoded

RELEASED = Path(__file__).with_name("format_1")


@pytest.fixture
def folder(tmp_path):
    """Its graphs are still those of the shipped quick encoder and BCC network."""
    folder = shutil.copytree(RELEASED, tmp_path / "bundle")
    for name in ("encoder.onnx", "heads.onnx", "bcc.onnx"):
        shutil.copy(SHIPPED_BUNDLE / name, folder)
    return folder


def test_it_keeps_its_version_thresholds_and_files(folder):
    bundle = load_bundle(folder)
    assert (bundle.version, bundle.thresholds.benign_cancer_risk) == ("cd8e485281d2", 0.0239)
    assert len(bundle.calibration_scores()) == 1539 and "2/204" in model_card(bundle)
    assert (folder / "manifest.json").read_bytes() == (RELEASED / "manifest.json").read_bytes()


def test_it_passes_its_self_test_and_gives_the_mean_of_its_heads(folder):
    result = Assessor(load_bundle(folder), threads=1).assess(decode(encoded(lesion())), Presentation())
    assert (result.model_version, len(result.image.member_cancer_risks)) == ("cd8e485281d2", 30)
    assert result.image.cancer_risk == pytest.approx(np.mean(result.image.member_cancer_risks), abs=1e-4)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda model: model["thresholds"].update(benign_melanoma_risk=0.2), "edited"),
        (lambda model: model["calibration"].pop("scaling"), "not a valid manifest"),
        (lambda model: model.update(calibration=None), "not a valid manifest"),
    ],
)
def test_an_edited_one_is_refused(folder, edit, message):
    manifest = json.loads((folder / "manifest.json").read_text())
    edit(manifest["model"])
    (folder / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(BundleError, match=message):
        load_bundle(folder)
