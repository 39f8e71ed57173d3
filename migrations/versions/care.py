"""Plans, impressions, heat maps, what a case still needs, and the patient search."""

import sqlalchemy as sa
from alembic import op

revision = "care"
down_revision = "core_tables"

_WORK_LISTS = {
    "need": ["need", "urgency", "created_at"],
    "recall_on": ["recall_on"],
    "biopsy_planned_at": ["biopsy_planned_at"],
}


def _belongs_to(table: str, column: str, parent: str, ondelete: str | None = "CASCADE") -> sa.Constraint:
    return sa.ForeignKeyConstraint(
        [column], [f"{parent}.id"], name=op.f(f"fk_{table}_{column}"), ondelete=ondelete
    )


def _index_where_set(column: str, columns: list[str]) -> None:
    is_set = sa.text(f"{column} IS NOT NULL")
    name = op.f(f"ix_cases_{'_'.join(columns)}")
    op.create_index(name, "cases", columns, sqlite_where=is_set, postgresql_where=is_set)


def upgrade() -> None:
    op.create_table(
        "plans",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("case_id", sa.Uuid(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("assessment_id", sa.Uuid(), nullable=False, index=True),
        sa.Column("author_id", sa.Uuid(), nullable=False),
        sa.Column("action", sa.String(40), nullable=False),
        sa.Column("recall_on", sa.Date(), nullable=True),
        sa.Column("cancels_biopsy", sa.Boolean(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        _belongs_to("plans", "case_id", "cases"),
        _belongs_to("plans", "assessment_id", "assessments"),
        _belongs_to("plans", "author_id", "accounts", None),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_plans")),
        sa.UniqueConstraint("case_id", "number", name=op.f("uq_plans_case_id_number")),
    )
    op.create_table(
        "impressions",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("case_id", sa.Uuid(), nullable=False, index=True),
        sa.Column("author_id", sa.Uuid(), nullable=False),
        sa.Column("assessment_id", sa.Uuid(), nullable=True, index=True),
        sa.Column("diagnosis", sa.String(40), nullable=True),
        sa.Column("disagrees", sa.Boolean(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        _belongs_to("impressions", "case_id", "cases"),
        _belongs_to("impressions", "assessment_id", "assessments"),
        _belongs_to("impressions", "author_id", "accounts", None),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_impressions")),
    )
    op.create_table(
        "heat_maps",
        sa.Column("image_id", sa.Uuid(), nullable=False),
        sa.Column("model_version", sa.Text(), nullable=False),
        sa.Column("png", sa.LargeBinary(), nullable=False),
        _belongs_to("heat_maps", "image_id", "images"),
        sa.PrimaryKeyConstraint("image_id", "model_version", name=op.f("pk_heat_maps")),
    )
    with op.batch_alter_table("patients") as patients:
        patients.add_column(sa.Column("search_key", sa.LargeBinary(), nullable=False))
    op.create_index(op.f("ix_patients_search_key"), "patients", ["search_key"])
    op.create_index(op.f("ix_patients_created_at_id"), "patients", ["created_at", "id"])
    op.add_column("lesions", sa.Column("cancer", sa.String(40)))
    with op.batch_alter_table("cases") as cases:
        cases.add_column(sa.Column("signoff", sa.String(40), nullable=False))
        cases.add_column(sa.Column("need", sa.String(40)))
        cases.add_column(sa.Column("recall_on", sa.Date()))
        cases.add_column(sa.Column("biopsy_planned_at", sa.DateTime(timezone=True)))
        cases.add_column(
            sa.Column("follows_concern", sa.Boolean(), nullable=False, server_default=sa.false())
        )
        cases.add_column(sa.Column("seen_verdict_id", sa.Uuid()))
        cases.add_column(sa.Column("recall_met_by_id", sa.Uuid()))
        cases.add_column(sa.Column("same_image_case_id", sa.Uuid()))
        cases.create_foreign_key(
            op.f("fk_cases_same_image_case_id"), "cases", ["same_image_case_id"], ["id"], ondelete="SET NULL"
        )
    for column in ("urgency", "signoff"):
        op.create_index(op.f(f"ix_cases_{column}_created_at_id"), "cases", [column, "created_at", "id"])
    op.add_column("assessments", sa.Column("unfamiliarity", sa.Double()))
    op.create_index(op.f("ix_assessments_model_version"), "assessments", ["model_version"])
    _index_where_set("same_image_case_id", ["same_image_case_id"])
    for column, order in _WORK_LISTS.items():
        _index_where_set(column, [*order, "id"])
        _index_where_set(column, ["created_by_id", *order, "id"])
