from pathlib import Path

import numpy as np
import pytest

from ml.schemas.presentation import Presentation
from ml.serving.bcc.scorer import BccScorer
from ml.serving.bcc.spec import Recipe
from ml.tables.labelled import LabelledImage, read_labelled
from ml.vocabulary import FINDINGS, Diagnosis

# The chance of a finding in a BCC and in a nevus. Ulceration runs the wrong way on purpose.
CHANCES = {"arborizing_telangiectasia": (0.6, 0.05), "pigment_network": (0.05, 0.6), "ulceration": (0.1, 0.4)}


@pytest.fixture(scope="session")
def simulate():
    """Makes up lesions, half of them BCC; `size` maps (is_bcc, rng) to a size in mm or None."""

    def simulate(count=900, size=lambda is_bcc, rng: None, findings=tuple(f.name for f in FINDINGS)):
        rng = np.random.default_rng(0)
        return [
            LabelledImage(
                image_id=str(number),
                path=None,
                source="simulated",
                diagnosis=Diagnosis.BCC if (is_bcc := number % 2 == 0) else Diagnosis.NV,
                raw_diagnosis="",
                malignant=is_bcc,
                lesion_group=str(number),
                split="train" if number % 3 else "calibration",
                presentation=Presentation(
                    patient={
                        "age": int(rng.integers(20, 70)) + 15 * is_bcc,
                        "sex": rng.choice(["male", "female"]),
                    },
                    lesion={"site": rng.choice(["trunk", "head_neck"]), "size_mm": size(is_bcc, rng)},
                    findings={
                        name: bool(rng.random() < CHANCES.get(name, (0.2, 0.2))[not is_bcc])
                        for name in findings
                    },
                ),
                skin_tone=None,
            )
            for number in range(count)
        ]

    return simulate


@pytest.fixture(scope="session")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="session")
def fit(torch, tmp_path_factory):
    from ml.training.bcc.fit import fit_bcc_network

    def fit(rows, epochs=400, seed=0):
        graph = tmp_path_factory.mktemp("bcc") / "bcc.onnx"
        recipe = Recipe(particles=20, epochs=epochs, masked_copies=8)
        return graph, fit_bcc_network(rows, graph, seed=seed, recipe=recipe)

    return fit


@pytest.fixture(scope="session")
def scorer(fit, simulate):
    return BccScorer(*fit(simulate()))


@pytest.fixture(scope="session")
def public_data():
    folder = Path(__file__).parents[4] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs ../shared/data")
    return folder


@pytest.fixture(scope="session")
def findings_rows(public_data):
    return read_labelled(public_data / "findings.csv")
