"""Imported rows, unmatched results and remembered columns."""

import sqlalchemy as sa
from alembic import op

revision = "import_flow"
down_revision = "visits"


def upgrade() -> None:
    op.create_table(
        "column_choices",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("headings_sha256", sa.Text(), nullable=False),
        sa.Column("read_as", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_column_choices")),
    )
    with op.batch_alter_table("column_choices", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_column_choices_headings_sha256_created_at"),
            ["headings_sha256", "created_at"],
            unique=False,
        )

    op.create_table(
        "running_imports",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by_id", sa.Uuid(), nullable=False),
        sa.Column("done", sa.Integer(), nullable=False),
        sa.Column("total", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["created_by_id"], ["accounts.id"], name=op.f("fk_running_imports_created_by_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_running_imports")),
    )
    op.create_table(
        "laboratory_rows",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by_id", sa.Uuid(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("file_sha256", sa.Text(), nullable=False),
        sa.Column("status", sa.String(40), nullable=False),
        sa.Column("case_id", sa.Uuid(), nullable=True),
        sa.Column("result_id", sa.Uuid(), nullable=True),
        sa.Column("said", sa.Text(), nullable=True),
        sa.Column("gravity", sa.SmallInteger(), nullable=True),
        sa.Column("question", sa.Text(), nullable=True),
        sa.Column("remembered_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("settled_by_id", sa.Uuid(), nullable=True),
        sa.Column("settled_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("patient_key", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["case_id"], ["cases.id"], name=op.f("fk_laboratory_rows_case_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["created_by_id"], ["accounts.id"], name=op.f("fk_laboratory_rows_created_by_id")
        ),
        sa.ForeignKeyConstraint(
            ["settled_by_id"], ["accounts.id"], name=op.f("fk_laboratory_rows_settled_by_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_laboratory_rows")),
        sa.UniqueConstraint(
            "key",
            "file_sha256",
            "created_by_id",
            name=op.f("uq_laboratory_rows_key_file_sha256_created_by_id"),
        ),
    )
    with op.batch_alter_table("laboratory_rows", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_laboratory_rows_case_id"), ["case_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_laboratory_rows_patient_key"), ["patient_key"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_laboratory_rows_question"),
            ["question"],
            unique=False,
            sqlite_where=sa.text("gravity IS NOT NULL"),
            postgresql_where=sa.text("gravity IS NOT NULL"),
        )
        batch_op.create_index(
            batch_op.f("ix_laboratory_rows_status_gravity_created_at_id"),
            ["status", "gravity", "created_at", "id"],
            unique=False,
            sqlite_where=sa.text("gravity IS NOT NULL"),
            postgresql_where=sa.text("gravity IS NOT NULL"),
        )

    with op.batch_alter_table("batches", schema=None) as batch_op:
        batch_op.add_column(sa.Column("has_patient_column", sa.Boolean(), nullable=True))
