from collections import Counter

import pytest
import schemathesis

from app.api.examples import EXAMPLES


@pytest.fixture
def database_url():
    return None


@pytest.fixture
def description(anonymous):
    return anonymous.get("/api/v1/openapi.json").json()


def test_it_is_valid_openapi_and_describes_every_operation(description):
    schemathesis.openapi.from_dict(description).validate()
    operations = [operation for path in description["paths"].values() for operation in path.values()]
    names = Counter(operation["operationId"] for operation in operations)
    assert [name for name in names if names[name] > 1] == []
    assert [each["operationId"] for each in operations if "security" not in each] == []
    undescribed = [
        each for each in operations if each.get("description", "Least role").startswith("Least role")
    ]
    assert [each["operationId"] for each in undescribed] == []


def test_it_says_which_scope_each_call_needs(description):
    paths = description["paths"]
    assert paths["/fhir/metadata"]["get"]["security"] == []
    assert paths["/api/v1/cases"]["post"]["security"] == [{"key": []}, {"smart": ["system/*.write"]}]
    assert paths["/api/v1/cases/search"]["post"]["security"] == [{"key": []}, {"smart": ["system/*.read"]}]
    both = {"smart": ["system/*.read", "system/*.write"]}
    assert paths["/api/v1/cases/{case_id}/plans"]["post"]["security"] == [{"key": []}, both]
    for beyond_a_client in ("/api/v1/queue", "/api/v1/users"):
        assert paths[beyond_a_client]["get"]["security"] == [{"key": []}]


@pytest.mark.parametrize("model", EXAMPLES)
def test_each_example_is_valid(model):
    assert model.model_validate(EXAMPLES[model]).model_fields_set == EXAMPLES[model].keys()
