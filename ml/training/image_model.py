"""The two ways to get the image model's graphs: train it whole, or refit its heads on a finished encoder."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from tqdm import tqdm

from ml.photos.views import VIEW_SIDE
from ml.serving.bundle import Bundle
from ml.serving.network import ENCODER_GRAPH, HEADS_GRAPH, ImageNetwork
from ml.serving.recipe import Recipe
from ml.tables.labelled import LabelledImage
from ml.training.augment import random_views, recapture, resize
from ml.training.datasets import labels_of, path_of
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
FEATURES_FILE = "features.safetensors"
# The encoder has not seen a clinic's own images, so their labels can be trusted with more of the target.
REFIT_LABEL_WEIGHT = 0.5
REFIT_VIEWS = 2


def train_image_model(
    rows: Sequence[LabelledImage], clinical_photos: Sequence[Path], recipe: Recipe, *, work: Path, out: Path
) -> None:
    """Keeps checkpoints and master weights in `work`, and carries on from whatever is there."""
    labels = torch.from_numpy(labels_of(rows))
    master = work / MASTER_WEIGHTS
    if not (work / FEATURES_FILE).exists():
        _train_encoder(rows, labels, clinical_photos, recipe, work)
    encoder, _ = load_encoder(master, recipe)
    embeddings = Features(**load_file(work / FEATURES_FILE)).embeddings.float()
    with torch.no_grad():
        answers = encoder.classifier(embeddings).softmax(2)
    save_weights(fit_heads(recipe.heads, embeddings, labels, answers, seed=recipe.seed), master)
    export_master_weights(master, recipe, out)


def export_master_weights(master: Path, recipe: Recipe, out: Path) -> None:
    export_encoder(*load_encoder(master, recipe), recipe.encoder, out / ENCODER_GRAPH)
    _export_heads(load_ensemble(master, recipe), recipe, out)


def refit_heads(rows: Sequence[LabelledImage], base: Bundle, recipe: Recipe, *, out: Path) -> None:
    """New heads, which learn from the labels and from the old heads' answers, over the base's own encoder."""
    network = ImageNetwork(base.folder)
    torch.manual_seed(recipe.seed)
    outputs = []
    for picture in tqdm(load_pictures([path_of(row) for row in rows], torch.device("cpu")), "Encoding"):
        views = resize(recapture(random_views(picture.expand(REFIT_VIEWS, -1, -1, -1))), VIEW_SIDE)
        pixels = (views * 255).round().byte().permute(0, 2, 3, 1).contiguous().numpy()
        results = map(network.run, pixels)
        outputs.append([(output.embedding, output.logits.mean((0, 1))) for output in results])
    embeddings, logits = (
        torch.from_numpy(np.array([[view[part] for view in image] for image in outputs])).transpose(0, 1)
        for part in (0, 1)
    )
    heads = recipe.heads.model_copy(update={"label_weight": REFIT_LABEL_WEIGHT})
    labels = torch.from_numpy(labels_of(rows))
    _export_heads(fit_heads(heads, embeddings, labels, logits.softmax(2), seed=recipe.seed), recipe, out)
    shutil.copyfile(base.folder / ENCODER_GRAPH, out / ENCODER_GRAPH)


def _export_heads(ensemble: Ensemble, recipe: Recipe, out: Path) -> None:
    export_heads(ensemble, passes=recipe.heads.passes, seed=recipe.seed, path=out / HEADS_GRAPH)


def _train_encoder(
    rows: Sequence[LabelledImage], labels: Tensor, clinical_photos: Sequence[Path], recipe: Recipe, work: Path
) -> None:
    device = best_device()
    pictures, labels = load_pictures([path_of(row) for row in rows], device), labels.to(device)
    teachers = [
        train_teacher(
            teacher, pictures, labels, seed=recipe.seed + number, checkpoint=work / f"teacher-{number}.pt"
        )
        for number, teacher in enumerate(recipe.teachers, start=1)
    ]
    encoder = fine_tune(
        recipe.encoder,
        pictures,
        labels,
        clinical_photos=load_pictures(clinical_photos, device),
        teachers=teachers,
        seed=recipe.seed,
        checkpoint=work / "encoder.pt",
    )
    save_weights(encoder, work / MASTER_WEIGHTS)
    features = extract_features(encoder, pictures, views=recipe.heads.views, seed=recipe.seed)
    familiarity = Familiarity(encoder.backbone.embed_dim)
    familiarity.fit(features.descriptors)
    save_weights(familiarity, work / MASTER_WEIGHTS)
    save_file(features._asdict(), partial := work / "features.partial")
    partial.replace(work / FEATURES_FILE)
