from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("torch")

import onnx
import onnxruntime
from sklearn.metrics import roc_auc_score

from ml.schemas.presentation import Presentation
from ml.serving.bcc.scorer import BccScorer
from ml.serving.bcc.spec import BccSpec, CohortCounts
from ml.training.bcc.cohorts import bcc_and_benign, is_bcc
from ml.training.bcc.graph import write_graph
from ml.training.bcc.network import forward, weight_count


def test_the_graph_agrees_with_pytorch_and_holds_no_metadata(torch, tmp_path):
    generator = torch.Generator().manual_seed(0)
    weights, inputs = (torch.randn(size, generator=generator) for size in ((weight_count(9),), (50, 9)))
    write_graph(weights, path := tmp_path / "bcc.onnx")
    (served,) = onnxruntime.InferenceSession(path).run(None, {"inputs": inputs.numpy()})
    np.testing.assert_allclose(served, forward(weights, inputs), atol=1e-5)
    model = onnx.load(path)
    onnx.checker.check_model(model, full_check=True)
    assert not any(part.metadata_props or part.doc_string for part in (model, model.graph, *model.graph.node))
    assert list(tmp_path.iterdir()) == [path]


def test_the_seed_decides_the_graph_and_test_rows_do_not(fit, simulate):
    rows = simulate(300)
    test_rows = [replace(row, split="test") for row in rows[:90:2]]
    first, with_test_rows, reseeded = (
        fit(table, epochs=30, seed=seed)[0].read_bytes()
        for table, seed in ((rows, 0), (test_rows + rows, 0), (rows, 1))
    )
    assert first == with_test_rows != reseeded


def test_the_spec_names_unused_fields_and_survives_json(fit, simulate):
    _, spec = fit(simulate(300), epochs=30)
    assert spec.unused_fields == ("size_mm", "ethnicity", "geography")
    assert spec.train_rows == CohortCounts(bcc=100, benign=100)
    assert BccSpec.model_validate_json(spec.model_dump_json()) == spec


def sized(scorer, size_mm):
    return scorer.score(Presentation(lesion={"size_mm": size_mm}, findings={"vessels": True})).probability


def test_size_is_used_when_the_table_has_it(fit, simulate):
    graph, spec = fit(simulate(size=lambda bcc, rng: rng.uniform(2, 10) + 5 * bcc, findings=["vessels"]))
    assert "size_mm" not in spec.unused_fields
    assert sized(BccScorer(graph, spec), 14) > sized(BccScorer(graph, spec), 3) + 0.3


def test_a_missing_size_does_not_read_as_benign_when_mostly_cancers_were_measured(fit, simulate):
    rows = simulate(size=lambda bcc, rng: 8 if bcc or rng.random() < 0.3 else None, findings=["vessels"])
    scorer = BccScorer(*fit(rows))
    assert sized(scorer, None) == pytest.approx(sized(scorer, 8), abs=0.1)


def test_too_few_rows_are_refused_with_the_counts(fit, simulate):
    with pytest.raises(ValueError, match="calibration split; there are 15 and 15"):
        fit(simulate(90))


def test_the_controls_hold_actinic_keratosis_but_no_other_cancer(findings_rows):
    controls = [row for row in bcc_and_benign(findings_rows) if not is_bcc(row)]
    assert len(controls) == 592
    assert sum(row.diagnosis == "akiec" for row in controls) == 48


def test_real_lesions_are_ranked_and_part_filled_forms_stay_near_the_truth(fit, findings_rows):
    scorer = BccScorer(*fit(findings_rows, epochs=1000))
    rows = bcc_and_benign(row for row in findings_rows if row.split == "calibration")
    labels = [is_bcc(row) for row in rows]
    assert roc_auc_score(labels, [scorer.score(row.presentation).probability for row in rows]) > 0.86

    for choose in (
        lambda findings, number: findings,
        lambda findings, number: [finding for finding in findings if finding[1]],
        lambda findings, number: [findings[number % len(findings)]],
    ):
        errors = []
        for number, row in enumerate(rows):
            findings = dict(choose(list(row.presentation.findings.items()), number))
            if score := scorer.score(row.presentation.model_copy(update={"findings": findings})):
                errors.append(score.probability - is_bcc(row))
        assert abs(np.mean(errors)) < 0.1
