"""Two encoders as one model, over networks whose answers are given."""

import numpy as np
import pytest

from ml.serving.emcd import Calibration, EncoderCalibration, Scaling, prediction_set
from ml.serving.image_model import ImageModel
from ml.serving.network import Output
from ml.serving.orientation import Orientation, standard_way_round
from ml.vocabulary import CANCERS, DIAGNOSES

PIXELS = np.random.default_rng(0).integers(0, 256, (224, 224, 3), dtype=np.uint8)
AS_GIVEN = Scaling(temperature=1, tail_weight=0, class_offsets=(0,) * 8)
CALIBRATION = Calibration(
    encoders=(EncoderCalibration(scaling=AS_GIVEN, weight=0.5, distance_limits=(2,)),) * 2,
    coverage=0.9,
    rule_out_below=dict.fromkeys(CANCERS, 0.02),
    min_dermoscopy_logit=0,
)


class Network:
    """One head, whose dropout passes give these risks of melanoma. A nevus takes the rest."""

    def __init__(self, *risks, dermoscopy_logit=5.0, distance=1.0):
        logits = np.full((1, len(risks), 8), -30, np.float32)
        logits[0, :, 0], logits[0, :, 4] = np.log(risks), np.log1p(-np.array(risks))
        self.output, self.runs = Output(logits, np.array([distance]), dermoscopy_logit, None, None), 0

    def run(self, _view):
        self.runs += 1
        return self.output


def look(*networks):
    return ImageModel(networks, CALIBRATION).look_at(PIXELS)


def test_the_encoders_log_odds_are_averaged_and_their_gap_is_disagreement():
    result = look(Network(0.2), Network(0.8, distance=3)).result
    assert (result.cancer_risk, result.member_cancer_risks) == (pytest.approx(0.5), [0.2, 0.8])
    assert (result.disagreement, result.unfamiliarity) == (pytest.approx(0.193, abs=0.001), 1.5)


def test_the_spread_of_dropout_passes_is_disagreement_too():
    assert look(Network(0.5, 0.5), Network(0.5, 0.5)).result.disagreement == pytest.approx(0, abs=1e-6)
    assert look(Network(0.2, 0.8), Network(0.8, 0.2)).result.disagreement == pytest.approx(0.193, abs=0.001)


@pytest.mark.parametrize(
    ("quick", "second_runs"),
    [(Network(0.98), 0), (Network(0.001), 1), (Network(0.98, dermoscopy_logit=-1), 1)],
)
def test_the_quick_encoder_settles_only_a_clear_cancer_in_clear_dermoscopy(quick, second_runs):
    seen = look(quick, second := Network(0.5))
    assert seen.is_dermoscopy and seen.result.cancer_risk and second.runs == second_runs


@pytest.mark.parametrize(
    ("chances", "listed"),
    [
        ({"nv": 0.99, "df": 0.002}, ["nv"]),
        ({"bkl": 0.9, "nv": 0.05, "df": 0.002}, ["bkl", "nv"]),
        ({"nv": 0.9, "bkl": 0.04, "mel": 0.03, "vasc": 0.02}, ["nv", "bkl", "mel"]),
    ],
)
def test_the_prediction_set_skips_no_likelier_diagnosis(chances, listed):
    assert prediction_set(dict.fromkeys(DIAGNOSES, 0.0) | chances, CALIBRATION.rule_out_below) == listed


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("step", [1, -1])
def test_every_turn_and_mirror_image_comes_to_the_same_view_and_back(turns, step):
    turned = np.rot90(PIXELS[::step], turns)
    assert np.array_equal(standard_way_round(turned), standard_way_round(PIXELS))
    assert np.array_equal(Orientation.of(turned).undo(standard_way_round(turned)), turned)
