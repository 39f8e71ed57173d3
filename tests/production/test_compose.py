import json
import shutil
import subprocess
from pathlib import Path

from tests.buckets import program

COMPOSE_FILE = Path(__file__).parents[2] / "docker-compose.yml"


def resolve(folder, dotenv):
    shutil.copy(COMPOSE_FILE, folder)
    (folder / ".env").write_text(dotenv)
    command = [program("docker-compose"), "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env={"HOME": str(folder)}, capture_output=True, text=True)


def test_there_is_no_default_password(tmp_path):
    refused = resolve(tmp_path, "POSTGRES_PASSWORD=\n")
    assert refused.returncode != 0 and "Put a long random POSTGRES_PASSWORD in .env" in refused.stderr


def test_only_the_app_is_reachable_and_both_keep_their_data(tmp_path):
    resolved = resolve(tmp_path, "POSTGRES_PASSWORD=p@ss/word\nLESIONWISE_IDLE_MINUTES=5\n")
    assert (resolved.returncode, resolved.stderr) == (0, "")
    services = json.loads(resolved.stdout)["services"]
    app, postgres = services["app"], services["postgres"]
    assert app["environment"]["PGPASSWORD"] == postgres["environment"]["POSTGRES_PASSWORD"] == "p@ss/word"
    assert app["environment"]["LESIONWISE_IDLE_MINUTES"] == "5"
    assert [port["host_ip"] for port in app["ports"]] == ["127.0.0.1"] and "ports" not in postgres
    kept = {volume["target"] for volume in app["volumes"] + postgres["volumes"] if volume["type"] == "volume"}
    assert kept == {"/data", "/backups", "/var/lib/postgresql/data"}
