from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.tables.columns import LEAVE_OUT
from ml.tables.laboratory import LaboratorySheet
from ml.tables.pathology.reading import NeedsPerson, Reading
from ml.tables.reader import TableError


def sheet_of(headings, cells, choices=None):
    return LaboratorySheet(f"MRN;{headings}\nA1;{cells}".encode(), choices)


def result_of(headings, cells, choices=None):
    sheet = sheet_of(headings, cells, choices)
    sheet.check()
    return sheet.result(sheet.rows[0])


@pytest.mark.parametrize(
    ("headings", "cells", "diagnoses"),
    [
        ("Diagnosis;Pathology Result", "Nevus;Melanoma in situ", ("mel",)),
        ("Histology result;Dx", "Melanoma;Naevus", ("mel",)),
        ("Clinical diagnosis;Diagnosis", "?Melanoma;Naevus", ("nv",)),
        ("Pre-op Dx;Path Dx;Diagnosis date", "BCC;Naevus;2024-01-01", ("nv",)),
        ("Previous histology;Final diagnosis", "BCC;Naevus", ("nv",)),
        ("Diagnosis;Diagnosis 2", "Compound nevus;Melanoma in situ", ("mel", "nv")),
        ("Diagnosis1;Diagnosis2;Additional diagnosis", "Naevus;n/a;BCC", ("bcc", "nv")),
        ("Histology;Final diagnosis", "Naevus;Melanoma", ("mel", "nv")),
        ("Diagnosis;Comment;Pathway", "Naevus;No evidence of melanoma;Suspected cancer", ("nv",)),
    ],
)
def test_the_pathologists_columns_give_the_result(headings, cells, diagnoses):
    assert result_of(headings, cells).reading.diagnoses == diagnoses


@pytest.mark.parametrize(
    ("headings", "asked"),
    [
        ("Dx;Result", {"Dx": "diagnosis", "Result": "diagnosis"}),
        ("Histology;Diagnosis 2", {"Diagnosis 2": "diagnosis"}),
        ("Diagnosis;Revised diagnosis", {"Revised diagnosis": "diagnosis"}),
        ("Diagnosis;Margins clear?", {"Margins clear?": "margins"}),
        ("Diagnosis;Clinical path result", {"Clinical path result": "diagnosis"}),
        ("Diagnosis;Thickness", {"Thickness": "breslow_mm"}),
        ("Diagnosis;Taken from", {"Taken from": "site"}),
    ],
)
def test_an_unclear_column_is_a_question(headings, asked):
    sheet = sheet_of(headings, "Naevus;Right calf")
    assert {column.heading: column.might_be.name for column in sheet.columns.questions} == asked
    with pytest.raises(TableError, match="This looks like"):
        sheet.check()


def test_a_person_corrects_the_columns():
    choices = {"dx": "clinical_diagnosis", "Result": "diagnosis", "Site": LEAVE_OUT, "Not here": "note"}
    sheet = sheet_of("Dx;Result;Site;Lab no", "Melanoma;Naevus;Leeds;S1", choices)
    sheet.check()
    assert [(column.heading, column.field and column.field.name) for column in sheet.columns.listing] == [
        ("MRN", "patient_identifier"),
        ("Dx", "clinical_diagnosis"),
        ("Result", "diagnosis"),
        ("Site", None),
        ("Lab no", None),
    ]
    assert sheet.result(sheet.rows[0]).reading == Reading(("nv",))
    with pytest.raises(TableError, match='"diagnose" is not one of'):
        sheet_of("Dx", "Naevus", {"Dx": "diagnose"})


