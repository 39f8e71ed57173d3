"""Store facts only, and derive every conclusion from them. The server rebuilds the charts when it starts."""

import json
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID, uuid4

import sqlalchemy as sa
from alembic import op

revision = "derived_chart"
down_revision = "first_release"

_TIME = sa.DateTime(timezone=True)
_TERM = sa.String(40)
_ROWS_AT_A_TIME = 1000
_RESULTS_COUNT_AS_READ_AFTER = timedelta(days=30)


def upgrade() -> None:
    _create_tables()
    _add_columns()
    _keep_requests_and_acknowledgements()
    _note_withdrawals()
    _fill_columns()
    _name_patients_of_batch_files()
    _add_deciding_risks()
    _finish_schema()
    if op.get_bind().scalar(sa.text("SELECT 1 FROM cases LIMIT 1")):
        op.bulk_insert(_table("pending_rebuilds"), [{"id": uuid4(), "created_at": datetime.now(UTC)}])


def _table(name: str, **columns: Any) -> sa.TableClause:
    kinds = {"id": sa.Uuid(), "created_at": _TIME, **columns}
    return sa.table(name, *(sa.column(column, kind) for column, kind in kinds.items()))


def _create_tables() -> None:
    def record(name: str, *columns: Any) -> None:
        op.create_table(
            name,
            sa.Column("id", sa.Uuid(), nullable=False),
            sa.Column("created_at", _TIME, nullable=False),
            *columns,
            sa.PrimaryKeyConstraint("id", name=f"pk_{name}"),
        )

    def fact_of_case(name: str, *columns: Any) -> None:
        record(
            name,
            sa.Column("case_id", sa.Uuid(), nullable=False),
            *columns,
            sa.ForeignKeyConstraint(["case_id"], ["cases.id"], name=f"fk_{name}_case_id", ondelete="CASCADE"),
            sa.ForeignKeyConstraint(["author_id"], ["accounts.id"], name=f"fk_{name}_author_id"),
        )
        op.create_index(f"ix_{name}_case_id", name, ["case_id"])

    record("pending_rebuilds")
    fact_of_case(
        "acknowledgements",
        sa.Column("author_id", sa.Uuid()),
        sa.Column("subject_id", sa.Uuid(), nullable=False),
    )
    fact_of_case(
        "review_requests",
        sa.Column("author_id", sa.Uuid(), nullable=False),
        sa.Column("question", sa.Text(), nullable=False),
        sa.Column("second_read", sa.Boolean(), nullable=False),
    )


def _add_columns() -> None:
    added: dict[str, dict[str, Any]] = {
        "assessments": {"entered": sa.Text(), "cleared_at": _TIME},
        "batch_files": {"patient_key": sa.Text()},
        "cases": {
            "statement": sa.Text(),
            "standing": _TERM,
            "cancer_risk": sa.Double(),
            "first_assessment": sa.Integer(),
            "feared_discharge_at": _TIME,
            "diagnosis": _TERM,
            "diagnosed_at": _TIME,
            "cleared_before_histology": sa.Boolean(),
            "missed_at": _TIME,
        },
        "histology": {
            "specimen": sa.Integer(),
            "invasion": _TERM,
            "breslow_mm": sa.Double(),
            "margins": _TERM,
            "wording": sa.Text(),
        },
        "images": {"dicom": sa.Text(), "withdrawn_at": _TIME, "withdrawn_by_id": sa.Uuid()},
        "lesions": {"label": sa.Text()},
    }
    for table, columns in added.items():
        for name, kind in columns.items():
            op.add_column(table, sa.Column(name, kind))
    op.add_column(
        "verdicts", sa.Column("outside_evidence", sa.Boolean(), server_default=sa.false(), nullable=False)
    )


