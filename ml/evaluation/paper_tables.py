"""Our figures beside the two papers' tables."""

from collections.abc import Mapping
from statistics import fmean, pstdev
from typing import NamedTuple

from ml.evaluation.bcc.study_result import METHOD_LABELS, StudyTable
from ml.evaluation.metrics import UncertaintyMatrix
from ml.evaluation.nevus_task import PAPER_USPE, Answers
from ml.serving.figures import NevusTask

PAPER_THRESHOLD = 0.4
# The mean and standard deviation over 100 runs.
_TABLE_1 = {
    "accuracy": (0.836, 0.007),
    "sensitivity": (0.734, 0.024),
    "specificity": (0.887, 0.012),
    "auc": (0.908, 0.005),
}
# UAcc, USen, USpe and UPre.
_TABLE_2 = {
    "MCD": (0.76, 0.671, 0.77, 0.344),
    "Ensemble": (0.848, 0.52, 0.88, 0.44),
    "EMCD": (0.83, 0.58, 0.83, 0.41),
}


class Table(NamedTuple):
    header: list[str]
    rows: list[list[object]]


def base_network_table(runs: list[NevusTask]) -> Table:
    ours = {measure: [getattr(run, measure) for run in runs] for measure in _TABLE_1}
    return Table(
        ["Measure", "Mean", "SD", "Paper's mean", "Paper's SD"],
        [[measure, fmean(values), pstdev(values), *_TABLE_1[measure]] for measure, values in ours.items()],
    )


def uncertainty_table(methods: Mapping[str, Answers]) -> Table:
    rows: list[list[object]] = []
    for name, answers in methods.items():
        at_threshold = answers.uncertainty(PAPER_THRESHOLD)
        rows.append([name, *_measures(at_threshold), answers.reliability.error, *at_threshold])
        at_uspe = UncertaintyMatrix.at_uspe(
            answers.correct, answers.entropy, _TABLE_2.get(name, (0, 0, PAPER_USPE))[2]
        )
        rows.append(
            [f"{name}, at the paper's USpe", *_measures(at_uspe), answers.reliability.error, *at_uspe]
        )
    rows += [
        [f"Paper's {name}", *figures, 0.047 if name == "EMCD" else None, *[None] * 4]
        for name, figures in _TABLE_2.items()
    ]
    return Table(["Method", "UAcc", "USen", "USpe", "UPre", "ECE", "TC", "FU", "FC", "TU"], rows)


def bcc_table(study: StudyTable) -> Table:
    def beside(ours: float, papers: float | None) -> str:
        return f"{ours:.3f}" if papers is None else f"{ours:.3f} ({papers:.3f})"

    return Table(
        ["Combination", "Feature groups", *METHOD_LABELS.values()],
        [
            [
                row.combination,
                ", ".join(row.groups),
                *(beside(row.auc[method], row.paper_auc.get(method)) for method in METHOD_LABELS),
            ]
            for row in study.rows
        ],
    )


def _measures(matrix: UncertaintyMatrix) -> list[float]:
    return [matrix.uacc, matrix.usen, matrix.uspe, matrix.upre]
