"""An index for each pair of the case list's filters, and one for a narrowed key's changes."""

from itertools import combinations

from alembic import op

revision = "paired_filters"
down_revision = "care"


def upgrade() -> None:
    op.create_index("ix_cases_created_by_id_updated_at_id", "cases", ["created_by_id", "updated_at", "id"])
    for pair in combinations(("created_by_id", "status", "outcome", "urgency"), 2):
        op.create_index(f"ix_cases_{'_'.join(pair)}_created_at_id", "cases", [*pair, "created_at", "id"])
