"""Scoring entered findings with the fitted graph."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ml.schemas.presentation import Presentation
from ml.serving.bcc.inputs import finding_input, input_matrix, named_inputs
from ml.serving.bcc.spec import GRAPH_INPUT, GRAPH_OUTPUT, BccSpec
from ml.serving.graphs import open_graph


@dataclass(frozen=True)
class FindingsScore:
    """BCC against benign lesions only. A low score says nothing about other cancers."""

    probability: float
    # For each assessed finding, the probability minus the probability with that finding not assessed.
    effects: dict[str, float]
    # The log-odds minus those of the same patient with no finding assessed, so zero means that the
    # findings say nothing, whatever the share of BCC in the training table.
    evidence: float


class BccScorer:
    """Thread-safe."""

    def __init__(self, graph: Path, spec: BccSpec) -> None:
        self._session = open_graph(graph)
        self._inputs = spec.inputs
        self._columns = {name: column for column, name in enumerate(spec.inputs)}

    def score(self, presentation: Presentation) -> FindingsScore | None:
        """None unless a finding that the network was trained on is assessed."""
        findings = presentation.assessed_findings
        columns = {
            name: self._columns[key]
            for name, present in findings.items()
            if (key := finding_input(name, present)) in self._columns
        }
        if not columns:
            return None
        # Row 0 is as entered, row 1 has no finding, and each further row lacks one.
        batch = input_matrix([named_inputs(presentation)], self._inputs).repeat(2 + len(columns), axis=0)
        assessed = list(columns.values())
        batch[1, assessed] = 0
        batch[range(2, len(batch)), assessed] = 0
        log_odds = self._session.run([GRAPH_OUTPUT], {GRAPH_INPUT: batch})[0].astype(np.float64)
        probability, _, *without = (1 / (1 + np.exp(-log_odds))).tolist()
        effects = {name: probability - other for name, other in zip(columns, without, strict=True)}
        return FindingsScore(
            probability=probability,
            effects={str(name): effects.get(name, 0.0) for name in findings},
            evidence=float(log_odds[0] - log_odds[1]),
        )
