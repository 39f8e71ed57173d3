"""Similar lesions."""

import sqlalchemy as sa
from alembic import op

revision = "similar_lesions"
down_revision = "ehrs"


def upgrade() -> None:
    op.create_table(
        "similarity_indexes",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("model_version", sa.Text(), nullable=False),
        sa.Column("used_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("behind", sa.Boolean(), nullable=False),
        sa.Column("cursor", sa.Text(), nullable=True),
        sa.Column("last_number", sa.Integer(), nullable=False),
        sa.Column("leased_until", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_similarity_indexes")),
        sa.UniqueConstraint("model_version", name=op.f("uq_similarity_indexes_model_version")),
    )
    op.create_table(
        "lesion_vectors",
        sa.Column("index_id", sa.Uuid(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("case_id", sa.Uuid(), nullable=False),
        sa.Column("image_id", sa.Uuid(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["case_id"], ["cases.id"], name=op.f("fk_lesion_vectors_case_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["image_id"], ["images.id"], name=op.f("fk_lesion_vectors_image_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["index_id"],
            ["similarity_indexes.id"],
            name=op.f("fk_lesion_vectors_index_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("index_id", "number", name=op.f("pk_lesion_vectors")),
        sa.UniqueConstraint("case_id", "index_id", name=op.f("uq_lesion_vectors_case_id_index_id")),
    )
    with op.batch_alter_table("lesion_vectors", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_lesion_vectors_image_id"), ["image_id"], unique=False)
