"""The experiments of the EMCD paper, "Confidence Aware Neural Networks for Skin Cancer Detection".

They are repeated at its own layer widths and passes, over the bundle's quick encoder.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from tqdm import trange

from ml.evaluation.assessed import on_every_core
from ml.evaluation.nevus_task import Answers
from ml.serving.figures import NevusTask
from ml.serving.network import ImageNetwork
from ml.serving.recipe import HeadsRecipe
from ml.tables.labelled import LabelledImage
from ml.training.datasets import DataError, Datasets, labels_of, photo_of
from ml.training.export import with_fixed_masks
from ml.training.heads import Ensemble, fit_member
from ml.vocabulary import Diagnosis

# The paper does not say how long it trains: these steps are three passes over HAM10000.
PAPER_ENSEMBLE = HeadsRecipe(width_ranges=((512, 1024), (128, 512), (8, 128)), passes=200, steps=190)
BASE_WIDTHS = (512, 256, 64)
BASE_RUNS = 100


@dataclass(frozen=True)
class EmcdStudy:
    source: str
    base_runs: list[NevusTask]
    methods: dict[str, Answers]


def run_emcd_study(
    network: ImageNetwork, data: Datasets, *, recipe: HeadsRecipe = PAPER_ENSEMBLE, runs: int = BASE_RUNS
) -> EmcdStudy:
    """On HAM10000, as in the paper, if it is among the sources; otherwise on the first."""
    source = "ham10000" if any(row.source == "ham10000" for row in data.images) else data.images[0].source
    (train, train_positive), (test, positive) = (
        _features(
            network, [row for row in data.of_known_class(split) if row.source == source and row.diagnosis]
        )
        for split in ("train", "test")
    )

    def fitted(ensemble: Ensemble) -> Ensemble:
        for member in ensemble.members:
            weights = torch.ones(len(train))
            fit_member(
                member,
                train,
                train_positive.long(),
                weights,
                steps=recipe.steps,
                batch_size=recipe.batch_size,
            )
        return ensemble.eval()

    @torch.no_grad()
    def answers(ensemble: Ensemble, *, dropout: bool) -> Answers:
        model = with_fixed_masks(ensemble, passes=recipe.passes, seed=0) if dropout else ensemble
        means = [model(rows[:, None]).softmax(3)[..., 1].mean((0, 2)) for rows in torch.split(test, 32)]
        return Answers(torch.cat(means).double().numpy(), positive.numpy())

    base_runs = []
    for seed in trange(runs, desc="Base network"):
        torch.manual_seed(seed)
        base = fitted(Ensemble([BASE_WIDTHS], inputs=train.shape[1], classes=2, dropout=recipe.dropout))
        base_runs.append(answers(base, dropout=False).figures())
    ensemble = fitted(Ensemble.random(recipe, inputs=train.shape[1], classes=2, seed=0))
    methods = {
        "MCD": answers(base, dropout=True),
        "Ensemble": answers(ensemble, dropout=False),
        "EMCD": answers(ensemble, dropout=True),
    }
    return EmcdStudy(source, base_runs, methods)


def _features(network: ImageNetwork, rows: list[LabelledImage]) -> tuple[Tensor, Tensor]:
    """The last class token and mean token, computed once for all runs."""
    positive = labels_of(rows) != Diagnosis.NV.column
    if not 0 < positive.sum() < len(rows):
        raise DataError("The EMCD paper's task needs nevi and other lesions in the train and test splits.")
    features = on_every_core(
        lambda row: network.run(photo_of(row).view).descriptor[1:].ravel(), rows, "Encoding"
    )
    return torch.from_numpy(np.stack(features)), torch.from_numpy(positive)
