"""What speed costs: the served graphs against float32 PyTorch with 200 fresh dropout passes."""

import numpy as np
import torch
from numpy.typing import NDArray

from benchmarks.photos import DATA
from benchmarks.timing import report
from ml.evaluation.assessed import Assessed
from ml.evaluation.metrics import auc
from ml.schemas.assessment import Outcome
from ml.serving.assessor import Assessor
from ml.serving.bundle import load_bundle
from ml.serving.network import ImageNetwork, Output
from ml.serving.recipe import Branch
from ml.training.datasets import read_datasets
from ml.training.master import SHIPPED_MASTER_WEIGHTS, load_encoder, load_ensemble

PASSES = 200


class Float32Network(ImageNetwork):
    def __init__(self, branch: Branch) -> None:
        self.encoder, self.familiarity = load_encoder(SHIPPED_MASTER_WEIGHTS, branch)
        self.ensemble = load_ensemble(SHIPPED_MASTER_WEIGHTS, branch).train()

    @torch.inference_mode()
    def run(self, view: NDArray[np.uint8]) -> Output:
        embedding, dermoscopy_logit, descriptor = self.encoder(
            torch.tensor(view).permute(2, 0, 1)[None] / 255
        )
        logits, distances = self.ensemble(embedding.expand(PASSES, -1)), self.familiarity(descriptor)
        return Output(
            logits.numpy(),
            distances[0].numpy(),
            dermoscopy_logit.item(),
            embedding[0].numpy(),
            descriptor[0].numpy(),
        )


def main() -> None:
    bundle = load_bundle()
    served, exact = Assessor(bundle, threads=1), Assessor(bundle, threads=1)
    exact.image_model.networks = [Float32Network(branch) for branch in bundle.model.recipe.branches]
    torch.manual_seed(0)
    torch.set_num_threads(1)
    data = read_datasets([DATA / "ham10000", DATA / "milk10k"], splits=DATA / "splits.csv")
    for split in ("calibration", "test"):
        ours, theirs = (Assessed.of(one, data.of_known_class(split), split) for one in (served, exact))
        same = np.mean(
            [a.outcome is b.outcome for a, b in zip(ours.assessments, theirs.assessments, strict=True)]
        )
        report(f"{split}: share with the same outcome", float(same), ">= 0.98", f"of {len(ours.rows)}")
        cleared = ours.is_cancer & ours.ending(Outcome.LIKELY_BENIGN) & theirs.ending(Outcome.SUSPICIOUS)
        report(f"{split}: cancers from suspicious to likely benign", int(cleared.sum()), "0", "")
        for source in sorted({row.source for row in ours.rows}):
            parts = [one.by(lambda row: row.source)[source].scored for one in (ours, theirs)]
            int8, float32 = (auc(part.is_cancer, part.cancer_risk) for part in parts)
            report(
                f"{split}: {source} AUC lost, in thousandths", 1000 * (float32 - int8), "<= 3", f"{int8:.4f}"
            )
