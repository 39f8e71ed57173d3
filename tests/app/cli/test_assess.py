import csv
import json

import pytest

from tests.samples import blank_picture, new_case, picture
from tests.scripted import ScriptedAssessor, scripted_picture


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "photos"
    (folder / "more").mkdir(parents=True)
    files = {
        "a.JPG": picture(),
        "b.jpg": b"",
        "more/c.jpg": blank_picture(),
        "._a.jpg": b"",
        "notes.txt": b"",
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


def test_each_file_gets_a_line_in_order_and_nothing_is_stored(lesionwise, folder, settings):
    run = lesionwise("assess", folder, folder / "missing.jpg", "--format", "jsonl")
    good, empty, blank, missing = map(json.loads, run.lines)
    assert (good.keys(), good["file"]) == ({"file", "assessment"}, str(folder / "a.JPG"))
    assert (empty.keys(), "empty" in empty["error"]) == ({"file", "error"}, True)
    assert blank["assessment"]["outcome"] == "retake"
    assert "No such file" in missing["error"]
    assert run.exit == 1
    assert not settings.data_dir.exists()


def test_a_metadata_row_gives_what_the_api_gives(lesionwise, folder, api):
    table = folder / "table.csv"
    table.write_text("image_id,age,vessels\nA,67,1\n")
    run = lesionwise("assess", folder / "a.JPG", folder / "more", "--metadata", table, "--format", "jsonl")
    printed = json.loads(run.lines[0])["assessment"]
    stored = new_case(api(), {"patient": {"age": 67}, "findings": {"vessels": True}})["assessment"]
    assert printed["outcome"] == stored["outcome"]
    assert printed["bcc"]["findings"] == stored["bcc"]["findings"] is not None
    assert (run.exit, "no row for 1 of 2 images" in run.err) == (0, True)


def test_a_bad_table_stops_the_run_and_names_the_row(lesionwise, folder):
    table = folder / "table.csv"
    table.write_text("image_id,age\na,old\n")
    run = lesionwise("assess", folder, "--metadata", table)
    assert ("row 2" in run.exit.lower(), run.lines) == (True, [])


def test_csv_and_table_formats(lesionwise, folder):
    rows = list(csv.DictReader(lesionwise("assess", folder, "--format", "csv").lines))
    assert [bool(row["error"]) for row in rows] == [False, True, False]
    assert (rows[2]["outcome"], rows[2]["cancer_risk"]) == ("retake", "")
    heading, _, empty, blank = lesionwise("assess", folder).lines
    assert heading.index("Outcome") == empty.index("Error") == blank.index("Retake")


def test_the_table_shows_the_risk_that_decided(lesionwise, tmp_path, monkeypatch):
    monkeypatch.setattr("app.platform.inference.files.Assessor", ScriptedAssessor)
    (tmp_path / "a.jpg").write_bytes(scripted_picture(bcc=0.04))
    (tmp_path / "table.csv").write_text("image_id,arborizing_telangiectasia,ulceration\na,1,1\n")
    command = "assess", tmp_path / "a.jpg", "--metadata", tmp_path / "table.csv"
    (row,) = csv.DictReader(lesionwise(*command, "--format", "csv").lines)
    assert float(row["cancer_risk"]) > 0.05
    assert f"{float(row['cancer_risk']):.1%}" in lesionwise(*command).lines[1]
