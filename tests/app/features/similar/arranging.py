from sqlalchemy import select

from app.features.similar.indexing import INDEXING, keep_index


def confirmed(desk, diagnosis, photo, **options):
    case_id = desk.case("suspicious", photo=photo, **options)
    desk.do(case_id, "histology", diagnosis=diagnosis)
    return case_id


def index_all(clinic):
    """What the chore and the job do within a minute."""
    keep_index(clinic)
    with clinic.db.read() as session:
        unfinished = session.scalars(select(INDEXING.table.id).where(INDEXING.unfinished())).all()
    for index_id in unfinished:
        while INDEXING.step(clinic, index_id):
            pass
