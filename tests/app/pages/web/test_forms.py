from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel
from starlette.datastructures import FormData

from app.chart.schemas.entries import NewCase
from app.pages.web.forms import Fields
from app.platform.errors import Invalid


def parse(pairs, model=NewCase):
    return Fields(FormData(pairs)).parse(model)


def test_names_nest_and_blank_is_not_absent():
    findings = {"findings.vessels": "true", "findings.ulceration": "false", "findings.pink_veil": ""}
    new = parse({"csrf_token": "x", "patient.age": " 0 ", "patient.sex": "", **findings})
    assert (new.patient.age, new.patient.sex) == (0, None)
    assert new.findings == {"vessels": True, "ulceration": False}


def test_brackets_make_a_list():
    class Subscription(BaseModel):
        events: list[str]

    assert parse([("events[]", "a"), ("events[]", "b")], Subscription).events == ["a", "b"]


@pytest.mark.parametrize(
    ("pairs", "field", "message"),
    [
        ({"patient.age": "6.5"}, "patient.age", "Enter a whole number."),
        ({"lesion.size_mm": "0"}, "lesion.size_mm", "This should be greater than 0."),
        ({"findings.vesels": "true"}, "findings.vesels", "This should be 'blue_gray_ovoids'"),
        ([("findings.vessels", "true"), ("findings.vessels", "false")], "vessels", "This was sent twice"),
    ],
)
def test_a_problem_names_its_field(pairs, field, message):
    with pytest.raises(Invalid) as refusal:
        parse(pairs)
    (problem,) = refusal.value.fields
    assert problem.field == field
    assert problem.message.startswith(message)


names = st.lists(st.sampled_from(["patient", "age", "findings", "vessels", "[]", ".", "."])).map("".join)


@given(st.lists(st.tuples(names, st.text(max_size=4))))
def test_any_form_gives_a_case_or_a_refusal(pairs):
    with suppress(Invalid):
        assert isinstance(parse(pairs), NewCase)
