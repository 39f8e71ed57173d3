import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from app.platform.spreadsheet import SpreadsheetWriter


@given(st.text("=+-@\t\r\n ;,\"'a1", max_size=8))
def test_text_survives_and_never_starts_a_formula(text):
    stream = io.StringIO(newline="")
    SpreadsheetWriter(stream, ["text", "number", "absent"]).write({"text": text, "number": -1.5})
    [row] = csv.DictReader(io.StringIO(stream.getvalue(), newline=""))
    assert row["text"] in (text, f"'{text}")
    assert not row["text"].lstrip().startswith(tuple("=+-@"))
    assert (row["number"], row["absent"]) == ("-1.5", "")
