"""The daemon's alerts, and forgotten documents in the view `changes`."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

CHANGES = """changes AS
    SELECT d.change_number,
        CASE WHEN d.state IN ('gone', 'forgotten') THEN 'gone' WHEN d.version = 1 THEN 'new'
            ELSE 'changed' END AS change,
        d.id, s.name AS source, d.key, d.url, d.title, d.text, d.fields::jsonb,
        CASE WHEN d.state = 'snippet' THEN 'snippet'
            WHEN d.state IN ('no_text', 'forgotten') THEN 'none' ELSE 'whole' END AS content,
        d.media_type, d.version, d.found_at, d.changed_at
    FROM crawler_documents d JOIN crawler_sources s ON s.id = d.source_id
    WHERE d.change_number IS NOT NULL"""


def upgrade() -> None:
    owner = sa.ForeignKey("crawler_sources.id", ondelete="CASCADE")
    op.create_table(
        "crawler_alerts",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("source_id", sa.Integer, owner, nullable=False),
        sa.Column("event", sa.Text, nullable=False),
        sa.Column("round", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("documents", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("stop_reason", sa.Text),
        sa.Column("stop_detail", sa.Text),
        sa.Column("made_at", sa.DateTime, nullable=False),
        sa.Column("closed_at", sa.DateTime),
    )
    op.create_index("ix_crawler_alerts_source_id", "crawler_alerts", ["source_id"])
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DROP VIEW changes")
        op.execute(f"CREATE VIEW {CHANGES.replace('::jsonb', '')}")
    else:  # this keeps its grants, and the user's own views on it
        op.execute(f"CREATE OR REPLACE VIEW {CHANGES}")
