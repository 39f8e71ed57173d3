from tests.ehr import ehr  # noqa: F401
