"""The report's plots, each as SVG text."""

import io
from collections.abc import Iterator, Mapping
from typing import TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.metrics import ConfusionMatrixDisplay, roc_curve

from ml.evaluation.assessed import Assessed
from ml.evaluation.metrics import Reliability
from ml.evaluation.nevus_task import Answers
from ml.serving.emcd import entropy
from ml.vocabulary import DIAGNOSES

Item = TypeVar("Item")
ENTROPY_THRESHOLDS = np.linspace(0.02, 0.68, 34)


def bundle_plots(sources: Mapping[str, Assessed]) -> dict[str, str]:
    """`sources` hold only images with probabilities."""
    classed = {name: source.classed for name, source in sources.items() if source.classed.rows}
    return {
        "Reliability, eight classes": _reliability(
            {name: Reliability.of(source.probabilities, source.labels) for name, source in classed.items()}
        ),
        "ROC of cancer risk, and risk against coverage": _curves(sources),
        "Confusion matrix": _confusion(classed),
    }


def uncertainty_plots(methods: Mapping[str, Answers]) -> dict[str, str]:
    return {
        "Reliability, nevus against the rest": _reliability(
            {name: one.reliability for name, one in methods.items()}
        ),
        "Entropy of right and wrong answers": _entropy_histograms(methods),
        "Uncertainty measures across thresholds": _threshold_curves(methods),
    }


def _figure(panels: int) -> Figure:
    return Figure(figsize=(3.8 * panels, 3.6), layout="constrained")


def _panels(figure: Figure, items: Mapping[str, Item]) -> Iterator[tuple[Axes, Item]]:
    for axes, (name, item) in zip(
        figure.subplots(1, len(items), squeeze=False)[0], items.items(), strict=True
    ):
        axes.set_title(name, parse_math=False)
        yield axes, item


def _svg(figure: Figure) -> str:
    figure.savefig(file := io.StringIO(), format="svg", metadata={"Date": None})
    return file.getvalue()


def _reliability(curves: Mapping[str, Reliability]) -> str:
    figure = _figure(len(curves))
    for axes, curve in _panels(figure, curves):
        axes.plot([0, 1], [0, 1], ":", color="grey")
        axes.scatter(curve.confidence, curve.accuracy, s=6 * np.sqrt(curve.predictions))
        axes.text(0.03, 0.93, f"ECE {curve.error:.3f}")
        axes.set(xlabel="Confidence (larger dots hold more images)", ylabel="Accuracy")
    return _svg(figure)


def _curves(sources: Mapping[str, Assessed]) -> str:
    figure = _figure(2)
    roc, coverage = figure.subplots(1, 2)
    for name, source in sources.items():
        if 0 < source.is_cancer.sum() < len(source.rows):
            roc.plot(*roc_curve(source.is_cancer, source.cancer_risk)[:2], label=name)
        classed = source.classed
        wrong = (classed.probabilities.argmax(1) != classed.labels)[entropy(classed.probabilities).argsort()]
        answered = np.arange(1, len(wrong) + 1)
        coverage.plot(answered / len(wrong), wrong.cumsum() / answered, label=name)
    roc.set(xlabel="1 - specificity", ylabel="Sensitivity")
    coverage.set(xlabel="Share answered, lowest entropy first", ylabel="Error among them")
    coverage.legend()
    return _svg(figure)


def _confusion(sources: Mapping[str, Assessed]) -> str:
    figure = _figure(len(sources))
    for axes, source in _panels(figure, sources):
        ConfusionMatrixDisplay.from_predictions(
            source.labels,
            source.probabilities.argmax(1),
            labels=range(len(DIAGNOSES)),
            display_labels=DIAGNOSES,
            xticks_rotation="vertical",
            cmap="Blues",
            colorbar=False,
            ax=axes,
        )
    return _svg(figure)


def _entropy_histograms(methods: Mapping[str, Answers]) -> str:
    figure = _figure(len(methods))
    for axes, answers in _panels(figure, methods):
        for label, rows in (("Right", answers.correct), ("Wrong", ~answers.correct)):
            if rows.any():
                axes.hist(
                    answers.entropy[rows], 20, range=(0, np.log(2)), density=True, alpha=0.6, label=label
                )
        axes.set(xlabel="Entropy, nats", ylabel="Density")
        axes.legend()
    return _svg(figure)


def _threshold_curves(methods: Mapping[str, Answers]) -> str:
    figure = _figure(4)
    for axes, measure in _panels(figure, {name: name.lower() for name in ("UAcc", "USen", "USpe", "UPre")}):
        for name, answers in methods.items():
            values = [getattr(answers.uncertainty(threshold), measure) for threshold in ENTROPY_THRESHOLDS]
            axes.plot(ENTROPY_THRESHOLDS, values, label=name)
        axes.set(xlabel="Entropy threshold, nats", ylim=(0, 1))
    axes.legend()
    return _svg(figure)
