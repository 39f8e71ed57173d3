import io
from types import SimpleNamespace

import pytest

from app.cli import main


@pytest.fixture
def database_url():
    return None


@pytest.fixture
def lesionwise(settings, monkeypatch, capsys):
    """Runs the command in this process, on the test's clinic."""
    monkeypatch.setenv("LESIONWISE_DATA_DIR", str(settings.data_dir))

    def run(*arguments, stdin=""):
        monkeypatch.setattr("sys.argv", ["lesionwise", *map(str, arguments)])
        monkeypatch.setattr("sys.stdin", io.StringIO(stdin))
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(exit=ended.value.code, lines=out.splitlines(), err=err)

    return run
