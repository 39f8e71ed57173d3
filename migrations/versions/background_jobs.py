"""Webhooks and batches."""

import sqlalchemy as sa
from alembic import op

revision = "background_jobs"
down_revision = "core_tables"


def _index(table: str, *columns: str) -> None:
    op.create_index(f"ix_{table}_{'_'.join(columns)}", table, list(columns))


def _child_of(table: str, column: str, parent: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        [column], [f"{parent}.id"], name=f"fk_{table}_{column}", ondelete="CASCADE"
    )


def upgrade() -> None:
    op.create_table(
        "webhooks",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("events", sa.JSON(), nullable=False),
        sa.Column("paused", sa.Boolean(), nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("old_secret", sa.Text()),
        sa.Column("old_secret_until", sa.DateTime(timezone=True)),
        sa.Column("leased_until", sa.DateTime(timezone=True)),
        sa.PrimaryKeyConstraint("id", name="pk_webhooks"),
    )
    op.create_table(
        "webhook_deliveries",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("webhook_id", sa.Uuid(), nullable=False),
        sa.Column("case_id", sa.Uuid()),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("data", sa.JSON(), nullable=False),
        sa.Column("status", sa.String(40), nullable=False),
        sa.Column("next_attempt_at", sa.DateTime(timezone=True)),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("attempts", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_webhook_deliveries"),
        _child_of("webhook_deliveries", "webhook_id", "webhooks"),
        _child_of("webhook_deliveries", "case_id", "cases"),
    )
    _index("webhook_deliveries", "case_id")
    _index("webhook_deliveries", "webhook_id", "created_at", "id")
    _index("webhook_deliveries", "webhook_id", "status", "created_at", "id")
    _index("webhook_deliveries", "webhook_id", "next_attempt_at")
    op.create_table(
        "batches",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by_id", sa.Uuid(), nullable=False),
        sa.Column("status", sa.String(40), nullable=False),
        sa.Column("ended_at", sa.DateTime(timezone=True)),
        sa.Column("has_table", sa.Boolean(), nullable=False),
        sa.Column("images_without_row", sa.Integer(), nullable=False),
        sa.Column("rows_without_image", sa.Integer(), nullable=False),
        sa.Column("idempotency_key", sa.Text()),
        sa.Column("request_sha256", sa.Text(), nullable=False),
        sa.Column("leased_until", sa.DateTime(timezone=True)),
        sa.PrimaryKeyConstraint("id", name="pk_batches"),
        sa.ForeignKeyConstraint(["created_by_id"], ["accounts.id"], name="fk_batches_created_by_id"),
        sa.UniqueConstraint(
            "idempotency_key", "created_by_id", name="uq_batches_idempotency_key_created_by_id"
        ),
    )
    _index("batches", "status")
    _index("batches", "created_at", "id")
    _index("batches", "created_by_id", "created_at", "id")
    op.create_table(
        "batch_files",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("batch_id", sa.Uuid(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("status", sa.String(40), nullable=False),
        sa.Column("table_row", sa.Integer()),
        sa.Column("entered", sa.Text()),
        sa.Column("upload_id", sa.Uuid()),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("error", sa.Text()),
        sa.Column("patient_id", sa.Uuid()),
        sa.Column("case_id", sa.Uuid()),
        sa.PrimaryKeyConstraint("id", name="pk_batch_files"),
        sa.UniqueConstraint("batch_id", "number", name="uq_batch_files_batch_id_number"),
        _child_of("batch_files", "batch_id", "batches"),
        _child_of("batch_files", "patient_id", "patients"),
        _child_of("batch_files", "case_id", "cases"),
    )
    _index("batch_files", "batch_id", "status", "number")
    for column in ("upload_id", "patient_id", "case_id"):
        _index("batch_files", column)
