"""Histology, blind verdicts and second reads."""

import sqlalchemy as sa
from alembic import op

revision = "histology_and_second_reads"
down_revision = "core_tables"


def upgrade() -> None:
    op.create_table(
        "histology",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("case_id", sa.Uuid(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("recorded_by_id", sa.Uuid(), nullable=False),
        sa.Column("diagnosis", sa.String(40), nullable=True),
        sa.Column("reported_on", sa.Date(), nullable=True),
        sa.Column("note", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"], name="fk_histology_case_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["recorded_by_id"], ["accounts.id"], name="fk_histology_recorded_by_id"),
        sa.PrimaryKeyConstraint("id", name="pk_histology"),
        sa.UniqueConstraint("case_id", "number", name="uq_histology_case_id_number"),
    )
    op.create_index("ix_histology_created_at_id", "histology", ["created_at", "id"])
    op.create_index("ix_histology_diagnosis", "histology", ["diagnosis"])
