"""Launches from an EHR, and the letters that it is owed."""

import sqlalchemy as sa
from alembic import op

revision = "write_back"
down_revision = "notices"


def upgrade() -> None:
    op.create_table(
        "write_back_targets",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("enabled", sa.Boolean(), nullable=False),
        sa.Column("leased_until", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_write_back_targets")),
    )
    op.create_table(
        "ehr_launches",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("ehr_id", sa.Uuid(), nullable=False),
        sa.Column("user_id", sa.Uuid(), nullable=False),
        sa.Column("visit_id", sa.Uuid(), nullable=False),
        sa.Column("ehr_patient_id", sa.Text(), nullable=False),
        sa.Column("encounter_id", sa.Text(), nullable=True),
        sa.Column("left_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(["ehr_id"], ["ehrs.id"], name=op.f("fk_ehr_launches_ehr_id")),
        sa.ForeignKeyConstraint(["user_id"], ["accounts.id"], name=op.f("fk_ehr_launches_user_id")),
        sa.ForeignKeyConstraint(
            ["visit_id"], ["visits.id"], name=op.f("fk_ehr_launches_visit_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_ehr_launches")),
    )
    with op.batch_alter_table("ehr_launches", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_ehr_launches_user_id_left_at"), ["user_id", "left_at"], unique=False
        )
        batch_op.create_index(batch_op.f("ix_ehr_launches_visit_id"), ["visit_id"], unique=False)

    op.create_table(
        "write_backs",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("ehr_id", sa.Uuid(), nullable=False),
        sa.Column("visit_id", sa.Uuid(), nullable=False),
        sa.Column("signature_id", sa.Uuid(), nullable=False),
        sa.Column("charts", sa.JSON(), nullable=False),
        sa.Column("created", sa.JSON(), nullable=False),
        sa.Column("in_doubt", sa.Text(), nullable=True),
        sa.Column("status", sa.String(40), nullable=False),
        sa.Column("next_attempt_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("attempts", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["ehr_id"], ["write_back_targets.id"], name=op.f("fk_write_backs_ehr_id")),
        sa.ForeignKeyConstraint(
            ["visit_id"], ["visits.id"], name=op.f("fk_write_backs_visit_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_write_backs")),
        sa.UniqueConstraint("visit_id", "ehr_id", name=op.f("uq_write_backs_visit_id_ehr_id")),
    )
    with op.batch_alter_table("write_backs", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_write_backs_ehr_id_created_at_id"), ["ehr_id", "created_at", "id"], unique=False
        )
        batch_op.create_index(
            batch_op.f("ix_write_backs_ehr_id_next_attempt_at"), ["ehr_id", "next_attempt_at"], unique=False
        )
        batch_op.create_index(batch_op.f("ix_write_backs_status_ehr_id"), ["status", "ehr_id"], unique=False)
