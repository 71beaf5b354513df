"""The files that belong to documents, and the responses that both were read from."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
OF_DOCUMENT = """JOIN crawler_documents d
        ON d.source_id = t.source_id AND d.number = t.document_number
    JOIN crawler_sources s ON s.id = d.source_id"""
VIEWS = {
    "attachments": f"""
        SELECT d.id, s.name AS source, d.key, t.url, t.name, t.media_type, t.bytes, t.sha256,
            t.text, t.state, t.error, t.position
        FROM crawler_attachments t {OF_DOCUMENT}
        WHERE d.state IN ('inline', 'fetched', 'snippet', 'no_text')""",
    "responses": f"""
        SELECT d.id, s.name AS source, d.key, t.kind, t.url, t.status, t.media_type, t.sha256,
            t.fetched_at
        FROM crawler_responses t {OF_DOCUMENT}""",
}

# The full-text index is built like that of the documents, which 0001 explains.
UNSPACED = (
    "[\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3041-\u30ff\u3400-\u9fff"
    "\uac00-\ud7a3\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]"
)
HAS_UNSPACED = f"length(text) < length(CAST(text AS blob)) AND text GLOB '*{UNSPACED}*'"
INDEX_NEW = "INSERT INTO attachments_index (rowid, text) VALUES (new.id, new.text);"
UNINDEX_OLD = """INSERT INTO attachments_index (attachments_index, rowid, text)
    VALUES ('delete', old.id, old.text);"""
FULL_TEXT = {
    "sqlite": [
        """CREATE VIRTUAL TABLE attachments_index USING fts5 (text, content = crawler_attachments,
            content_rowid = id,
            tokenize = "unicode61 remove_diacritics 0 categories 'L* N* M*'")""",
        f"""CREATE TRIGGER crawler_index_file AFTER INSERT ON crawler_attachments
            BEGIN {INDEX_NEW} END""",
        f"""CREATE TRIGGER crawler_unindex_file AFTER DELETE ON crawler_attachments
            BEGIN {UNINDEX_OLD} END""",
        f"""CREATE TRIGGER crawler_reindex_file AFTER UPDATE OF text ON crawler_attachments
            BEGIN {UNINDEX_OLD} {INDEX_NEW} END""",
        f"""CREATE INDEX crawler_attachments_by_script ON crawler_attachments (id)
            WHERE {HAS_UNSPACED}""",
        f"""CREATE VIEW crawler_unspaced_attachments AS SELECT id, text
            FROM crawler_attachments INDEXED BY crawler_attachments_by_script
            WHERE {HAS_UNSPACED}""",
    ],
    "postgresql": [
        """ALTER TABLE crawler_attachments ADD COLUMN words tsvector GENERATED ALWAYS AS (
            to_tsvector('simple', regexp_replace(
                left(coalesce(text, ''), 100000), '[!-/:-@[-`{-~]+', ' ', 'g'))) STORED""",
        "CREATE INDEX crawler_attachments_by_words ON crawler_attachments USING gin (words)",
        "CREATE INDEX crawler_attachments_by_length ON crawler_attachments (octet_length(text))",
        f"""ALTER TABLE crawler_attachments ADD COLUMN has_unspaced_words boolean
            GENERATED ALWAYS AS (text ~ '{UNSPACED}') STORED""",
        """CREATE INDEX crawler_attachments_by_script ON crawler_attachments (id)
            WHERE has_unspaced_words""",
        """CREATE VIEW crawler_unspaced_attachments AS
            SELECT id, text FROM crawler_attachments WHERE has_unspaced_words""",
    ],
}


def upgrade() -> None:
    op.add_column("crawler_documents", sa.Column("hit", sa.JSON))
    op.add_column("crawler_documents", sa.Column("read_under", sa.Text))
    create_part_of_document(
        "crawler_attachments",
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("url_hash", sa.LargeBinary, nullable=False),
        sa.Column("bytes", sa.BigInteger),
        sa.Column("media_type", sa.Text),
        sa.Column("sha256", sa.Text),
        sa.Column("etag", sa.Text),
        sa.Column("last_modified", sa.Text),
        sa.Column("error", sa.Text),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("text", sa.Text),
    )
    op.create_index("crawler_attachments_by_url", "crawler_attachments", ["source_id", "url_hash"])
    op.create_index("crawler_attachments_by_state", "crawler_attachments", ["source_id", "state"])
    create_part_of_document(
        "crawler_responses",
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("status", sa.Integer, nullable=False),
        sa.Column("media_type", sa.Text, nullable=False),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("fetched_at", sa.DateTime, nullable=False),
        sa.Column("headers", sa.JSON),
    )
    op.create_index("crawler_responses_by_body", "crawler_responses", ["source_id", "sha256"])
    owner = sa.ForeignKey("crawler_sources.id", ondelete="CASCADE")
    op.create_table(
        "crawler_bodies",
        sa.Column("source_id", sa.Integer, owner, primary_key=True, autoincrement=False),
        sa.Column("sha256", sa.Text, primary_key=True),
        sa.Column("part", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("compressed", sa.LargeBinary, nullable=False),
    )
    for name, select in VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {select}")
    for statement in FULL_TEXT[op.get_bind().dialect.name]:
        op.execute(statement)


def create_part_of_document(name: str, *columns: sa.schema.SchemaItem) -> None:
    op.create_table(
        name,
        sa.Column("id", ID, primary_key=True),
        sa.Column("source_id", sa.Integer, nullable=False),
        sa.Column("document_number", sa.Integer, nullable=False),
        *columns,
        sa.ForeignKeyConstraint(
            ["source_id", "document_number"],
            ["crawler_documents.source_id", "crawler_documents.number"],
            ondelete="CASCADE",
        ),
    )
    op.create_index(f"{name}_by_document", name, ["source_id", "document_number"])