def test_a_table_with_no_known_heading_can_be_named_by_a_person():
    data = b"Befunde\nFallnummer,Befund\nV1,BCC"
    assert [column.example for column in LaboratorySheet(data).columns.listing] == ["V1", "BCC"]
    sheet = LaboratorySheet(data, {"Fallnummer": "external_id", "Befund": "diagnosis"})
    sheet.check()
    assert sheet.specimen(sheet.rows[0]).external_id == "V1"


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("Histology;Diagnosis", "Naevus;Melanoma"),
        ("Diagnosis;Comment", "Naevus;Melanoma in situ at one edge"),
        ("Diagnosis;Note;Comment", "Naevus;S1;Atypical, for review"),
        ("Diagnosis;Zusatz", "BCC;and a melanoma"),
        ("Diagnosis;Comment", "BCC;Tumour runs into the margin"),
        ("Diagnosis;Grade", "Dysplastic naevus;Severe"),
        ("Diagnosis;Note", "Melanoma in situ;Breslow 0.4 mm"),
    ],
)
def test_something_worse_in_another_cell_sends_the_row_to_a_person(headings, cells):
    result = result_of(headings, cells)
    assert isinstance(result.reading, NeedsPerson)
    assert result.reading.may_be_cancer
    assert result.doubted_elsewhere


@pytest.mark.parametrize(
    ("headings", "cells", "reading"),
    [
        ("Breslow (mm);Margin status", "0,8;Involved", Reading(("mel",), "invasive", 0.8, "involved")),
        ("Peripheral margin (mm);Deep margin (mm)", "2;0.4", Reading(("mel",), margins="close")),
        ("Invasion;Margins", "In situ;Completely excised", Reading(("mel",), "in_situ", margins="clear")),
        ("Note", "Breslow 0.4 mm, margins clear. Dr Lee", Reading(("mel",), "invasive", 0.4, "clear")),
    ],
)
def test_measures_are_read_from_their_own_columns_or_a_note(headings, cells, reading):
    assert result_of(f"Diagnosis;{headings}", f"Melanoma;{cells}").reading == reading


@pytest.mark.parametrize(
    "heading", ["Specimen site", "Biopsy location", "Specimen", "Site of lesion", "Region"]
)
def test_the_specimens_site_is_read(heading):
    sheet = sheet_of(f"{heading};Date;Diagnosis", "Skin, right calf;02-Jan-24;Naevus")
    specimen = sheet.specimen(sheet.rows[0])
    assert (specimen.place.site, specimen.place.side) == ("lower_extremity", "right")
    assert (specimen.patient, specimen.biopsy_date) == ("A1", date(2024, 1, 2))


def test_a_row_whose_site_cannot_be_read_still_shows_its_cancer():
    sheet = sheet_of("Site;Diagnosis", "Wade;Melanoma")
    with pytest.raises(TableError, match="not a known site"):
        sheet.specimen(sheet.rows[0])
    assert sheet.result(sheet.rows[0]).reading.diagnosis == "mel"


HEADING_WORDS = ["diagnosis", "dx", "result", "clinical", "histology", "final", "2", "second", "code", "x"]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.lists(
        st.lists(st.sampled_from(HEADING_WORDS), min_size=1, max_size=3).map(" ".join),
        min_size=2,
        max_size=2,
        unique=True,
    )
)
def test_only_a_clinical_heading_lets_a_melanoma_stand_beside_a_benign_result(headings):
    try:
        reading = result_of(";".join(headings), "Naevus;Melanoma").reading
    except TableError:
        return
    if isinstance(reading, Reading) and not reading.diagnosis.is_cancer:
        assert "clinical" in headings[1]


def test_the_shared_examples(shared_data):
    expected = {
        "pathologists_wording.xlsx": ["bcc", "mel", "akiec", "nv", "bkl", "mel", "df", "mel"],
        **{
            f"{name}.csv": ["mel"]
            for name in ("clinical_and_pathology", "second_diagnosis", "utf_16", "windows_1252")
        },
        "clinical_and_histology.xlsx": ["mel"],
    }
    for name, diagnoses in expected.items():
        sheet = LaboratorySheet((shared_data.parent / "inputs/laboratory" / name).read_bytes())
        sheet.check()
        assert [sheet.result(row).reading.diagnosis for row in sheet.rows] == diagnoses
