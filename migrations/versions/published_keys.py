"""Published keys."""

import sqlalchemy as sa
from alembic import op

revision = "published_keys"
down_revision = "derived_chart"


def upgrade() -> None:
    with op.batch_alter_table("accounts", schema=None) as batch_op:
        batch_op.add_column(sa.Column("jwks_url", sa.Text(), nullable=True))
