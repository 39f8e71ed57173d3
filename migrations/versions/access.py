"""Login throttling, single sign-on and SMART clients."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "access"
down_revision = "core_tables"


def _create(table: str, *parts: Any) -> None:
    op.create_table(
        table,
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=f"pk_{table}"),
        *parts,
    )


def upgrade() -> None:
    op.add_column("accounts", sa.Column("sso_issuer", sa.Text()))
    op.add_column("accounts", sa.Column("sso_subject", sa.Text()))
    op.add_column("accounts", sa.Column("jwks", sa.JSON()))
    op.add_column("accounts", sa.Column("scope", sa.Text()))
    op.create_index(
        "ix_accounts_sso_issuer_sso_subject", "accounts", ["sso_issuer", "sso_subject"], unique=True
    )
    _create("password_guesses", sa.Column("counter", sa.Text(), nullable=False))
    op.create_index("ix_password_guesses_counter_created_at", "password_guesses", ["counter", "created_at"])
    op.create_index("ix_password_guesses_created_at", "password_guesses", ["created_at"])
    _create(
        "known_browsers",
        sa.Column("user_id", sa.Uuid(), nullable=False),
        sa.Column("token_hash", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["accounts.id"], name="fk_known_browsers_user_id"),
        sa.UniqueConstraint("user_id", "token_hash", name="uq_known_browsers_user_id_token_hash"),
    )
    _create(
        "access_tokens",
        sa.Column("client_id", sa.Uuid(), nullable=False),
        sa.Column("jti_hash", sa.Text(), nullable=False),
        sa.Column("token_hash", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["client_id"], ["accounts.id"], name="fk_access_tokens_client_id"),
        sa.UniqueConstraint("client_id", "jti_hash", name="uq_access_tokens_client_id_jti_hash"),
        sa.UniqueConstraint("token_hash", name="uq_access_tokens_token_hash"),
    )
    op.create_index("ix_access_tokens_expires_at", "access_tokens", ["expires_at"])
