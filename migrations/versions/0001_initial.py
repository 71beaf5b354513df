"""The first schema: tables, public views and the full-text index."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
HELD = "('inline', 'fetched', 'snippet', 'no_text')"
DOCUMENTS = "crawler_documents d JOIN crawler_sources s ON s.id = d.source_id"
CONTENT = """CASE d.state WHEN 'snippet' THEN 'snippet' WHEN 'no_text' THEN 'none'
    ELSE 'whole' END"""
ESTIMATE = "mean_degree, coverage_eq7, coverage_eq8, coverage, coverage_low, coverage_high, method"

# Unlike json, PostgreSQL's jsonb can be compared, grouped and searched. SQLite keeps JSON as text.
VIEWS = {
    "sources": f"""
        SELECT s.name, s.url, s.schedule, stop_reason, stop_detail, documents, pending_documents,
            failed_documents, gone_documents, vanished_documents, failed_queries, requests,
            query_sessions, hits, round,
            {ESTIMATE}, estimated_size, model, requests_left, missing, s.return_limit,
            s.findings::jsonb, s.added_at, updated_at, stopped_at, s.next_run_at
        FROM crawler_sources s JOIN crawler_progress p ON p.source_id = s.id""",
    "documents": f"""
        SELECT d.id, s.name AS source, d.key, d.url, d.title, d.text, d.fields::jsonb,
            {CONTENT} AS content, d.media_type, d.version, d.change_number,
            d.found_at, d.changed_at, d.checked_at, d.vanished_at
        FROM {DOCUMENTS} WHERE d.state IN {HELD}""",
    "changes": f"""
        SELECT d.change_number,
            CASE WHEN d.state = 'gone' THEN 'gone' WHEN d.version = 1 THEN 'new'
                ELSE 'changed' END AS change,
            d.id, s.name AS source, d.key, d.url, d.title, d.text, d.fields::jsonb,
            {CONTENT} AS content, d.media_type, d.version, d.found_at, d.changed_at
        FROM {DOCUMENTS} WHERE d.change_number IS NOT NULL""",
    "earlier_versions": f"""
        SELECT d.id, s.name AS source, d.key, v.version, v.title, v.text, v.fields::jsonb,
            v.changed_at, v.replaced_at
        FROM {DOCUMENTS} JOIN crawler_versions v ON v.document_id = d.id""",
    "gone_documents": f"""
        SELECT d.id, s.name AS source, d.key, d.url, d.title, d.text, d.fields::jsonb,
            d.changed_at AS gone_at
        FROM {DOCUMENTS} WHERE d.state = 'gone'
        """,
    "unfetched_documents": f"""
        SELECT d.id, s.name AS source, d.key, d.url, d.title, d.text AS snippet, d.state, d.error
        FROM {DOCUMENTS} WHERE d.state IN ('pending', 'failed')""",
    "discoveries": f"""
        SELECT d.id, s.name AS source, d.key, q.round, q.query_number, q.query, q.filters, q.page,
            d.found_at
        FROM {DOCUMENTS}
        JOIN crawler_sessions q ON q.source_id = d.source_id AND q.number = d.session_number
        WHERE d.state <> 'duplicate'
        """,
    "terms": """
        SELECT s.name AS source, t.term, t.document_frequency
        FROM crawler_terms t JOIN crawler_sources s ON s.id = t.source_id
        WHERE t.document_frequency > 0""",
    "query_sessions": """
        SELECT s.name AS source, q.number, q.round, q.query_number, q.query, q.filters, q.page,
            q.purpose, q.outcome, q.total, q.hits, q.new_documents, q.sent_at
        FROM crawler_sessions q JOIN crawler_sources s ON s.id = q.source_id""",
    "queries": """
        SELECT s.name AS source, q.query_number AS number, min(q.round) AS round,
            min(q.query) AS query, min(CAST(q.filters AS text)) AS filters, max(q.total) AS total,
            count(*) AS query_sessions, CAST(sum(q.hits) AS bigint) AS hits,
            CAST(sum(q.new_documents) AS bigint) AS new_documents,
            min(q.sent_at) AS first_sent_at, max(q.sent_at) AS last_sent_at
        FROM crawler_sessions q JOIN crawler_sources s ON s.id = q.source_id
        GROUP BY s.name, q.query_number""",
    "overflowed_queries": """
        SELECT q.*, s.return_limit
        FROM queries q JOIN crawler_sources s ON s.name = q.source
        WHERE q.total > s.return_limit OR (q.total IS NULL AND q.hits >= s.return_limit)""",
    "coverage_history": f"""
        SELECT s.name AS source, round, query_sessions, requests, documents, {ESTIMATE},
            stop_reason, made_at
        FROM crawler_estimates e JOIN crawler_sources s ON s.id = e.source_id""",
    "rounds": f"""
        SELECT s.name AS source, round, round_sessions AS query_sessions, documents, {ESTIMATE},
            stop_reason, made_at AS updated_at
        FROM crawler_estimates e JOIN crawler_sources s ON s.id = e.source_id
        WHERE e.id IN (SELECT max(id) FROM crawler_estimates GROUP BY source_id, round)""",
    "troubles": """
        SELECT t.id, s.name AS source, t.met_at, t.kind, t.message, t.url, t.status
        FROM crawler_troubles t JOIN crawler_sources s ON s.id = t.source_id""",
}

INDEX_NEW = f"""INSERT INTO documents_index (rowid, title, text)
    SELECT new.id, new.title, new.text WHERE new.state IN {HELD};"""
UNINDEX_OLD = f"""INSERT INTO documents_index (documents_index, rowid, title, text)
    SELECT 'delete', old.id, old.title, old.text WHERE old.state IN {HELD};"""
# Neither index finds a word inside Thai, Lao, Burmese, Khmer, Japanese, Chinese or Korean text.
# A partial index lists the documents that hold any, so that a search reads through those alone.
UNSPACED = (
    "[\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3041-\u30ff\u3400-\u9fff"
    "\uac00-\ud7a3\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]"
)
WHOLE = "(title || coalesce(text, ''))"
IS_NOT_ASCII = f"length({WHOLE}) < length(CAST({WHOLE} AS blob))"  # far quicker than the GLOB


def list_unspaced(condition: str, hint: str = "") -> list[str]:
    return [
        f"CREATE INDEX crawler_documents_by_script ON crawler_documents (id) WHERE {condition}",
        f"""CREATE VIEW crawler_unspaced AS
            SELECT id, title, text FROM crawler_documents {hint} WHERE {condition}""",
    ]


def words_in(text: str) -> str:
    """Without its punctuation, or PostgreSQL would take os.path for one word, and drop <b>."""
    return f"to_tsvector('simple', regexp_replace({text}, '[!-/:-@[-`{{-~]+', ' ', 'g'))"


FULL_TEXT = {
    "sqlite": [
        """CREATE VIRTUAL TABLE documents_index USING fts5 (title, text, content = documents,
            content_rowid = id,
            tokenize = "unicode61 remove_diacritics 0 categories 'L* N* M*'")""",
        f"CREATE TRIGGER crawler_index AFTER INSERT ON crawler_documents BEGIN {INDEX_NEW} END",
        f"CREATE TRIGGER crawler_unindex AFTER DELETE ON crawler_documents BEGIN {UNINDEX_OLD} END",
        f"""CREATE TRIGGER crawler_reindex AFTER UPDATE OF state, title, text ON crawler_documents
            BEGIN {UNINDEX_OLD} {INDEX_NEW} END""",
        *list_unspaced(
            f"{IS_NOT_ASCII} AND {WHOLE} GLOB '*{UNSPACED}*'",
            hint="INDEXED BY crawler_documents_by_script",
        ),
    ],
    "postgresql": [
        # A tsvector over 1 MB is an error, so only the start of a long text is indexed.
        f"""ALTER TABLE crawler_documents ADD COLUMN words tsvector GENERATED ALWAYS AS (
            setweight({words_in("left(title, 1000)")}, 'A')
            || {words_in("left(coalesce(text, ''), 100000)")}) STORED""",
        "CREATE INDEX crawler_documents_by_words ON crawler_documents USING gin (words)",
        f"""CREATE VIEW documents_index AS
            SELECT id, words FROM crawler_documents WHERE state IN {HELD}""",
        # Of a column the planner knows how seldom it is true; of an expression it does not.
        f"""ALTER TABLE crawler_documents ADD COLUMN has_unspaced_words boolean
            GENERATED ALWAYS AS ({WHOLE} ~ '{UNSPACED}') STORED""",
        *list_unspaced("has_unspaced_words"),
    ],
}


def upgrade() -> None:
    create_tables()
    op.execute("INSERT INTO crawler_shared (id) VALUES (1)")
    dialect = op.get_bind().dialect.name
    for name, select in VIEWS.items():
        statement = f"CREATE VIEW {name} AS {select}"
        op.execute(statement.replace("::jsonb", "") if dialect == "sqlite" else statement)
    for statement in FULL_TEXT[dialect]:
        op.execute(statement)


def source_id(primary_key: bool = False) -> sa.Column[int]:
    owner = sa.ForeignKey("crawler_sources.id", ondelete="CASCADE")
    return sa.Column(
        "source_id", sa.Integer, owner, nullable=False, primary_key=primary_key, autoincrement=False
    )


def count(name: str) -> sa.Column[int]:
    return sa.Column(name, sa.BigInteger, nullable=False, server_default="0")


def create_tables() -> None:
    op.create_table(
        "crawler_shared",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        count("change_number"),
        sa.Column("daily_budget", sa.BigInteger),
    )
    op.create_table(
        "crawler_sources",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("schedule", sa.Text, nullable=False),
        count("settings_revision"),
        sa.Column("next_run_at", sa.DateTime),
        sa.Column("added_at", sa.DateTime, nullable=False),
        sa.Column("return_limit", sa.BigInteger),
        sa.Column("settings", sa.JSON, nullable=False),
        sa.Column("findings", sa.JSON),
        sa.Column("layout", sa.JSON),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "crawler_progress",
        source_id(primary_key=True),
        count("epoch"),
        count("requests"),
        count("query_sessions"),
        count("hits"),
        count("documents"),
        count("gone_documents"),
        count("pending_documents"),
        count("failed_documents"),
        count("failed_queries"),
        count("times_blocked"),
        count("vanished_documents"),
        count("doubted_gone"),
        count("round"),
        count("round_sessions"),
        count("round_revisits"),
        sa.Column("round_started_at", sa.DateTime),
        sa.Column("round_budget", sa.BigInteger),
        sa.Column("documents_per_request", sa.Double),
        sa.Column("requests_per_second", sa.Double),
        sa.Column("mean_degree", sa.Double),
        sa.Column("coverage_eq7", sa.Double),
        sa.Column("coverage_eq8", sa.Double),
        sa.Column("coverage", sa.Double),
        sa.Column("coverage_low", sa.Double),
        sa.Column("coverage_high", sa.Double),
        sa.Column("method", sa.Text),
        sa.Column("stop_reason", sa.Text),
        sa.Column("estimated_size", sa.BigInteger),
        sa.Column("model", sa.Text),
        sa.Column("requests_left", sa.BigInteger),
        sa.Column("missing", sa.Text),
        sa.Column("stop_detail", sa.Text),
        sa.Column("stopped_at", sa.DateTime),
        sa.Column("waiting_for", sa.Text),
        sa.Column("worker", sa.Text),
        sa.Column("updated_at", sa.DateTime),
    )
    op.create_table(
        "crawler_sessions",
        source_id(primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        count("round"),
        count("query_number"),
        count("page"),
        count("hits"),
        count("new_documents"),
        sa.Column("query", sa.Text),
        sa.Column("filters", sa.JSON),
        sa.Column("purpose", sa.Text, nullable=False),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("total", sa.BigInteger),
        sa.Column("approximate", sa.Boolean, nullable=False),
        sa.Column("sent_at", sa.DateTime, nullable=False),
        sa.Column("note", sa.JSON),
        sa.Column("document_numbers", sa.LargeBinary, nullable=False),
        sa.Column("cursor", sa.Text),
    )
    op.create_index("crawler_sessions_by_query", "crawler_sessions", ["source_id", "query_number"])
    op.create_table(
        "crawler_documents",
        sa.Column("id", ID, primary_key=True),
        source_id(),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("key_hash", sa.LargeBinary, nullable=False),
        sa.Column("hit_hash", sa.LargeBinary, nullable=False),
        sa.Column("content_hash", sa.LargeBinary),
        sa.Column("session_number", sa.Integer, nullable=False),
        sa.Column("change_number", sa.BigInteger),
        count("version"),
        sa.Column("found_at", sa.DateTime, nullable=False),
        sa.Column("changed_at", sa.DateTime),
        sa.Column("checked_at", sa.DateTime),
        sa.Column("passed_over_at", sa.DateTime),
        sa.Column("vanished_at", sa.DateTime),
        sa.Column("media_type", sa.Text),
        sa.Column("etag", sa.Text),
        sa.Column("last_modified", sa.Text),
        sa.Column("error", sa.Text),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("url", sa.Text),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("terms", sa.LargeBinary),
        sa.Column("fields", sa.JSON),
        sa.Column("text", sa.Text),
    )
    op.create_index("crawler_documents_by_change", "crawler_documents", ["change_number"])
    op.create_index(
        "crawler_documents_by_key", "crawler_documents", ["source_id", "key_hash"], unique=True
    )
    op.create_index(
        "crawler_documents_by_number", "crawler_documents", ["source_id", "number"], unique=True
    )
    op.create_table(
        "crawler_versions",
        sa.Column(
            "document_id",
            ID,
            sa.ForeignKey("crawler_documents.id", ondelete="CASCADE"),
            primary_key=True,
            autoincrement=False,
        ),
        sa.Column("version", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("changed_at", sa.DateTime),
        sa.Column("replaced_at", sa.DateTime, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("fields", sa.JSON),
        sa.Column("text", sa.Text),
    )
    op.create_table(
        "crawler_terms",
        source_id(primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("term", sa.Text, nullable=False),
        count("document_frequency"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "crawler_estimates",
        sa.Column("id", ID, primary_key=True),
        source_id(),
        count("round"),
        count("round_sessions"),
        count("query_sessions"),
        count("requests"),
        count("documents"),
        sa.Column("mean_degree", sa.Double),
        sa.Column("coverage_eq7", sa.Double),
        sa.Column("coverage_eq8", sa.Double),
        sa.Column("coverage", sa.Double),
        sa.Column("coverage_low", sa.Double),
        sa.Column("coverage_high", sa.Double),
        sa.Column("method", sa.Text),
        sa.Column("stop_reason", sa.Text),
        sa.Column("made_at", sa.DateTime, nullable=False),
    )
    op.create_index("ix_crawler_estimates_source_id", "crawler_estimates", ["source_id"])
    op.create_table(
        "crawler_troubles",
        sa.Column("id", ID, primary_key=True),
        source_id(),
        sa.Column("met_at", sa.DateTime, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("message", sa.Text, nullable=False),
        sa.Column("url", sa.Text),
        sa.Column("status", sa.Integer),
        sa.Column("content_type", sa.Text),
        sa.Column("response", sa.LargeBinary),
    )
    op.create_index("ix_crawler_troubles_source_id", "crawler_troubles", ["source_id"])
    op.create_table(
        "crawler_hosts",
        sa.Column("host", sa.Text, primary_key=True),
        sa.Column("last_sent", sa.Double, nullable=False, server_default="0"),
        sa.Column("paused_until", sa.Double, nullable=False, server_default="0"),
        sa.Column("strictest_interval", sa.Double, nullable=False, server_default="0"),
        sa.Column("strictest_until", sa.Double, nullable=False, server_default="0"),
        count("day"),
        count("sent_today"),
    )
