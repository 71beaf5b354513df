"""Indexes for counting the documents that lack their text, and for finding the long ones."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.execute(
        "CREATE INDEX crawler_documents_lacking_text ON crawler_documents (source_id, state)"
        " WHERE state IN ('snippet', 'no_text')"
    )
    if op.get_bind().dialect.name == "postgresql":
        # Not a partial index: only of a whole one does the planner learn how few texts are long.
        op.execute(
            "CREATE INDEX crawler_documents_by_length ON crawler_documents"
            " (greatest(100 * CAST(octet_length(title) AS bigint), octet_length(text)))"
        )
        op.execute("ANALYZE crawler_documents")
