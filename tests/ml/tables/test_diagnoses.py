import pytest

from ml.tables.diagnoses import label_named
from ml.vocabulary import CANCERS, Diagnosis


@pytest.mark.parametrize("diagnosis", Diagnosis)
def test_a_class_is_known_by_its_code_and_its_label(diagnosis):
    assert label_named(diagnosis.upper()) == label_named(diagnosis.label) == (diagnosis, diagnosis in CANCERS)


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("Malignant melanoma, in situ", ("mel", True)),
        ("Lentigo maligna", ("mel", True)),
        ("nodular BCC", ("bcc", True)),
        ("Squamous cell carcinoma, Invasive", ("scc", True)),
        ("SCC in situ", ("akiec", True)),
        ("Bowen's disease", ("akiec", True)),
        ("Naevus, NOS, Compound", ("nv", False)),
        ("Seborrhoeic keratosis", ("bkl", False)),
        ("MAL_OTH", (None, True)),
        ("Other benign: cyst", (None, False)),
        ("other (melanoma or nevus)", (None, None)),
    ],
)
def test_common_spellings(name, label):
    assert label_named(name) == label


@pytest.mark.parametrize(
    "name",
    ["no melanoma", "melanoma?", "melanoma in a nevus", "malignant blue nevus", "melanona", "benign", "nos"],
)
def test_nothing_doubtful_is_guessed(name):
    assert label_named(name) is None
