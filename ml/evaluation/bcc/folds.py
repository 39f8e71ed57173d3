"""Repeated cross-validation with all folds side by side."""

import torch
from sklearn.model_selection import StratifiedGroupKFold
from torch import Tensor


def held_out_masks(is_bcc: Tensor, groups: list[str], folds: int, repeats: int, seed: int) -> Tensor:
    """(repeats * folds, lesion), true where the lesion is held out. Stratified, and keeps groups whole."""
    masks = torch.zeros(repeats, folds, len(is_bcc), dtype=torch.bool)
    for repeat in range(repeats):
        splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed * repeats + repeat)
        for fold, (_, held_out) in enumerate(splitter.split(groups, is_bcc.numpy(), groups)):
            masks[repeat, fold, held_out] = True
    return masks.flatten(end_dim=1)


def fold_aucs(scores: Tensor, is_bcc: Tensor, held_out: Tensor) -> Tensor:
    """Scores (fold, lesion) to the AUC of each fold's held-out lesions. A tie counts half."""
    cases, controls = held_out & is_bcc, held_out & ~is_bcc
    ranked = scores.where(controls, torch.inf).sort().values
    beaten = (torch.searchsorted(ranked, scores) + torch.searchsorted(ranked, scores, right=True)) / 2
    return (beaten * cases).sum(-1) / (cases.sum(-1) * controls.sum(-1))
