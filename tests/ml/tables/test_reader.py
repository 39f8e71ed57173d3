import contextlib
import csv
import io
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from ml.tables.reader import MAX_COLUMNS, MAX_TABLE_BYTES, TableError, read_table

CLEAN = "id,size_mm,ulcer,taken\n1042,6.5,1,2024-03-25\nb,12,0,2024-02-01\nc,,,\n"
EXPECTED = [
    ("1042", 6.5, True, date(2024, 3, 25)),
    ("b", 12, False, date(2024, 2, 1)),
    ("c", None, None, None),
]
SEEDED = settings(derandomize=True, max_examples=100, deadline=None, database=None)


def table(source):
    return read_table(source.encode() if isinstance(source, str) else source, ["id"])


def values(source):
    rows = table(source).rows
    return [(row.text("id"), row.number("size_mm"), row.yes_no("ulcer"), row.date("taken")) for row in rows]


def workbook(*sheets, hide_first=False, merged=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for cells in sheets:
        sheet = book.create_sheet()
        for row in cells:
            sheet.append(row)
    if merged:
        sheet.merge_cells(merged)
    if hide_first:
        book.worksheets[0].sheet_state, book.active = "hidden", 1
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace("\n", ",,\n"),
        "sep=;\n" + CLEAN.replace(",", ";").replace("6.5", "6,5"),
        CLEAN.replace("6.5", '"6,5"'),
        "Lesions; March, 2024\nID:,17\n\n" + CLEAN.replace("\nb", "\n,,,\n\nb") + "\n\n",
        CLEAN.replace("\nb", "\nid,size_mm,ulcer,taken\nb"),
        " ID ,Size (mm),ULCER,Taken\n1042\xa0,6.50,Yes,25/03/2024\nb,12.0,NO,01/02/2024\nc,n/a,-\n",
        'id,size_mm,ulcer,taken\n1042,6.5,TRUE,"Mar 25, 2024"\nb,1.2E1,0.0,1-Feb-2024 09:30\nc\n',
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(text):
    assert values(text) == EXPECTED


def test_a_workbook_reads_as_the_clean_table():
    noon = datetime.fromisoformat("2024-02-01 12:00")
    cells = [[], ["Lesions"], [None, "ID", "Size mm", "Ulcer", "Taken"]]
    cells += [[None, 1042, 6.5, True, date(2024, 3, 25)], [], [None, "b", 12, "no", noon], [None, "c"]]
    data = workbook([["id"], ["old"]], [["Notes"]], cells, hide_first=True)
    assert values(data) == EXPECTED
    assert [row.line for row in table(data).rows] == [4, 6, 7]


def test_a_merged_cell_belongs_to_every_row_that_it_spans():
    data = workbook([["id", "patient"], ["a", "P1"], ["b"], ["c"]], merged="B2:B3")
    assert [row.text("patient") for row in table(data).rows] == ["P1", "P1", None]


@pytest.mark.parametrize(
    ("number_format", "shown"),
    [("0000", "0013"), ("General", "13"), ('"H"00000', "H00013"), ("000\\-00", "000-13"), ("0.00", "13")],
)
def test_a_whole_number_reads_as_its_format_shows_it(number_format, shown):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["B3"], book.active["B4"], book.active["B5"], book.active["B6"] = "id", 13, 13, "text"
    book.active["B4"].number_format = book.active["B6"].number_format = number_format
    book.save(file)
    assert [row.text("id") for row in table(file.getvalue()).rows] == [shown, "13", "text"]


@SEEDED
@given(
    st.lists(st.text("aé€µÜß\u2019\u2013", min_size=1, max_size=8).map("x{}".format), min_size=1),
    st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"]),
)
def test_the_encodings_that_excel_saves_are_read(ids, encoding):
    data = "\r\n".join(["id", *ids]).encode(encoding)
    # A few such pairs, as "ß€", are valid UTF-8 too. Real words never hold only those.
    assume(encoding != "cp1252" or data.isascii() or "\ufffd" in data.decode(errors="replace"))
    assert [row.text("id") for row in table(data).rows] == ids


def test_rows_keep_the_line_on_which_they_start():
    assert [row.line for row in table('Title\nid,note\n\na,"two\nlines"\nb,\n').rows] == [4, 6]


def test_ids_stay_text():
    assert [row.text("id") for row in table("id\n007\nNA\nRe\u0301my\n").rows] == ["007", "NA", "Rémy"]


@pytest.mark.parametrize(
    ("written", "day"),
    [
        (["02/01/2024", "03/25/2024"], date(2024, 2, 1)),
        (["02.01.2024", "25.03.2024"], date(2024, 1, 2)),
        (["05/05/2024"], date(2024, 5, 5)),
        (["20240201"], date(2024, 2, 1)),
        (["2024-02-01T23:30:00+01:00"], date(2024, 2, 1)),
        (["1st September 2024"], date(2024, 9, 1)),
        (["02-Jan-24"], date(2024, 1, 2)),
        (["2 MAR 85 14:30"], date(1985, 3, 2)),
        (["31/Dec/99"], date(1999, 12, 31)),
    ],
)
def test_a_date_is_read_when_it_or_its_column_settles_the_order(written, day):
    assert values("id,taken\n" + "".join(f"a,{text}\n" for text in written))[0][3] == day


def other_zip():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("content.xml", "")
    return file.getvalue()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (" \n", "is empty"),
        ("name,age\na,3\n", 'No header with the column "id"'),
        ("id,Age,AGE\n", 'Row 1, column "AGE": The column appears twice'),
        ('id,note\na,"open\nb,c\n', "Row 2: A quotation mark"),
        ("id,size_mm\na,6,5\n", "Row 2: .*more cells than the header"),
        ("id,size_mm,ulcer\na,6,\nb,6,1,\n", "Row 3: .*more cells than the header"),
        ("id,Size mm\n\na,big\n", 'Row 3, column "Size mm": "big" is not a number'),
        ("id,size_mm\na,inf\n", "not a number"),
        ("id;size_mm\na;1.234\n", "thousands separator"),
        ('id,size_mm\na,"1,234"\n', "thousands separator"),
        ("id,ulcer\na,2\n", "not yes or no"),
        ("id,taken\na,01/02/2024\n", "day first or month first"),
        ("id,taken\na,13/02/2024\nb,02/13/2024\nc,01/02/2024\n", "Row 4.*day first or month first"),
        ("id,taken\na,25/03/24\n", "four-digit year"),
        ("id,taken\na,46114\n", "format the column as dates"),
        ("id,taken\na,2023-02-29\n", "not a day in the calendar"),
        (workbook([["id", "size_mm"], ["a", "#DIV/0!"]]), '"#DIV/0!" is not a number'),
        (workbook([["id"], ["a"]], [["id"], ["b"]]), "each hold such a table"),
        (workbook([["id"], *[[]] * 2000, {"XFD": "stray"}]), "reaches to XFD2002"),
        (workbook([["id"], ["a"]])[:-200], "damaged"),
        (other_zip(), "not an .xlsx"),
        ("id" + ",c" * MAX_COLUMNS, "more than 1,000 columns"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_an_error_names_the_place_and_the_cause(source, message):
    with pytest.raises(TableError, match=message):
        values(source)


def test_a_table_past_the_limits_is_refused():
    with pytest.raises(TableError, match="larger than 50 MB"):
        table(b"a" * (MAX_TABLE_BYTES + 1))
    with pytest.raises(TableError, match="10,000,000 cells"):
        table(b"id\n" + b"," * 10_000_001)


def test_an_error_names_the_file(tmp_path):
    with pytest.raises(TableError, match=r"lesions\.csv: The table cannot be opened"):
        table(tmp_path / "lesions.csv")
    (tmp_path / "lesions.csv").write_text("id,ulcer\na,maybe\n")
    with pytest.raises(TableError, match=r'lesions\.csv, row 2, column "ulcer"'):
        values(tmp_path / "lesions.csv")


@SEEDED
@given(
    st.lists(st.lists(st.text('ab,;|"\n\té', max_size=6).map("x{}x".format), min_size=2, max_size=2)),
    st.sampled_from(",;\t|"),
)
def test_whatever_a_csv_writer_writes_is_read_back(rows, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([["id", "note"], *rows])
    assert [row.cells for row in table(file.getvalue()).rows] == rows


@SEEDED
@given(st.text('0129,.;"-/\n\0eMarch ²٣', max_size=40))
def test_any_text_gives_values_or_a_table_error(body):
    with contextlib.suppress(TableError):
        assert all(len(row) == 4 for row in values(f"id,taken,size_mm,ulcer\n{body}"))
