import io

import pytest
from pypdf import PdfReader

from tests.app.desk import in_days

REASSURANCE = ("The model's summary.", "No test rules out cancer.")
DOUBTS = {
    "referred": lambda desk, case: desk.do(case, "referrals"),
    "expert wants a biopsy": lambda desk, case: desk.verdict(case, "biopsy"),
    "expert wants a photo": lambda desk, case: desk.verdict(case, "new_photo"),
    "expert names a cancer": lambda desk, case: desk.verdict(case, "discharge", diagnosis="bcc"),
    "clinician disagrees": lambda desk, case: desk.do(case, "impressions", disagrees=True),
    "clinician names a cancer": lambda desk, case: desk.do(case, "impressions", diagnosis="mel"),
    "monitored": lambda desk, case: desk.plan(case, "monitor", recall_on=in_days(90)),
    "result outstanding": lambda desk, case: [desk.plan(case, action) for action in ("biopsy", "discharge")],
    "cancer": lambda desk, case: desk.do(case, "histology", diagnosis="mel"),
    "cancer, then discharged": lambda desk, case: [
        DOUBTS["cancer"](desk, case),
        desk.plan(case, "discharge", note="Treated elsewhere."),
    ],
    "cancer at another visit": lambda desk, case: DOUBTS["cancer"](
        desk, desk.case("suspicious", follows=case)
    ),
}


@pytest.fixture
def database_url():
    return None


def pdf_of(desk, case_id):
    pages = PdfReader(io.BytesIO(desk.get(case_id, "/report.pdf").content)).pages
    assert len(pages[0].images) == 1
    return " ".join(word for page in pages for word in page.extract_text().split())


def everywhere(desk, case_id):
    pages = [desk.client.get(f"/cases/{case_id}{part}").text for part in ("", "/report", "/note")]
    return [desk.get(case_id, "/note").text, pdf_of(desk, case_id), *(p.replace("&#39;", "'") for p in pages)]


def test_a_benign_result_that_nobody_doubts_keeps_its_advice(desk):
    case_id = desk.case("likely_benign")
    assert desk.plan(case_id, "discharge")["standing"]["reassuring"]
    for text in everywhere(desk, case_id):
        assert all(words in text for words in REASSURANCE)


@pytest.mark.parametrize("doubt", DOUBTS)
def test_nothing_reassures_while_something_else_stands(desk, doubt):
    case_id = desk.case("likely_benign")
    DOUBTS[doubt](desk, case_id)
    standing = desk.get(case_id).json()["standing"]
    assert not standing["reassuring"]
    assert "benign" not in standing["title"]
    for text in everywhere(desk, case_id):
        assert standing["title"] in text
        assert not any(words in text for words in (*REASSURANCE, "outcome tone-good"))
    assert "badge tone-good" not in desk.client.get("/cases").text


def test_a_cancer_counts_as_a_change_to_every_case_of_the_lesion(desk):
    first = desk.case("likely_benign")
    before = desk.plan(first, "discharge")
    desk.do(desk.case("suspicious", follows=first), "histology", diagnosis="mel")
    after = desk.get(first).json()
    assert after["updated_at"] > before["updated_at"]
    assert "discharge" not in after["standing"]["advice"]


def test_a_withdrawn_cancer_no_longer_overrules(desk):
    case_id = desk.case("likely_benign")
    result = desk.do(case_id, "histology", diagnosis="mel")["histology"]
    case = desk.do(case_id, "histology", amends=result["id"], withdrawn=True)
    assert (case["status"], case["standing"]["reassuring"]) == ("assessed", True)


def test_any_text_of_any_length_is_printed_whole_and_stays_text(desk):
    case_id = desk.case("suspicious", patient="Łukasz Иванов <b>&amp; {nb} **李**", issuer="W" * 200)
    long = "word " * 2000
    desk.verdict(case_id, "biopsy", note=long)
    desk.do(case_id, "impressions", note="q" * 10_000)
    desk.do(case_id, "histology", diagnosis="mel", note="王" * 10_000)
    desk.plan(case_id, "excise", note=long)
    text = pdf_of(desk, case_id)
    assert "Łukasz Иванов <b>&amp; {nb} **李**" in text
    assert (text.count("word"), text.count("q"), text.count("王")) == (4000, 10_000, 10_000)
    assert text.endswith("examination or histology.")
    assert long.strip() in desk.get(case_id, "/note").text


def test_times_are_written_in_the_zone_asked_for(desk):
    case_id = desk.case("retake")
    assert " JST" in desk.get(case_id, "/note?time_zone=Asia/Tokyo").text
    assert desk.get(case_id, "/note?time_zone=Asia").status_code == 422
