"""Which files were read by OCR, what of a file is not read, and how many scans wait."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

ATTACHMENTS = """attachments AS
    SELECT d.id, s.name AS source, d.key, t.url, t.name, t.media_type, t.bytes, t.sha256,
        t.text, t.state, t.error, t.position, t.ocr, t.unread
    FROM crawler_attachments t JOIN crawler_documents d
        ON d.source_id = t.source_id AND d.number = t.document_number
    JOIN crawler_sources s ON s.id = d.source_id
    WHERE d.state IN ('inline', 'fetched', 'snippet', 'no_text')"""
STORED_SCANS = """UPDATE crawler_attachments SET unread = 'its scanned pages have not been read'
    WHERE state = 'scan' AND media_type = 'application/pdf'"""


def upgrade() -> None:
    op.add_column("crawler_attachments", sa.Column("ocr", sa.Text))
    op.add_column("crawler_attachments", sa.Column("unread", sa.Text))
    pending = sa.Column("pending_scans", sa.BigInteger, nullable=False, server_default="0")
    op.add_column("crawler_progress", pending)
    op.execute(STORED_SCANS)
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DROP VIEW attachments")
        op.execute(f"CREATE VIEW {ATTACHMENTS}")
    else:  # this keeps its grants, and the user's own views on it
        op.execute(f"CREATE OR REPLACE VIEW {ATTACHMENTS}")
