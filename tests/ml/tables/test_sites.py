import pytest

from ml.tables.sites import site_named
from ml.vocabulary import Site


@pytest.mark.parametrize("site", Site)
def test_a_site_is_known_by_its_value_and_its_label(site):
    assert site_named(site.value) is site_named(site.label) is site


@pytest.mark.parametrize(
    ("name", "site"),
    [
        ("head_neck_face", Site.HEAD_NECK),
        ("Left FOREARM", Site.UPPER_EXTREMITY),
        ("lower back", Site.TRUNK),
        ("anterior torso", Site.TRUNK),
        ("back of hand", Site.HAND_FOOT),
        ("sole of foot", Site.PALM_SOLE),
        ("acral", Site.PALM_SOLE),
        ("palms/soles", Site.PALM_SOLE),
        ("oral/genital", Site.MUCOSA),
        ("left great toe nail", Site.NAIL),
        ("extremity", None),
        ("near", None),
    ],
)
def test_other_names(name, site):
    assert site_named(name) is site
