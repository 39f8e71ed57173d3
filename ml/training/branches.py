"""The two ways to get the graphs of an encoder and its heads: train both, or refit the heads alone."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from tqdm import tqdm

from ml.photos.views import VIEW_SIDE
from ml.serving.bundle import Bundle
from ml.serving.network import ImageNetwork, graph_names
from ml.serving.recipe import Branch
from ml.tables.labelled import LabelledImage
from ml.training.augment import random_views, recapture, resize
from ml.training.datasets import path_of, possible_classes_of
from ml.training.export import export_encoder, export_heads
from ml.training.familiarity import Familiarity
from ml.training.features import Features, extract_features
from ml.training.fine_tune import fine_tune
from ml.training.heads import Ensemble, fit_heads
from ml.training.loop import best_device
from ml.training.master import load_encoder, load_ensemble, save_weights
from ml.training.pictures import load_pictures
from ml.training.teachers import train_teacher

MASTER_WEIGHTS = "master_weights"
# The encoder has not seen a clinic's own images, so their labels can be trusted with more of the target.
REFIT_LABEL_WEIGHT = 0.5
REFIT_VIEWS = 2


def train_branch(
    branch: Branch, rows: Sequence[LabelledImage], clinical_photos: Sequence[Path], *, work: Path, out: Path
) -> None:
    """Keeps checkpoints and master weights in `work`, and carries on from whatever is there."""
    master, features_file = work / MASTER_WEIGHTS, _features_file(branch, work)
    if not features_file.exists():
        _train_encoder(branch, rows, clinical_photos, work)
    encoder, _ = load_encoder(master, branch)
    features = Features(**load_file(features_file))
    embeddings = features.embeddings.float()
    with torch.no_grad():
        answers = encoder.classifier(embeddings).softmax(2)
    save_weights(
        fit_heads(branch.heads, embeddings, features.labels, answers, seed=branch.seed), master, branch
    )
    export_master_weights(master, branch, out)


def export_master_weights(master: Path, branch: Branch, out: Path) -> None:
    export_encoder(*load_encoder(master, branch), branch.encoder, out / graph_names(branch.number).encoder)
    _export_heads(load_ensemble(master, branch), branch, out)


def refit_heads(branch: Branch, rows: Sequence[LabelledImage], base: Bundle, *, out: Path) -> None:
    """New heads, which learn from the labels and from the old heads' answers, over the base's own encoder."""
    network = ImageNetwork(base.folder, branch.number)
    torch.manual_seed(branch.seed)
    outputs = []
    for picture in tqdm(load_pictures([path_of(row) for row in rows], torch.device("cpu")), "Encoding"):
        views = recapture(resize(random_views(picture.expand(REFIT_VIEWS, -1, -1, -1)), VIEW_SIDE))
        pixels = (views * 255).round().byte().permute(0, 2, 3, 1).contiguous().numpy()
        results = map(network.run, pixels)
        outputs.append([(output.embedding, output.logits.mean((0, 1))) for output in results])
    embeddings, logits = (
        torch.from_numpy(np.array([[view[part] for view in image] for image in outputs])).transpose(0, 1)
        for part in (0, 1)
    )
    heads = branch.heads.model_copy(update={"label_weight": REFIT_LABEL_WEIGHT})
    labels = torch.from_numpy(possible_classes_of(rows))
    _export_heads(fit_heads(heads, embeddings, labels, logits.softmax(2), seed=branch.seed), branch, out)
    encoder = graph_names(branch.number).encoder
    shutil.copyfile(base.folder / encoder, out / encoder)


def _export_heads(ensemble: Ensemble, branch: Branch, out: Path) -> None:
    path = out / graph_names(branch.number).heads
    export_heads(ensemble, passes=branch.heads.passes, seed=branch.seed, path=path)


def _features_file(branch: Branch, work: Path) -> Path:
    """Written last, so it shows that the master weights are those of this many epochs."""
    return work / f"features-{branch.number + 1}-{branch.encoder.epochs:g}.safetensors"


def _train_encoder(
    branch: Branch, rows: Sequence[LabelledImage], clinical_photos: Sequence[Path], work: Path
) -> None:
    for stale in work.glob(f"features-{branch.number + 1}-*"):
        stale.unlink()
    device = best_device()
    pictures = load_pictures([path_of(row) for row in rows], device)
    labels = torch.from_numpy(possible_classes_of(rows)).to(device)
    teachers = [
        train_teacher(
            teacher, pictures, labels, seed=branch.seed + number, checkpoint=work / f"teacher-{number}.pt"
        )
        for number, teacher in enumerate(branch.teachers, start=1)
    ]
    encoder = fine_tune(
        branch.encoder,
        pictures,
        labels,
        clinical_photos=load_pictures(clinical_photos, device),
        teachers=teachers,
        seed=branch.seed,
        checkpoint=work / f"encoder-{branch.number + 1}.pt",
    )
    save_weights(encoder, work / MASTER_WEIGHTS, branch)
    features = extract_features(encoder, pictures, labels, branch.heads, seed=branch.seed)
    familiarity = Familiarity(encoder.backbone.embed_dim)
    familiarity.fit(features.descriptors)
    save_weights(familiarity, work / MASTER_WEIGHTS, branch)
    save_file(features._asdict(), partial := work / "features.partial")
    partial.replace(_features_file(branch, work))
