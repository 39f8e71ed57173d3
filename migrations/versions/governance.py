"""Installed bundles, the choice of model, unfinished erasures, and indexes for searching the audit trail."""

import sqlalchemy as sa
from alembic import op

revision = "governance"
down_revision = "core_tables"


def upgrade() -> None:
    op.create_table(
        "bundles",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("size_bytes", sa.Integer(), nullable=False),
        sa.Column("installed_by_id", sa.Uuid(), nullable=False),
        sa.ForeignKeyConstraint(
            ["installed_by_id"], ["accounts.id"], name=op.f("fk_bundles_installed_by_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_bundles")),
        sa.UniqueConstraint("version", name=op.f("uq_bundles_version")),
    )
    op.create_table(
        "model_choices",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("bundle_id", sa.Uuid(), nullable=True),
        sa.Column("bundle_version", sa.Text(), nullable=False),
        sa.Column("thresholds", sa.Text(), nullable=True),
        sa.Column("accepted_misses", sa.Integer(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("chosen_by_id", sa.Uuid(), nullable=False),
        sa.ForeignKeyConstraint(["bundle_id"], ["bundles.id"], name=op.f("fk_model_choices_bundle_id")),
        sa.ForeignKeyConstraint(
            ["chosen_by_id"], ["accounts.id"], name=op.f("fk_model_choices_chosen_by_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_model_choices")),
        sa.UniqueConstraint("number", name=op.f("uq_model_choices_number")),
    )
    op.create_table(
        "erasure_leftovers",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_erasure_leftovers")),
    )
    for columns in (["subject_id"], ["actor_id"]):
        op.drop_index(f"ix_audit_events_{columns[0]}_created_at", "audit_events")
    for columns in (["subject_id"], ["actor_id"], ["action"], ["actor_id", "action"]):
        key = [*columns, "created_at", "id"]
        op.create_index(op.f(f"ix_audit_events_{'_'.join(key)}"), "audit_events", key)
