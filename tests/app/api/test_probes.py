import shutil

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.samples import REFERRED, new_case

TOKEN = "a-token-for-the-scraper"


def scrape(client):
    response = client.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"})
    samples = [
        sample for family in text_string_to_metric_families(response.text) for sample in family.samples
    ]
    return {(sample.name, *sample.labels.values()): sample.value for sample in samples}


@pytest.mark.settings(metrics_token=TOKEN)
def test_metrics_count_requests_and_the_queue_and_name_no_one(api, anonymous, clinic):
    client, uploads = api(), ("lesionwise_requests_total", "POST", "/api/v1/cases", "201")
    before = scrape(anonymous)
    case = new_case(client, {"patient": {"identifier": "Roe"}} | REFERRED)
    client.get(f"/api/v1/cases/{case['id']}")
    client.request("ROE", "/Roe")
    after = scrape(anonymous)
    assert after[uploads] == before.get(uploads, 0) + 1
    assert after["lesionwise_cases_last_day", case["assessment"]["outcome"]] == 1
    assert (after["lesionwise_queue_waiting",], after["lesionwise_queue_overdue",]) == (1, 0)
    assert after["lesionwise_model", case["assessment"]["model_version"]] == 1
    assert "roe" not in str(after).lower() and case["id"] not in str(after)

    shutil.rmtree(clinic.settings.image_store)
    assert [scrape(anonymous)["lesionwise_up", part] for part in ("database", "image_store")] == [1, 0]
    assert anonymous.get("/health/ready").json()["code"] == "image_store_unavailable"
    assert anonymous.get("/health/live").status_code == 200


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("header", ["", "Bearer ", "Bearer None", f"Bearer {TOKEN}"])
def test_metrics_are_closed_until_a_token_is_set(anonymous, header):
    assert anonymous.get("/metrics", headers={"Authorization": header}).status_code == 401


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.settings(metrics_token=TOKEN)
def test_the_token_opens_metrics_alone_and_nothing_else_does(anonymous, api):
    assert anonymous.get("/api/v1/cases", headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 401
    assert [client.get("/metrics").status_code for client in (anonymous, api())] == [401, 401]
