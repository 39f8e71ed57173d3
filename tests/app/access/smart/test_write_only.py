"""A token that may not read is protected by the whole chart, and told nothing of it."""

import pytest

from tests.samples import all_pages, new_case, post_case
from tests.scripted import picture_ending

BENIGN = picture_ending("likely_benign")
AGELESS, CHILD = {"patient": {"identifier": "A-17"}}, {"patient": {"identifier": "A-17", "age": 9}}


@pytest.fixture
def writer(register):
    return register("system/*.write").with_token()


def test_its_case_of_a_known_child_is_referred_without_the_age_being_told(api, writer):
    new_case(api(), CHILD, BENIGN)
    answer = post_case(writer, AGELESS, BENIGN)
    case = answer.json()
    assert (case["standing"]["code"], case["status"]) == ("uncertain", "awaiting_review")
    assert "under 18" not in answer.text and '"age":9' not in answer.text


@pytest.mark.parametrize("tells_the_age", ["clinic", "token"])
def test_an_earlier_case_is_referred_whichever_of_the_two_it_sent(api, writer, tells_the_age):
    staff = api("reviewer")
    first, second = (writer, staff) if tells_the_age == "clinic" else (staff, writer)
    cleared = new_case(first, AGELESS, BENIGN)
    assert cleared["standing"]["code"] == "likely_benign"
    new_case(second, CHILD, BENIGN)
    waiting = {case["id"]: case["standing"]["code"] for case in all_pages(staff, "/api/v1/queue")}
    assert waiting[cleared["id"]] == "uncertain"
