import os
import re
import subprocess
import sys
from pathlib import Path

import httpx2

from app.http.cookies import CSRF_COOKIE
from tests.samples import picture


def test_a_demo_shows_a_queue_and_a_visit_and_leaves_nothing(tmp_path):
    for seed in range(4):
        (tmp_path / f"{seed}.jpg").write_bytes(picture(seed))
    (tmp_path / "9.jpg").write_bytes(b"not an image")
    command = [sys.executable, "-c", "from app.cli import main; main()", "demo", tmp_path, "--port", "0"]
    real_clinic = {"LESIONWISE_DATA_DIR": str(tmp_path / "real")}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=os.environ | real_clinic
    ) as demo:
        try:
            said = ""
            while "Lesionwise is at" not in said and (line := demo.stdout.readline()):
                said += line
            assert "9.jpg: " in said
            url, records = re.search(r"is at (\S+), with its records in (.+)", said).groups()
            with httpx2.Client(base_url=url, trust_env=False, timeout=60) as client:
                login = {"email": "admin@demo.invalid", "password": re.search(r"the password (\S+)", said)[1]}
                client.post("/login", data=login | {"csrf_token": client.get("/login").cookies[CSRF_COOKIE]})
                (visit,) = client.get("/api/v1/visits").json()["items"]
                assert (visit["lesion_count"], visit["patient"]["name"]) == (2, "Invented Patient 1")
                assert client.get("/api/v1/queue").json()["items"]
        finally:
            demo.terminate()
    assert not Path(records).exists()
    assert not (tmp_path / "real").exists()


def test_a_folder_with_no_image_is_refused(lesionwise, tmp_path):
    assert "There is no image" in lesionwise("demo", tmp_path).exit
