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
    op.create_table(
        "missed_cancers",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("case_id", sa.Uuid(), nullable=False),
        sa.Column("assessment_id", sa.Uuid(), nullable=False),
        sa.ForeignKeyConstraint(
            ["case_id"], ["cases.id"], name="fk_missed_cancers_case_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["assessment_id"], ["assessments.id"], name="fk_missed_cancers_assessment_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_missed_cancers"),
        sa.UniqueConstraint("case_id", name="uq_missed_cancers_case_id"),
    )
    op.create_index("ix_missed_cancers_created_at_id", "missed_cancers", ["created_at", "id"])
    op.create_index("ix_missed_cancers_assessment_id", "missed_cancers", ["assessment_id"])
    op.create_table(
        "blind_readers",
        sa.Column("account_id", sa.Uuid(), nullable=False),
        sa.ForeignKeyConstraint(["account_id"], ["accounts.id"], name="fk_blind_readers_account_id"),
        sa.PrimaryKeyConstraint("account_id", name="pk_blind_readers"),
    )
    op.create_table(
        "second_read_shares",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("percent", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_second_read_shares"),
    )
    op.add_column("verdicts", sa.Column("blind", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column(
        "referrals", sa.Column("second_read", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    is_open, is_answered = sa.text("answered_at IS NULL"), sa.text("answered_at IS NOT NULL")
    for name, columns, rows in (
        ("ix_referrals_due", ["urgency", "due_at", "id"], is_open),
        ("ix_referrals_second_reads", ["second_read", "urgency", "created_at", "id"], is_open),
        ("ix_referrals_claims", ["claimant_id", "urgency", "created_at", "id"], is_open),
        ("ix_referrals_answered", ["answered_at"], is_answered),
    ):
        op.create_index(name, "referrals", columns, sqlite_where=rows, postgresql_where=rows)
