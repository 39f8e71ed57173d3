import pytest

pytest.importorskip("torch")

import torch

from ml.serving.recipe import EncoderRecipe
from ml.training import fine_tune, loop
from ml.training.datasets import DataError

TINY = EncoderRecipe(backbone="test_vit", pretrained=False, epochs=3, batch_size=2, pool_after=1)


def tuned(checkpoint, seed=0, **changes):
    pictures = torch.randint(
        256, (4, 3, 288, 384), dtype=torch.uint8, generator=torch.Generator().manual_seed(1)
    )
    encoder = fine_tune.fine_tune(
        TINY.model_copy(update=changes),
        pictures,
        torch.eye(8, dtype=torch.bool)[[0, 1, 4, 4]],
        clinical_photos=pictures[:1],
        teachers=[],
        seed=seed,
        checkpoint=checkpoint,
    )
    return torch.nn.utils.parameters_to_vector(encoder.parameters())


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    unbroken = tuned(tmp_path / "unbroken.pt")
    assert not torch.equal(unbroken, tuned(tmp_path / "other.pt", seed=1))

    steps, recapture = [], fine_tune.recapture

    def interrupt_the_fourth_step(views):
        steps.append(None)
        if len(steps) == 4:
            raise KeyboardInterrupt
        return recapture(views)

    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(fine_tune, "recapture", interrupt_the_fourth_step)
    with pytest.raises(KeyboardInterrupt):
        tuned(tmp_path / "broken.pt")
    assert torch.equal(tuned(tmp_path / "broken.pt"), unbroken)
    assert len(steps) == 4 + 3


def test_a_finished_run_can_be_made_longer_but_not_shorter(tmp_path):
    short = tuned(tmp_path / "run.pt", frozen_blocks=1, int8_share=0)
    longer = tuned(tmp_path / "run.pt", frozen_blocks=1, int8_share=0, epochs=5)
    assert torch.equal(longer, tuned(tmp_path / "unbroken.pt", frozen_blocks=1, int8_share=0, epochs=5))
    assert torch.equal(tuned(tmp_path / "run.pt", frozen_blocks=1, int8_share=0), short)
    with pytest.raises(DataError, match="epochs or more"):
        tuned(tmp_path / "run.pt", frozen_blocks=1, int8_share=0, epochs=2)


def test_a_label_of_several_classes_is_met_by_their_sum():
    probabilities = torch.tensor([[0.1, 0.2, 0.3, 0.4]])
    loss = loop.label_loss(probabilities.log(), torch.tensor([[False, False, True, True]]))
    assert loss.neg().exp().item() == pytest.approx(0.7)
