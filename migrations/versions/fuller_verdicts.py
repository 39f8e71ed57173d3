"""A verdict's date, named diagnosis and undoing; assigned cases; reviewers' phrases."""

import sqlalchemy as sa
from alembic import op

revision = "fuller_verdicts"
down_revision = "patient_records"


def upgrade() -> None:
    op.create_table(
        "saved_phrases",
        sa.Column("account_id", sa.Uuid(), nullable=False),
        sa.Column("phrases", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["account_id"], ["accounts.id"], name=op.f("fk_saved_phrases_account_id")),
        sa.PrimaryKeyConstraint("account_id", name=op.f("pk_saved_phrases")),
    )
    with op.batch_alter_table("referrals", schema=None) as batch_op:
        batch_op.add_column(sa.Column("assignee_id", sa.Uuid(), nullable=True))
        batch_op.create_index(
            "ix_referrals_assigned",
            ["assignee_id", "urgency", "created_at", "id"],
            unique=False,
            sqlite_where=sa.text("answered_at IS NULL"),
            postgresql_where=sa.text("answered_at IS NULL"),
        )
        batch_op.create_foreign_key(
            batch_op.f("fk_referrals_assignee_id"), "accounts", ["assignee_id"], ["id"]
        )

    with op.batch_alter_table("verdicts", schema=None) as batch_op:
        batch_op.add_column(sa.Column("within_days", sa.Integer(), nullable=True))
        batch_op.add_column(sa.Column("diagnosis_name", sa.Text(), nullable=True))
        batch_op.add_column(sa.Column("undone_at", sa.DateTime(timezone=True), nullable=True))
