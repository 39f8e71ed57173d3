"""The clinic's letterhead."""

import sqlalchemy as sa
from alembic import op

revision = "letterheads"
down_revision = "similar_lesions"


def upgrade() -> None:
    op.create_table(
        "letterheads",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("author_id", sa.Uuid(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("contact", sa.Text(), nullable=False),
        sa.Column("logo", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("id", name="pk_letterheads"),
        sa.ForeignKeyConstraint(["author_id"], ["accounts.id"], name="fk_letterheads_author_id"),
    )
