import shutil

import pytest

pytest.importorskip("torch")

from ml.serving.bundle import BCC_GRAPH, load_bundle
from ml.serving.recipe import Part, Recipe
from ml.training.datasets import DataError, read_datasets
from ml.training.pipeline import train
from tests.ml.photos.samples import lesion
from tests.samples import encoded


def test_a_few_findings_do_not_stop_a_refit_of_the_heads(tmp_path, caplog):
    lines = ["image_id,diagnosis,split,ulceration"]
    for number in range(20):
        (tmp_path / f"{number}.jpg").write_bytes(encoded(lesion().rotate(number)))
        split, finding = "train" if number < 10 else "calibration", "yes" if number < 3 else ""
        lines.append(f"{number},{('bcc', 'nv')[number % 2]},{split},{finding}")
    (tmp_path / "labels.csv").write_text("\n".join(lines))
    data, base = read_datasets([tmp_path]), load_bundle()
    recipe = Recipe(heads={"members": 2, "passes": 4, "steps": 10})
    options = {"recipe": recipe, "base": base, "work": tmp_path, "out": tmp_path / "bundle"}

    bundle = train(data, part=Part.HEADS, **options)

    assert (bundle.folder / BCC_GRAPH).read_bytes() == (base.folder / BCC_GRAPH).read_bytes()
    assert (bundle.model.bcc, bundle.model.fusion) == (base.model.bcc, base.model.fusion)
    assert "there are 2 and 1. The base bundle's BCC network is kept." in caplog.text
    with pytest.raises(DataError, match="needs 20 BCCs"):
        train(data, part=Part.BCC, **options)


def test_a_stray_clinical_photo_does_not_loosen_a_refits_checks(tmp_path, shared_data):
    photos = sorted((shared_data / "originals").glob("*.jpg"))[:24]
    stray = next(iter(sorted((shared_data / "clinical_photos").rglob("*.*"))))
    base, recipe = load_bundle(), Recipe(heads={"members": 2, "passes": 4, "steps": 10})

    def refit(name, files):
        folder, lines = tmp_path / name, ["image_id,diagnosis,split"]
        folder.mkdir()
        for number, file in enumerate(files):
            shutil.copyfile(file, folder / f"{number}{file.suffix}")
            lines.append(f"{number},{('bcc', 'nv')[number % 2]},{'train' if number < 12 else 'calibration'}")
        (folder / "labels.csv").write_text("\n".join(lines))
        options = {"recipe": recipe, "base": base, "work": folder, "out": tmp_path / f"{name}-bundle"}
        return train(read_datasets([folder]), part=Part.HEADS, **options).model.calibration

    clean, mixed = refit("clean", photos), refit("mixed", [*photos, stray])
    assert mixed.min_dermoscopy_logit == base.model.calibration.min_dermoscopy_logit
    assert mixed.encoders[0].distance_limits == clean.encoders[0].distance_limits
    with pytest.raises(DataError, match="looks dermoscopic"):
        refit("strays", [stray] * 24)
