import pytest

from tests.app.arranged import arranged_case


@pytest.fixture
def client(desk):
    return desk.client


@pytest.fixture
def add(desk):
    def case(outcome="suspicious", label=None, **facts):
        case_id = arranged_case(desk.clinic, desk.client.actor, outcome, **facts)
        if label:
            desk.move(case_id, patient={"identifier": facts["patient"]}, label=label)
        return case_id

    return case
