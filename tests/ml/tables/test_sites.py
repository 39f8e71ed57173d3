import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydicom.sr.codedict import codes

from ml.tables import site_terms
from ml.tables.sites import coded_place, place_mentioned, read_place, site_named
from ml.vocabulary import Site

SEEDED = settings(derandomize=True, max_examples=100, deadline=None, database=None)
NAMES = {
    name: site
    for site, regions in site_terms.REGIONS.items()
    for names in regions.values()
    for name in names.split()
}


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
        ("L scapula", Site.TRUNK),
        ("right pre-auricular", Site.HEAD_NECK),
        ("nasal ala", Site.HEAD_NECK),
        ("under left eye", Site.HEAD_NECK),
        ("back of neck", Site.HEAD_NECK),
        ("inner thigh", Site.LOWER_EXTREMITY),
        ("dorsum of 2nd toe", Site.HAND_FOOT),
        ("Metatarsophalangeal joints", Site.HAND_FOOT),
        ("pads of toes", Site.PALM_SOLE),
        ("ball of foot", Site.PALM_SOLE),
        ("arch of left foot", Site.PALM_SOLE),
        ("underside of big toe", Site.PALM_SOLE),
        ("finger pad", Site.PALM_SOLE),
        ("lateral border of foot", Site.PALM_SOLE),
        ("inner lip", Site.MUCOSA),
        ("inside of the left cheek", Site.MUCOSA),
        ("foot, weight-bearing", None),
        ("back and sole", None),
        ("left and right arm", None),
        ("extremity", None),
        ("near", None),
    ],
)
def test_other_names(name, site):
    assert site_named(name) is site


def test_no_name_is_listed_twice():
    assert len(NAMES) == sum(
        len(names.split()) for by in site_terms.REGIONS.values() for names in by.values()
    )


def test_every_code_of_cid_4029_is_read_whatever_language_its_meaning_is_in():
    concepts = codes.cid4029.concepts.values()
    sites = {code.meaning: coded_place(code.scheme_designator, code.value, "Haut").site for code in concepts}
    assert len(sites) >= 207
    assert {meaning for meaning, site in sites.items() if site is None} == {"Skin", "Hair"}
    expected = {
        "Nail unit": Site.NAIL,
        "Mucosa": Site.MUCOSA,
        "plantar": Site.PALM_SOLE,
        "sole": Site.PALM_SOLE,
    }
    for word, site in (expected | {"Vaginal introitus": Site.MUCOSA, "of the neck": Site.HEAD_NECK}).items():
        assert {sites[meaning] for meaning in sites if word in meaning} == {site}


@pytest.mark.parametrize(
    ("written", "label", "same"),
    [
        ("Left back", "Left chest", False),
        ("Left back", "Dark mole on the L scapula", True),
        ("Left back", "right back", False),
        ("upper back", "lower back", False),
        ("back", "lower back", True),
        ("trunk", "left breast", True),
        ("forearm", "left arm", True),
        ("forearm", "upper arm", False),
        ("sole", "left foot", True),
        ("sole", "palm", False),
        ("index finger", "ring finger", False),
        ("left cheek", "Number 3", True),
    ],
)
def test_the_finer_place_tells_lesions_apart(written, label, same):
    assert read_place(written).could_be(place_mentioned(label)) is same
    assert place_mentioned(label).could_be(read_place(written)) is same


@SEEDED
@given(
    st.sampled_from(sorted(NAMES)),
    st.sampled_from(["", "left ", "R ", "skin of "]),
    st.text("qxzж", min_size=1),
)
def test_a_name_is_read_alone_and_never_beside_an_unknown_word(name, prefix, unknown):
    assert site_named(prefix + name.upper()) is NAMES[name]
    assert site_named(f"{prefix}{name} {unknown}") is None
