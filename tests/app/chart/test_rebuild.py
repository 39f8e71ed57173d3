from sqlalchemy import delete, event, update

from app.chart.models import Case, Referral
from app.chart.rebuild import rebuild_charts
from tests.samples import all_pages, new_case
from tests.scripted import picture_ending


def test_a_rebuild_restores_the_columns_and_the_queue_and_touches_nothing_else(desk, clinic):
    child = {"patient": {"identifier": "A", "age": 9}}
    waiting, untouched = new_case(desk.client, child)["id"], desk.case("likely_benign")
    feared, before = desk.case("suspicious"), desk.get(untouched).json()
    assert rebuild_charts(clinic) == (3, 0)
    with clinic.db.write() as session:
        session.execute(delete(Referral))
        session.execute(update(Case).values(need=None, standing="likely_benign", statement=None))
    assert rebuild_charts(clinic) == (3, 2)
    assert [case["id"] for case in all_pages(desk.client, "/api/v1/queue")] == [waiting]
    assert (desk.lists_holding(feared), desk.get(untouched).json()) == (["plans"], before)


def test_an_upload_reads_none_of_the_patients_other_cases(desk, clinic):
    def upload():
        new_case(desk.client, {"patient": {"identifier": "A", "age": 50}}, picture_ending("likely_benign"))

    def note(case, _context):
        loaded.append(case)

    loaded = []
    upload()
    event.listen(Case, "load", note)
    try:
        upload()
    finally:
        event.remove(Case, "load", note)
    assert loaded == []
