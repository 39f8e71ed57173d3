import pytest
from pydicom.sr.codedict import codes

from app.fhir.body_site import place_of
from app.fhir.incoming import Concept
from app.fhir.terminology import SITE, SNOMED

HEEL = {"system": SNOMED, "code": codes.cid4029.SkinOfHeel.value}
FOOT = {"system": SNOMED, "code": codes.cid4029.SkinOfFoot.value}
LOCAL = {"system": "urn:local", "code": "7"}


@pytest.mark.parametrize(
    ("sent", "site", "side"),
    [
        ({"coding": [LOCAL, HEEL]}, "palm_sole", None),
        ({"text": "left sole"}, "palm_sole", "left"),
        ({"coding": [FOOT], "text": "ball of right foot"}, "palm_sole", "right"),
        ({"coding": [LOCAL | {"display": "Structure of left forearm"}]}, "upper_extremity", "left"),
        ({"coding": [{"system": SITE.url, "code": "nail"}], "text": "Nagel"}, "nail", None),
    ],
)
def test_a_body_site_is_read_from_its_codes_and_words(sent, site, side):
    place = place_of(Concept.model_validate(sent))
    assert (place.site, place.side) == (site, side)


@pytest.mark.parametrize(
    "sent",
    [
        {},
        {"coding": [LOCAL]},
        {"coding": [FOOT], "text": "Fußsohle"},
        {"coding": [HEEL], "text": "back"},
        {"coding": [{"system": SITE.url, "code": "sole"}]},
    ],
)
def test_one_that_is_not_understood_is_refused(sent):
    with pytest.raises(ValueError, match="code of"):
        place_of(Concept.model_validate(sent))
