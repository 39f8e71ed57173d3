import pytest


@pytest.fixture
def database_url():
    return None


def search(client, body):
    return client.post("/api/v1/cases/search", content=body, headers={"Content-Type": "application/json"})


def test_what_cannot_be_stored_is_refused_before_any_handler_sees_it(api):
    client = api()
    for body in (
        rb'{"\ud800": 1}',
        rb'{"cursor": "\udfff"}',
        b'{"limit": NaN}',
        b"[" * 100_000,
        b"\xff",
        b"{",
    ):
        problem = search(client, body).json()
        assert (problem["status"], problem["errors"][0]["field"]) == (422, "body"), body[:30]


def test_a_byte_order_mark_is_no_fault(api):
    assert search(api(), "{}".encode("utf-8-sig")).status_code == 200


def test_a_refusal_does_not_grow_with_the_number_of_faults(api):
    problem = api().post("/api/v1/cases/search", json=dict.fromkeys(map(str, range(5000)), 1)).json()
    assert len(problem["errors"]) == 100
