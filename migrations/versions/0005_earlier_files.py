"""The files of earlier versions, responses that are outdated, and fingerprints for `forget`."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

EARLIER_VERSIONS = """earlier_versions AS
    SELECT d.id, s.name AS source, d.key, v.version, v.title, v.text, v.fields::jsonb,
        v.changed_at, v.replaced_at, v.attachments::jsonb
    FROM crawler_documents d JOIN crawler_sources s ON s.id = d.source_id
    JOIN crawler_versions v ON v.document_id = d.id"""


def upgrade() -> None:
    op.add_column("crawler_versions", sa.Column("attachments", sa.JSON))
    op.add_column("crawler_versions", sa.Column("state", sa.Text))
    op.add_column("crawler_versions", sa.Column("error", sa.Text))
    op.add_column("crawler_responses", sa.Column("outdated_at", sa.DateTime))
    owner = sa.ForeignKey("crawler_sources.id", ondelete="CASCADE")
    op.create_table(
        "crawler_fingerprints",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("source_id", sa.Integer, owner, nullable=False),
        sa.Column("hashes", sa.JSON, nullable=False),
    )
    op.create_index("ix_crawler_fingerprints_source_id", "crawler_fingerprints", ["source_id"])
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DROP VIEW earlier_versions")
        op.execute(f"CREATE VIEW {EARLIER_VERSIONS.replace('::jsonb', '')}")
    else:  # this keeps its grants, and the user's own views on it
        op.execute(f"CREATE OR REPLACE VIEW {EARLIER_VERSIONS}")
