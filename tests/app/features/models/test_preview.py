from hypothesis import given
from hypothesis import strategies as st

from app.features.models.preview import Scored, effect_of
from ml.schemas.assessment import Scores
from ml.schemas.thresholds import Thresholds

OWN = Thresholds(
    benign_cancer_risk=0.1, benign_melanoma_risk=0.02, suspicious_cancer_risk=0.6, max_entropy=1.5
)
RISK = st.floats(0, 0.5)
THRESHOLDS = st.builds(
    Thresholds,
    benign_cancer_risk=RISK,
    benign_melanoma_risk=RISK,
    suspicious_cancer_risk=st.floats(0.5, 1),
    max_entropy=st.floats(0.1, 2),
)
LESIONS = st.lists(
    st.builds(
        Scored, st.booleans(), st.just(False), st.builds(Scores, st.floats(0, 1), RISK, st.floats(0, 2))
    )
)


def test_a_melanoma_missed_is_not_paid_for_by_a_bcc_caught():
    bcc, melanoma = Scored(True, False, Scores(0.08, 0.01, 0.4)), Scored(True, True, Scores(0.04, 0.03, 0.4))
    lesions = [bcc, melanoma, Scored(False, False, Scores(0.9, 0.1, 0.4))]
    proposed = OWN.model_copy(update={"benign_cancer_risk": 0.05, "benign_melanoma_risk": 0.05})
    effect = effect_of(lesions, bundle=OWN, in_force=OWN, proposed=proposed)
    assert (effect.images, effect.cancers, effect.melanomas, effect.newly_missed) == (3, 2, 1, 1)
    same = {"referred": 1, "suspicious": 1, "likely_benign": 1, "missed_cancers": 1}
    assert effect.bundle.model_dump() == same | {"missed_melanomas": 0}
    assert effect.proposed.model_dump() == same | {"missed_melanomas": 1}


@given(LESIONS, THRESHOLDS, THRESHOLDS)
def test_missing_more_always_needs_confirming(lesions, own, proposed):
    effect = effect_of(lesions, bundle=own, in_force=proposed, proposed=proposed)
    more = effect.proposed.missed_cancers - effect.bundle.missed_cancers
    assert more <= effect.newly_missed <= effect.proposed.missed_cancers
