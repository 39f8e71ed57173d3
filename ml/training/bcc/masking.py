"""Copies of the training rows with fields hidden, the way clinicians leave a form part-filled."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ml.serving.bcc.inputs import FINDING_FIELDS, field_of, finding_input

CLINICAL_FIELD_KEPT = 0.75


def masked_copies(
    inputs: Tensor, names: Sequence[str], is_bcc: Tensor, copies: int, generator: torch.Generator
) -> Tensor:
    """Inputs (row, input) to (copies * row, input), the rows in the same order in every copy."""
    fields = list(dict.fromkeys(field_of(name) for name in names))
    field_index = torch.tensor([fields.index(field_of(name)) for name in names])
    is_finding = torch.tensor([field in FINDING_FIELDS for field in fields])
    is_absence = torch.tensor([name == finding_input(field_of(name), False) for name in names])

    # Of every eight copies, two keep all findings, one those present, two a random share and three a few.
    style = (torch.arange(copies) % 8).view(-1, 1, 1)
    share = torch.rand(copies, len(inputs), 1, generator=generator)
    finding_chance = torch.where(style < 3, 1.0, torch.where(style < 5, share, share / 4))

    # If size is recorded mostly for cancers, leaving it out must not read as benign: hide a clinical
    # field until both cohorts show it equally often.
    recorded = torch.zeros(len(inputs), len(fields)).index_add(1, field_index, inputs.abs()) > 0
    rates = torch.stack([recorded[cohort].float().mean(0) for cohort in (~is_bcc, is_bcc)])
    clinical_chance = (CLINICAL_FIELD_KEPT * rates.amin(0) / rates).nan_to_num()[is_bcc.long()]

    draws = torch.rand(copies, len(inputs), len(fields), generator=generator)
    kept = (draws < finding_chance.where(is_finding, clinical_chance))[..., field_index]
    return (inputs * (kept & ~((style == 2) & is_absence))).flatten(end_dim=1)
