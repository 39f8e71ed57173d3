"""Patients' details, further identifiers and merges; lesions' numbers; photos' dates and views."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "patient_records"
down_revision = "published_keys"

_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    _add_columns()
    _create_tables()
    op.drop_index("ix_lesions_patient_id", "lesions")
    op.execute(
        """UPDATE lesions SET number = numbered.number FROM (
            SELECT id, row_number() OVER (PARTITION BY patient_id ORDER BY created_at, id) AS number
            FROM lesions WHERE patient_id IS NOT NULL) numbered
        WHERE numbered.id = lesions.id"""
    )
    op.create_index("ix_lesions_patient_id_number", "lesions", ["patient_id", "number"])


def _add_columns() -> None:
    added: dict[str, dict[str, Any]] = {
        "cases": {
            "order_number": sa.Text(),
            "requested_urgency": sa.SmallInteger(),
            "birth_date": sa.Date(),
            "lesion_history": sa.Text(),
        },
        "images": {"taken_on": sa.Date()},
        "lesions": {"number": sa.Integer(), "filed_under_id": sa.Uuid(), "number_before_merge": sa.Integer()},
        "patients": {
            "joined_to_id": sa.Uuid(),
            "merged_at": _TIME,
            "main_id": sa.Uuid(),
            "birth_date": sa.Date(),
            "consents_to_training": sa.Boolean(),
        },
    }
    for name, columns in added.items():
        for column, kind in columns.items():
            op.add_column(name, sa.Column(column, kind))
    op.add_column(
        "images", sa.Column("further_view", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    with op.batch_alter_table("patients") as table:
        table.add_column(sa.Column("details", sa.Text(), server_default="{}", nullable=False))
        table.create_foreign_key("fk_patients_main_id", "patients", ["main_id"], ["id"], ondelete="CASCADE")
    for column in ("birth_date", "main_id"):
        is_set = sa.text(f"{column} IS NOT NULL")
        op.create_index(
            f"ix_patients_{column}", "patients", [column], sqlite_where=is_set, postgresql_where=is_set
        )


def _create_tables() -> None:
    def create(name: str, key: list[str], references: dict[str, str], *columns: sa.Column[Any]) -> None:
        foreign_keys = (
            sa.ForeignKeyConstraint(
                [column],
                [f"{table}.id"],
                name=f"fk_{name}_{column}",
                ondelete=None if table == "accounts" else "CASCADE",
            )
            for column, table in references.items()
        )
        op.create_table(name, *columns, sa.PrimaryKeyConstraint(*key, name=f"pk_{name}"), *foreign_keys)

    def required(**kinds: Any) -> list[sa.Column[Any]]:
        return [sa.Column(name, kind, nullable=False) for name, kind in kinds.items()]

    patient, author = {"patient_id": "patients"}, {"author_id": "accounts"}
    fact = {"id": sa.Uuid(), "created_at": _TIME, "author_id": sa.Uuid()}
    create(
        "name_words", ["word", "patient_id"], patient, *required(word=sa.LargeBinary(), patient_id=sa.Uuid())
    )
    create(
        "patient_statements",
        ["id"],
        patient | author | {"case_id": "cases"},
        *required(**fact, patient_id=sa.Uuid(), said=sa.JSON()),
        sa.Column("case_id", sa.Uuid(), index=True),
    )
    create("training_bases", ["id"], author, *required(**fact, basis=sa.Text()))
    op.create_index("ix_name_words_patient_id", "name_words", ["patient_id"])
    for column in ("patient_id", "author_id"):
        op.create_index(f"ix_patient_statements_{column}", "patient_statements", [column])
