from datetime import UTC, datetime, timedelta, timezone

import pytest
from sqlalchemy import select, text

from app.chart.models import Patient
from app.platform.storage.database import Database


def test_sqlite_is_durable_and_checks_references(tmp_path):
    with Database(tmp_path / "a.db").read() as session:
        pragmas = [
            session.scalar(text(f"PRAGMA {name}")) for name in ("journal_mode", "synchronous", "foreign_keys")
        ]
    assert pragmas == ["wal", 2, 1]


def test_a_failed_transaction_leaves_nothing(clinic):
    with pytest.raises(ZeroDivisionError), clinic.db.write() as session:
        session.add(Patient(identifier="7", issuer=""))
        session.flush()
        raise ZeroDivisionError
    with clinic.db.read() as session:
        assert session.scalar(select(Patient)) is None


def test_times_come_back_in_utc(clinic):
    entered = datetime(2027, 1, 1, 9, tzinfo=timezone(timedelta(hours=9)))
    with clinic.db.write() as session:
        session.add(Patient(identifier="7", issuer="", created_at=entered))
    with clinic.db.read() as session:
        stored = session.scalar(select(Patient.created_at))
    assert (stored, stored.tzinfo) == (entered, UTC)
