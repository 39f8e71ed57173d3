import csv
import os
import re
import shutil
import subprocess

import pytest

from tests.app.features.batches.sending import zipped
from tests.receivers import eventually
from tests.samples import picture

pytestmark = pytest.mark.skipif(not all(map(shutil.which, ("curl", "jq"))), reason="needs curl and jq")


@pytest.fixture
def database_url():
    return None


@pytest.fixture
def follow(request, live_server, api, tmp_path, monkeypatch):
    """Runs a page's shell example, and gives the names that its Python one defines."""
    monkeypatch.chdir(tmp_path)
    key = api("admin").actor.token

    def run(page, **variables):
        text = (request.config.rootpath / "docs" / page).read_text()
        examples = dict(re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
        variables |= {"PATH": os.environ["PATH"], "LESIONWISE_URL": live_server, "LESIONWISE_KEY": key}
        subprocess.run(["bash", "-euo", "pipefail", "-c", examples["sh"]], env=variables, check=True)
        exec(examples.get("python", ""), names := {})
        return names

    return run


def test_the_webhook_examples(follow, receiver):
    target = receiver()
    receive = follow("webhooks.md", RECEIVER_URL=target.url)["receive"]
    [delivery] = eventually(lambda: target.requests)
    assert receive(*delivery)["type"] == "webhook.test"
    assert receive(*delivery) is None


def test_the_batch_example(follow, tmp_path):
    (tmp_path / "lesion.jpg").write_bytes(picture())
    (tmp_path / "more.zip").write_bytes(zipped({"other.jpg": picture(1)}))
    follow("batches.md")
    rows = csv.DictReader((tmp_path / "results.csv").read_text().splitlines())
    assert [(row["status"], row["patient_identifier"]) for row in rows] == [
        ("assessed", "A-17"),
        ("assessed", ""),
    ]
