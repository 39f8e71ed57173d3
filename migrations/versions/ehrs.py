"""Registered EHRs, and the clinic's own identifier systems."""

import sqlalchemy as sa
from alembic import op

revision = "ehrs"
down_revision = "import_flow"


def upgrade() -> None:
    op.create_table(
        "own_systems",
        sa.Column("system", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("system", name=op.f("pk_own_systems")),
    )
    op.create_table(
        "ehrs",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("settings", sa.Text(), nullable=False),
        sa.Column("client_secret", sa.Text(), nullable=True),
        sa.Column("private_keys", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["id"], ["accounts.id"], name=op.f("fk_ehrs_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_ehrs")),
    )
    op.create_table(
        "ehr_calls",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("ehr_id", sa.Uuid(), nullable=False),
        sa.Column("jti_hash", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["ehr_id"], ["ehrs.id"], name=op.f("fk_ehr_calls_ehr_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_ehr_calls")),
        sa.UniqueConstraint("ehr_id", "jti_hash", name=op.f("uq_ehr_calls_ehr_id_jti_hash")),
    )
    with op.batch_alter_table("ehr_calls", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_ehr_calls_expires_at"), ["expires_at"], unique=False)

    op.create_table(
        "ehr_links",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("ehr_id", sa.Uuid(), nullable=False),
        sa.Column("ehr_user", sa.Text(), nullable=False),
        sa.Column("user_id", sa.Uuid(), nullable=False),
        sa.ForeignKeyConstraint(["ehr_id"], ["ehrs.id"], name=op.f("fk_ehr_links_ehr_id")),
        sa.ForeignKeyConstraint(["user_id"], ["accounts.id"], name=op.f("fk_ehr_links_user_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_ehr_links")),
        sa.UniqueConstraint("ehr_id", "ehr_user", name=op.f("uq_ehr_links_ehr_id_ehr_user")),
    )
