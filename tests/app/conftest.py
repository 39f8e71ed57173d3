import pytest

from tests.app.care.desk import Desk


@pytest.fixture
def desk(clinic, api):
    return Desk(clinic, api("reviewer"))
