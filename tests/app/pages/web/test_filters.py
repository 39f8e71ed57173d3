import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.pages.web.filters import attributes, label, points, probability
from ml.vocabulary import Diagnosis, Geography, Sex


@given(st.floats(0, 1.0001))
def test_a_probability_never_reads_as_certain(value):
    assert probability(value) not in ("0%", "0.0%", "100%")


@pytest.mark.parametrize(
    ("value", "text"), [(0, "<0.1%"), (0.0124, "1.2%"), (0.0996, "10%"), (0.426, "43%"), (0.995, ">99%")]
)
def test_probability(value, text):
    assert probability(value) == text


def test_points_keep_their_sign():
    assert [points(change) for change in (0.124, -0.03, 0.001)] == ["+12", "\N{MINUS SIGN}3", "<1"]


def test_labels():
    terms = (Diagnosis.MEL, Sex.FEMALE, Geography.ABOVE_TROPIC_OF_CANCER, "patient_id")
    assert [*map(label, terms)] == ["Melanoma", "Female", "North of the Tropic of Cancer", "Patient id"]


def test_attributes_escape_their_values_and_keep_zero():
    written = attributes({"data_x": '"><b>', "required": True, "hidden": False, "id": None, "min": 0})
    assert written == ' data-x="&#34;&gt;&lt;b&gt;" required min="0"'
