"""Referrers' practices, the queue's rules, and blind review as a property of the account."""

import sqlalchemy as sa
from alembic import op

revision = "practices"
down_revision = "letterheads"


def upgrade() -> None:
    op.create_table(
        "practices",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("name_key", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_practices")),
        sa.UniqueConstraint("name_key", name=op.f("uq_practices_name_key")),
    )
    op.create_table(
        "queue_settings",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("rules", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_queue_settings")),
    )
    op.add_column("accounts", sa.Column("blind", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.execute(
        "UPDATE accounts SET blind = true"
        " WHERE role != 'clinician' AND id IN (SELECT account_id FROM blind_readers)"
    )
    op.drop_table("blind_readers")
    op.add_column(
        "cases", sa.Column("review_if_suspicious", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    for table in ("accounts", "batches", "cases", "patient_statements", "visits"):
        with op.batch_alter_table(table) as batch:
            batch.add_column(sa.Column("practice_id", sa.Uuid(), nullable=True))
            batch.create_foreign_key(f"fk_{table}_practice_id", "practices", ["practice_id"], ["id"])
    _index_by_practice("cases", "created_at", "id")
    _index_by_practice("cases", "updated_at", "id")
    _index_by_practice("patient_statements")
    _index_by_practice("visits", "created_at", "id")


def _index_by_practice(table: str, *then: str) -> None:
    columns, is_set = ["practice_id", *then], sa.text("practice_id IS NOT NULL")
    op.create_index(
        f"ix_{table}_{'_'.join(columns)}", table, columns, sqlite_where=is_set, postgresql_where=is_set
    )
