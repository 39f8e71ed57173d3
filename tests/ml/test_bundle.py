import json
import shutil

import pytest

from ml.serving.assessor import Assessor
from ml.serving.bundle import SELF_TEST_FILE, SHIPPED_BUNDLE, BundleError, load_bundle, seal_bundle

FILES = sorted(path.name for path in SHIPPED_BUNDLE.iterdir())


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SHIPPED_BUNDLE, tmp_path / "bundle")


def test_the_shipped_bundle_is_small_and_holds_no_image_id():
    sizes = [(SHIPPED_BUNDLE / name).stat().st_size for name in FILES]
    assert sum(sizes) <= 90e6 and max(sizes) <= 50e6
    assert not any(b"ISIC_" in (SHIPPED_BUNDLE / name).read_bytes() for name in FILES)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(b"{}")])
def test_a_missing_or_damaged_file_is_named(folder, name, harm):
    harm(folder / name)
    with pytest.raises(BundleError, match=name):
        load_bundle(folder)


def test_an_edited_threshold_is_noticed(folder):
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["model"]["thresholds"]["benign_melanoma_risk"] = 0.2
    (folder / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(BundleError, match="edited"):
        load_bundle(folder)


def test_the_version_follows_the_model_and_not_its_figures(folder):
    bundle = seal_bundle(folder, load_bundle(folder).model)
    (folder / "figures.json").unlink()
    assert seal_bundle(folder, bundle.model).version == bundle.version
    stricter = bundle.model.model_copy(
        update={"thresholds": bundle.thresholds.model_copy(update={"max_entropy": 1})}
    )
    assert seal_bundle(folder, stricter).version == load_bundle(folder).version != bundle.version


def test_a_bundle_that_computes_other_results_is_refused(folder):
    model = load_bundle(folder).model
    expected = json.loads((folder / SELF_TEST_FILE).read_text())
    expected["logits"][0] += 0.5
    (folder / SELF_TEST_FILE).write_text(json.dumps(expected))
    with pytest.raises(BundleError, match="self-test"):
        Assessor(seal_bundle(folder, model))


def test_a_graph_that_cannot_be_run_is_refused(folder):
    model = load_bundle(folder).model
    (folder / "heads.onnx").write_bytes(b"not a graph")
    with pytest.raises(BundleError, match="cannot be run"):
        Assessor(seal_bundle(folder, model))
