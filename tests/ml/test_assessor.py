import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageFilter

from ml.photos.decode import decode
from ml.schemas.presentation import Presentation
from ml.serving.assessor import Assessor
from ml.serving.heat_map import BLUR_RADIUS, CELLS, occlusion_map
from tests.ml.photos.samples import lesion, saved
from tests.samples import blank_picture, encoded

NOTHING = Presentation()
BCC_SIGNS = Presentation(findings={"arborizing_telangiectasia": True, "pigment_network": False})


@pytest.fixture(scope="module")
def drawn():
    return decode(encoded(lesion()))


def test_a_result_is_a_distribution_with_its_uncertainty_split(assessor, drawn):
    result = assessor.assess(drawn, BCC_SIGNS)
    image = result.image
    assert sum(image.probabilities.values()) == pytest.approx(1)
    assert image.cancer_risk == pytest.approx(
        sum(image.probabilities[name] for name in ("mel", "bcc", "scc", "akiec"))
    )
    assert min(image.member_cancer_risks) < image.cancer_risk < max(image.member_cancer_risks)
    assert len(image.member_cancer_risks) == 30 * assessor.bundle.model.encoders
    assert image.disagreement > 0 and image.entropy == pytest.approx(image.disagreement + image.ambiguity)
    assert result.bcc.fused > result.bcc.image == image.probabilities["bcc"]


def test_a_drawing_is_referred_as_unfamiliar(assessor, drawn):
    assert "unfamiliar_image" in [reason.code for reason in assessor.assess(drawn, NOTHING).reasons]


def test_a_retake_still_scores_the_findings(assessor):
    result = assessor.assess(decode(blank_picture()), BCC_SIGNS)
    assert (result.outcome, result.image, result.bcc.image, result.bcc.fused) == ("retake", None, None, None)
    assert result.bcc.findings > 0.5


def test_the_answer_depends_on_neither_threads_nor_neighbours(assessor, drawn):
    others = [decode(encoded(lesion().rotate(angle))) for angle in (90, 180)]
    alone = Assessor(assessor.bundle, threads=1).assess(drawn, BCC_SIGNS)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda photo: assessor.assess(photo, BCC_SIGNS), [drawn, *others] * 3))
    assert together[::3] == [alone] * 3


@pytest.mark.parametrize("fault", ["raises", "nan"])
def test_a_failing_model_refers_the_case(assessor, drawn, monkeypatch, caplog, fault):
    network = assessor.image_model.networks[-1]
    output = network.run(drawn.view)

    def run(_view):
        if fault == "raises":
            raise RuntimeError("patient A-17")
        return output._replace(logits=output.logits * np.nan)

    monkeypatch.setattr(network, "run", run)
    result = assessor.assess(drawn, BCC_SIGNS)
    assert (result.outcome, result.refer_to_expert, result.image) == ("uncertain", True, None)
    assert [reason.code for reason in result.reasons] == ["model_failed"]
    assert result.bcc.findings is not None and "A-17" not in caplog.text


def test_serving_turns_telemetry_off_and_imports_no_training_library():
    check = "import app.server, os, sys\n"
    check += "print(os.environ['ORT_DISABLE_TELEMETRY'], {'torch', 'scipy'} & {*sys.modules})"
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output([sys.executable, "-c", check], env=environment, text=True) == "1 set()\n"


def test_the_heat_map_lies_where_a_known_model_looks():
    view = np.random.default_rng(0).integers(0, 256, (224, 224, 3), dtype=np.uint8)
    heat = occlusion_map(view, lambda pixels: pixels[32:64, 160:192].std() / 100)
    assert np.unravel_index(heat.argmax(), heat.shape) == (1, 5)
    assert not heat[3:].any() and not heat[:, :4].any()


def test_hiding_the_hottest_cells_lowers_the_risk_more_than_hiding_the_coldest(assessor, real_image_ending):
    def risk_without(view, cells):
        hidden = np.isin(np.arange(CELLS**2), cells).reshape(CELLS, CELLS).repeat(32, 0).repeat(32, 1)
        blurred = Image.fromarray(view).filter(ImageFilter.GaussianBlur(BLUR_RADIUS))
        return assessor.image_model.cancer_risk(np.where(hidden[..., None], blurred, view))

    for skip in range(4):
        photo = decode(real_image_ending("suspicious", skip))
        grid, box = assessor.heat_map(photo)
        view = next(view.pixels for view in (photo.centre, *photo.other_views) if view.box == box)
        coldest_first = grid.ravel().argsort()
        assert risk_without(view, coldest_first[-9:]) < risk_without(view, coldest_first[:9])


def test_a_turned_or_mirrored_photo_gets_the_same_risk(assessor, originals):
    for path in originals[::25]:
        image = Image.open(path)
        copies = image, *map(image.transpose, (Image.Transpose.ROTATE_90, Image.Transpose.FLIP_LEFT_RIGHT))
        risks = [assessor.read(decode(saved(copy, "BMP")))[0][0].cancer_risk for copy in copies]
        assert risks == pytest.approx([risks[0]] * 3, rel=0.15)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "BMP"])
def test_a_lossless_copy_gets_the_same_assessment(assessor, originals, kind):
    for path in originals[::25]:
        copy = decode(saved(Image.open(path), kind))
        assert assessor.assess(copy, NOTHING) == assessor.assess(decode(path.read_bytes()), NOTHING)


# Not strict, since int8 arithmetic differs between processors.
MOVED_BY_WEBP = pytest.mark.xfail(reason="One copy moves the risk from 0.57 to 0.64.")


@pytest.mark.parametrize("kind", ["JPEG", pytest.param("WEBP", marks=MOVED_BY_WEBP), "HEIF"])
def test_a_good_lossy_copy_gets_nearly_the_same_risk(assessor, originals, kind):
    for path in originals[::12]:
        copy = decode(saved(Image.open(path), kind, quality=95))
        assert assessor.image_model.cancer_risk(copy.view) == pytest.approx(
            assessor.image_model.cancer_risk(decode(path.read_bytes()).view), abs=0.05
        )


def test_photos_without_a_dermatoscope_are_sent_back(assessor, shared_data):
    paths = sorted((shared_data / "clinical_photos" / "calibration").iterdir())
    outcomes = [assessor.assess(decode(path.read_bytes()), NOTHING).outcome for path in paths]
    assert outcomes.count("retake") >= 0.95 * len(paths)