def _keep_requests_and_acknowledgements() -> None:
    # Whether a person or the model asked was not stored. As a person's request, none can leave the queue.
    op.execute(
        """INSERT INTO review_requests (id, created_at, case_id, author_id, question, second_read)
        SELECT id, created_at, case_id, referrer_id, question, second_read FROM referrals"""
    )
    acknowledge = "INSERT INTO acknowledgements (id, created_at, case_id, subject_id)"
    op.execute(
        f"{acknowledge} SELECT seen_verdict_id, updated_at, id, seen_verdict_id FROM cases "
        "WHERE seen_verdict_id IS NOT NULL"
    )
    # Or every benign result of past years would be listed as new.
    long_ago = sa.bindparam("long_ago", datetime.now(UTC) - _RESULTS_COUNT_AS_READ_AFTER, _TIME)
    old_results = "SELECT id, created_at, case_id, id FROM histology WHERE created_at < :long_ago"
    op.execute(sa.text(f"{acknowledge} {old_results}").bindparams(long_ago))


def _note_withdrawals() -> None:
    """A withdrawn image had a kind of its own, and only the audit trail knew who withdrew it and when."""
    events = _table("audit_events", action=sa.Text(), actor_id=sa.Uuid(), details=sa.JSON())
    images = _table("images", withdrawn_at=_TIME, withdrawn_by_id=sa.Uuid())
    for event in (
        op.get_bind().execute(events.select().where(events.c.action == "case.image_withdrawn")).all()
    ):
        withdrawn = images.update().where(images.c.id == UUID(event.details["image_id"]))
        op.execute(withdrawn.values(withdrawn_at=event.created_at, withdrawn_by_id=event.actor_id))
    op.execute(
        """UPDATE images SET withdrawn_at = coalesce(withdrawn_at, created_at), kind = CASE
            WHEN EXISTS (SELECT 1 FROM assessments WHERE image_id = images.id) THEN 'dermoscopic'
            ELSE 'context' END
        WHERE kind = 'withdrawn'"""
    )


def _fill_columns() -> None:
    # What was typed cannot be told from what was inherited, so all of it counts as said in its case.
    op.execute("UPDATE assessments SET entered = presentation")
    # A benign result had been shown as such unless a concern or a referral stood against it when it came.
    op.execute(
        """UPDATE assessments SET cleared_at = created_at
        WHERE outcome = 'likely_benign'
        AND NOT EXISTS (
            SELECT 1 FROM assessments earlier WHERE earlier.case_id = assessments.case_id
            AND earlier.number < assessments.number AND earlier.outcome = 'suspicious')
        AND NOT EXISTS (
            SELECT 1 FROM cases WHERE cases.id = assessments.case_id AND follows_concern AND NOT EXISTS (
                SELECT 1 FROM audit_events WHERE subject_id = cases.id
                AND audit_events.created_at > assessments.created_at
                AND (action IN ('case.earlier_concern_noted', 'case.refiled')) IS TRUE))
        AND NOT EXISTS (
            SELECT 1 FROM referrals WHERE referrals.case_id = assessments.case_id
            AND (second_read OR referrals.created_at < assessments.created_at) AND NOT EXISTS (
                SELECT 1 FROM verdicts WHERE referral_id = referrals.id AND decision = 'discharge'))"""
    )
    op.execute(
        """UPDATE verdicts SET outside_evidence = TRUE
        WHERE EXISTS (
            SELECT 1 FROM assessments WHERE assessments.id = verdicts.assessment_id
            AND result LIKE '%"outside_evidence"%')
        OR EXISTS (
            SELECT 1 FROM referrals WHERE referrals.id = verdicts.referral_id
            AND question LIKE '%The case was moved to this record.%')"""
    )
    # A result recorded after a withdrawal was of another specimen.
    op.execute(
        """UPDATE histology SET wording = '', specimen = 1 + (
            SELECT count(*) FROM histology earlier WHERE earlier.case_id = histology.case_id
            AND earlier.number < histology.number AND earlier.diagnosis IS NULL)"""
    )
    # The rebuild corrects this, and reports only those cases as changed.
    op.execute(
        """UPDATE cases SET standing = CASE
            WHEN (SELECT cancer FROM lesions WHERE lesions.id = cases.lesion_id) IS NULL THEN outcome
            ELSE 'cancer_on_histology' END"""
    )


