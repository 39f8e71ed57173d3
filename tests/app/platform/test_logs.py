import json
import subprocess
import sys

CARELESS = """
import logging, threading, warnings
from app.platform.logs import start_logging

def fail():
    raise ValueError(name)

name = "R" + "oe"
start_logging()
logging.getLogger("a_library").warning(f"bad value {name}")
warnings.warn(name)
threading.Thread(target=fail).start()
try:
    fail()
except ValueError:
    logging.getLogger("uvicorn.error").exception("Exception in ASGI application")
"""


def test_the_texts_of_libraries_warnings_and_exceptions_stay_out_of_the_log():
    log = subprocess.run([sys.executable, "-c", CARELESS], capture_output=True, text=True, check=True).stderr
    entries = [json.loads(line) for line in log.splitlines()]
    assert {entry["logger"] for entry in entries} == {
        "a_library",
        "py.warnings",
        "lesionwise.errors",
        "uvicorn.error",
    }
    assert sum(entry.get("error", "").endswith("ValueError") for entry in entries) == 2
    assert "Roe" not in log
