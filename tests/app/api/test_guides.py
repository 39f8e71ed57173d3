import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.samples import picture

DOCS = Path(__file__).parents[3] / "docs"
RUNNERS = {"python": [sys.executable, "-c"], "sh": ["bash", "-euo", "pipefail", "-c"]}


@pytest.fixture
def database_url():
    return None


@pytest.mark.skipif(not all(map(shutil.which, ("bash", "curl", "jq"))), reason="needs bash, curl and jq")
@pytest.mark.parametrize(
    ("page", "languages"),
    [("integration.md", RUNNERS), ("fhir.md", RUNNERS), ("visits.md", ["sh"]), ("ehr.md", ["sh"])],
)
def test_the_examples_run_as_printed(page, languages, live_server, api, tmp_path):
    (tmp_path / "lesion.jpg").write_bytes(picture())
    key = api("admin" if page == "ehr.md" else "clinician").headers["Authorization"].removeprefix("Bearer ")
    environment = {"PATH": os.environ["PATH"], "LESIONWISE_URL": live_server, "LESIONWISE_KEY": key}
    text = (DOCS / page).read_text()
    for language in languages:
        blocks = re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
        assert blocks
        ran = subprocess.run(
            [*RUNNERS[language], "\n".join(blocks)],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert ran.returncode == 0, ran.stdout + ran.stderr