def _name_patients_of_batch_files() -> None:
    """A file that has become a case is erased with that case, wherever it has been moved."""
    files = _table("batch_files", patient_id=sa.Uuid(), case_id=sa.Uuid(), patient_key=sa.Text())
    patients, caseless = (
        _table("patients", search_key=sa.LargeBinary(), issuer=sa.Text()),
        files.c.case_id.is_(None),
    )
    named = patients.select().where(patients.c.id.in_(sa.select(files.c.patient_id).where(caseless)))
    for patient in op.get_bind().execute(named).all():
        theirs = files.update().where(files.c.patient_id == patient.id, caseless)
        op.execute(theirs.values(patient_key=f"{patient.search_key.decode()}\n{patient.issuer}"))


def _add_deciding_risks() -> None:
    """The image's cancer risk, with the fused probability of BCC in place of its own where that is higher."""
    assessments, connection = _table("assessments", result=sa.Text()), op.get_bind()
    update = assessments.update().where(assessments.c.id == sa.bindparam("key"))
    page = sa.select(assessments.c.id, assessments.c.result).order_by(assessments.c.id).limit(_ROWS_AT_A_TIME)
    rows = connection.execute(page).all()
    while rows:
        connection.execute(update, [{"key": key, "result": _with_risk(result)} for key, result in rows])
        rows = connection.execute(page.where(assessments.c.id > rows[-1].id)).all()


def _with_risk(stored: str) -> str:
    result, risk = json.loads(stored), None
    if image := result["image"]:
        raised_by = max((result["bcc"]["fused"] or 0) - image["probabilities"]["bcc"], 0)
        risk = min(image["cancer_risk"] + raised_by, 1.0)
    return json.dumps(result | {"cancer_risk": risk}, ensure_ascii=False, separators=(",", ":"))


def _finish_schema() -> None:
    op.drop_table("missed_cancers")
    op.drop_index("ix_batch_files_patient_id", "batch_files")
    op.drop_index("ix_cases_same_image_case_id", "cases")
    op.drop_index("ix_histology_created_at_id", "histology")
    with op.batch_alter_table("assessments") as table:
        table.alter_column("entered", nullable=False)
    with op.batch_alter_table("batch_files") as table:
        table.drop_constraint("fk_batch_files_patient_id", type_="foreignkey")
        table.drop_column("patient_id")
    with op.batch_alter_table("cases") as table:
        table.alter_column("standing", nullable=False)
        table.drop_constraint("fk_cases_same_image_case_id", type_="foreignkey")
        for copy in ("follows_concern", "recall_met_by_id", "same_image_case_id", "seen_verdict_id"):
            table.drop_column(copy)
    with op.batch_alter_table("histology") as table:
        table.alter_column("specimen", nullable=False)
        table.alter_column("wording", nullable=False)
    with op.batch_alter_table("images") as table:
        table.create_foreign_key("fk_images_withdrawn_by_id", "accounts", ["withdrawn_by_id"], ["id"])
    with op.batch_alter_table("lesions") as table:
        table.drop_column("cancer")
    with op.batch_alter_table("referrals") as table:
        table.drop_constraint("fk_referrals_referrer_id", type_="foreignkey")
        table.drop_column("referrer_id")

    op.create_index("ix_batch_files_patient_key", "batch_files", ["patient_key"])
    for other in ([], ["created_by_id"], ["status"], ["outcome"], ["urgency"]):
        columns = [*other, "standing", "created_at", "id"]
        op.create_index(f"ix_cases_{'_'.join(columns)}", "cases", columns)
    for time in ("diagnosed_at", "feared_discharge_at", "missed_at"):
        is_set = sa.text(f"{time} IS NOT NULL")
        op.create_index(
            f"ix_cases_{time}_id", "cases", [time, "id"], sqlite_where=is_set, postgresql_where=is_set
        )
