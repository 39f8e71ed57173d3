import pytest

from app.features.batches.contents import Upload
from app.features.batches.table import match_table
from ml.tables.columns import read_columns
from ml.tables.metadata_fields import BATCH_FIELDS


def matched(table, *names):
    images = [Upload(name, 0, bytes) for name in names]
    matching = match_table(read_columns(table.encode(), BATCH_FIELDS), images)
    return [matching.entries.get(image) for image in images]


@pytest.mark.parametrize("written", ["a", "A.JPG", "a.png", "visit/a.jpg", r"C:\photos\visit\a.jpg"])
def test_a_row_may_spell_the_name_in_several_ways(written):
    assert matched(f"file,age\n{written},40", "visit/a.jpg")[0].new.patient.age == 40


def test_folders_tell_like_named_files_apart():
    entries = matched("file,mrn\nx/1.jpg,X\ny/1,Y\nw/1.jpg,W", "set/y/1.jpg", "set/x/1.jpg", "set/z/1.jpg")
    assert [entry and entry.patient for entry in entries] == [("Y", None), ("X", None), None]


@pytest.mark.parametrize(
    ("rows", "names", "cause"),
    [
        ("1,X", ["x/1.jpg", "y/1.jpg"], "fits several files"),
        ("1.jpg,X", ["1.jpg", "1.jpg"], "fits several files"),
        ("x/1.jpg,X\ny/1.jpg,Y", ["1.jpg"], "Rows 2 and 3"),
        ("1,X\n1,Y\n1,X", ["1.jpg"], "Rows 2 and 3"),
        ("1,1.23457E+11", ["1.jpg"], "rounded this identifier"),
        (f"1,{'9' * 201}", ["1.jpg"], 'column "mrn"'),
    ],
)
def test_no_image_is_filed_under_a_guessed_patient(rows, names, cause):
    for entry in matched(f"file,mrn\n{rows}", *names):
        assert entry.new is None
        assert cause in entry.error


@pytest.mark.parametrize("heading", ["patient_id", "PatientID", "Patient No.", "MRN", "Patient identifier"])
def test_identifiers_keep_their_zeros_and_issuer(heading):
    known, unknown = matched(
        f"file,{heading},issuer\n1,007,North\n1,007,North\n2,n/a,North", "1.jpg", "2.jpg"
    )
    assert (known.patient, known.new.patient.identifier) == (("007", "North"), "007")
    assert (unknown.patient, unknown.error) == (None, None)


def test_two_columns_for_the_side_must_agree():
    filled, contradicted = matched("file,side,laterality\n1,,left\n2,right,L", "1.jpg", "2.jpg")
    assert filled.new.lesion.side == "left"
    assert "contradicts" in contradicted.error


@pytest.mark.parametrize("heading", ["Hospital No", "NHS No.", "PID", "Chart number", "hospital_number"])
def test_other_headings_for_the_patient(heading):
    known, nobody = matched(f"file,{heading}\n1,A7\n2,-1", "1.jpg", "2.jpg")
    assert (known.patient, nobody.patient, nobody.error) == (("A7", None), None, None)


def test_a_second_series_of_identifiers_is_neither_mixed_in_nor_dropped():
    both, second_only = matched("file,NHS No,Hospital No\n1,943,H1\n2,944,", "1.jpg", "2.jpg")
    assert both.patient == ("H1", None)
    assert 'but "NHS No" does' in second_only.error
