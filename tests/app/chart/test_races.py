"""Two servers on one Postgres database change the same patient at the same moment."""

from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, count
from threading import Barrier

import pytest
from fastapi.testclient import TestClient

from app.chart.rebuild import rebuild_charts
from app.server import create_app
from tests.app.desk import Desk
from tests.samples import new_case, post_case
from tests.scripted import picture_ending, scripted_clinic

pytestmark = pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
BENIGN = picture_ending("likely_benign")
CHANGES = {
    "benign follow-up": lambda desk, case: post_case(
        desk.client, {"lesion": {"id": case["lesion"]["id"]}}, BENIGN
    ),
    "biopsy": lambda desk, case: desk.post(case["id"], "plans", action="biopsy"),
    "melanoma": lambda desk, case: desk.post(case["id"], "histology", diagnosis="mel"),
    "child": lambda desk, case: post_case(
        desk.client, {"patient": {"identifier": case["patient"]["identifier"], "age": 9}}, BENIGN
    ),
    "move": lambda desk, case: desk.client.put(
        f"/api/v1/cases/{case['id']}/filing",
        json={"patient": {"identifier": case["patient"]["identifier"] + " moved"}},
    ),
    "withdrawal": lambda desk, case: desk.client.delete(
        f"/api/v1/cases/{case['id']}/images/{case['image_id']}"
    ),
}
_patients = count()


@pytest.fixture
def desks(clinic, api, settings):
    client = api("admin")
    with scripted_clinic(settings) as other:
        yield Desk(clinic, client), Desk(other, TestClient(create_app(other), headers=client.headers))


def together(*works):
    start = Barrier(len(works))
    with ThreadPoolExecutor(len(works)) as pool:
        return list(pool.map(lambda work: (start.wait(), work())[1], works))


def a_cleared_case(desk):
    return new_case(desk.client, {"patient": {"identifier": f"P{next(_patients)}"}}, BENIGN)


def ending(desk, case, responses):
    """How the first case, and each that a change made or touched, stands at the end."""
    touched = [desk.read(each.json()) if each.is_success else None for each in responses]
    return [
        each and (each["standing"]["code"], each["status"], each["need"], each["patient"]["age"])
        for each in (desk.read(case), *touched)
    ] + [response.status_code for response in responses]


def test_racing_changes_end_as_some_order_of_them_would(desks):
    one, other = desks
    for first, second in combinations(CHANGES.values(), 2):
        case, swapped, raced = (a_cleared_case(one) for _ in range(3))
        in_order = ending(one, case, [first(one, case), second(one, case)])
        reversed_ = ending(one, swapped, [second(one, swapped), first(one, swapped)][::-1])
        responses = together(lambda: first(one, raced), lambda: second(other, raced))  # noqa: B023
        assert ending(one, raced, responses) in (in_order, reversed_)
    assert rebuild_charts(one.clinic)[1] == 0


def test_no_benign_follow_up_slips_past_a_biopsy_that_is_being_planned(desks):
    one, other = desks
    for _ in range(20):
        case = a_cleared_case(one)
        together(lambda: CHANGES["benign follow-up"](one, case), lambda: CHANGES["biopsy"](other, case))  # noqa: B023
    assert one.client.get("/api/v1/cases?standing=likely_benign").json()["items"] == []
    assert len(one.client.get("/api/v1/cases?standing=not_cleared").json()["items"]) == 40


@pytest.mark.parametrize("change", ["benign follow-up", "child", "biopsy", "move"])
def test_a_change_during_an_erasure_is_erased_or_refused_and_leaves_no_photo(desks, change):
    one, other = desks
    for _ in range(4):
        case = a_cleared_case(one)
        erasure = f"/api/v1/patients/{case['patient']['id']}/erasure"
        changed, erased = together(
            lambda: CHANGES[change](one, case),  # noqa: B023
            lambda: other.client.post(erasure, json={"confirmation": case["patient"]["identifier"]}),  # noqa: B023
        )
        assert (changed.status_code in (200, 201, 404, 422), erased.status_code) == (True, 200)
    left = one.client.get("/api/v1/cases").json()["items"]
    files = {path.name for path in (one.clinic.settings.data_dir / "images").glob("??/*")}
    assert files == {case["image_id"].replace("-", "") for case in left}
