import pytest

from tests.app.desk import Desk


@pytest.fixture
def desk(clinic, api):
    return Desk(clinic, api("reviewer"))
