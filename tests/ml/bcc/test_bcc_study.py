import pytest

pytest.importorskip("torch")

from sklearn.metrics import log_loss, roc_auc_score

from ml.evaluation.bcc.folds import fold_aucs, held_out_masks
from ml.evaluation.bcc.methods import METHODS
from ml.evaluation.bcc.pad_ufes import read_pad_ufes
from ml.evaluation.bcc.study import run_study
from ml.evaluation.bcc.study_result import METHOD_LABELS, Study, StudyRecipe
from ml.tables.reader import TableError
from ml.training.bcc.network import forward, merge_examples, weight_count
from ml.training.bcc.swarm import swarm

QUICK = StudyRecipe(
    folds=3, repeats=1, population=10, epochs=40, bp_epochs=20, ensemble_rounds=2, epochs_per_round=10
)


@pytest.fixture
def generator(torch):
    return torch.Generator().manual_seed(0)


def test_fold_aucs_agree_with_scikit_learn_when_scores_tie(torch, generator):
    scores = torch.randint(6, (8, 120), generator=generator).float()
    is_bcc, held_out = (torch.rand(size, generator=generator) < 0.4 for size in ((120,), (8, 120)))
    expected = [roc_auc_score(is_bcc[fold], row[fold]) for row, fold in zip(scores, held_out, strict=True)]
    assert fold_aucs(scores, is_bcc, held_out).tolist() == pytest.approx(expected)


def test_each_repeat_holds_every_lesion_out_once_with_its_group(torch):
    is_bcc = torch.arange(120) % 3 == 0
    masks = held_out_masks(is_bcc, [str(number // 2) for number in range(120)], 5, 2, seed=0).view(2, 5, 120)
    assert (masks.sum(1) == 1).all()
    assert masks[..., ::2].equal(masks[..., 1::2])
    assert not masks[0].equal(masks[1])


def test_merged_rows_give_the_loss_of_the_training_rows(torch, generator):
    inputs = torch.randint(2, (200, 3), generator=generator).float()
    is_bcc, training = torch.rand(2, 200, generator=generator) < 0.5
    weights = torch.randn(1, weight_count(3), generator=generator)
    examples = merge_examples(inputs, is_bcc, training.float())
    expected = log_loss(is_bcc[training], forward(weights, inputs[training])[0].sigmoid())
    assert len(examples.inputs) == 8
    assert examples.cross_entropy(forward(weights, examples.inputs)).item() == pytest.approx(expected, 1e-5)


def test_the_swarm_finds_the_best_point_within_its_bounds(torch, generator):
    def distance(positions):
        return (positions - torch.tensor([-1.0, 2.0])).square().sum(-1)

    bounds = torch.zeros(2), torch.full((2,), torch.inf)
    best = swarm(distance, torch.rand(20, 2, generator=generator), 300, generator, bounds)
    assert best[0].tolist() == pytest.approx([0, 2], abs=0.01)


@pytest.mark.parametrize("method", METHODS)
def test_each_fold_learns_from_its_own_training_rows_alone(torch, generator, method):
    # The halves follow opposite rules, and each fold trains on one half.
    inputs = torch.randn(200, 2, generator=generator)
    first_half = torch.arange(200) < 100
    is_bcc = (inputs[:, 0] > 0) == first_half
    training = torch.stack([first_half, ~first_half])
    weights = METHODS[method](merge_examples(inputs, is_bcc, training.float()), QUICK, generator)
    scores = forward(weights, inputs).mean(-2)
    assert (fold_aucs(scores, is_bcc, training) > 0.95).all()
    assert (fold_aucs(scores, is_bcc, ~training) < 0.05).all()


def test_the_study_fills_the_table_beside_the_papers(torch, simulate):
    study = run_study(simulate(240), pad_ufes=None, recipe=QUICK)
    rows = {row.combination: row for row in study.findings.rows}
    assert list(rows) == [*range(1, 16), None]
    assert rows[5].features == ("over_50", "male", "head_neck")
    assert rows[15].paper_auc == {"bp": 0.897, "eanne": 0.972, "ga": 0.948, "pso": 0.981}
    assert rows[None].paper_auc == {}
    for method in METHOD_LABELS:
        assert rows[2].auc[method] < 0.6 < 0.8 < rows[None].auc[method]
    assert Study.model_validate_json(study.model_dump_json()) == study


def test_too_few_lesions_for_the_folds_are_refused(torch, simulate):
    with pytest.raises(ValueError, match="each of 10 folds; 4 and 4"):
        run_study(simulate(8), pad_ufes=None)


def test_pad_ufes_keeps_complete_cases_grouped_by_patient(public_data):
    lesions = read_pad_ufes(public_data / "pad_ufes_20" / "metadata.csv")
    assert (len(lesions), sum(lesion.is_bcc for lesion in lesions)) == (1250, 845)
    assert len({lesion.group for lesion in lesions}) < len(lesions)


def test_pad_ufes_names_the_row_with_an_impossible_age(tmp_path):
    table = tmp_path / "metadata.csv"
    table.write_text(
        "patient_id,diagnostic,age,gender,region,diameter_1,diameter_2\nP1,BCC,400,MALE,EAR,3,2\n"
    )
    with pytest.raises(TableError, match="row 2: The age"):
        read_pad_ufes(table)
