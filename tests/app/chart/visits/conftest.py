import pytest

from tests.app.visiting import Visiting


@pytest.fixture
def visit(api):
    return Visiting(api("admin"), name="Ada Byron", birth_date="1961-12-10")
