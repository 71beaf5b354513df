"""The tables. They are internal: the public interface is the views, which the migrations hold."""

import json
import re
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from sqlalchemy import BigInteger, Column, DateTime, Double, Integer, LargeBinary

REVISION = 7  # of the newest migration
OLDEST_USABLE = REVISION  # an older one works too where the migrations since only add indexes
VERSION_TABLE = "crawler_schema_version"
ESCAPED_NUL = re.compile(r"(?<!\\)((?:\\\\)*)\\u0000")


class Schedule(StrEnum):
    """What the user wants the daemon to do with a source."""

    MANUAL = "manual"  # nothing: only `crawler harvest` knows it
    ACTIVE = "active"
    PAUSED = "paused"
    REMOVED = "removed"


class DocumentState(StrEnum):
    PENDING = "pending"  # in the queue of fetches
    FAILED = "failed"
    INLINE = "inline"
    FETCHED = "fetched"
    SNIPPET = "snippet"
    NO_TEXT = "no_text"  # of a type that we do not read
    GONE = "gone"
    DUPLICATE = "duplicate"  # its canonical URL is another document's
    FORGOTTEN = "forgotten"  # the user had it emptied, and it is never stored again


class ResponseKind(StrEnum):
    DOCUMENT = "document"
    LATER_PAGE = "later_page"  # of a document that has several
    ATTACHMENT = "attachment"
    RESULTS = "results"  # a page of hits that holds the document


HELD = (DocumentState.INLINE, DocumentState.FETCHED, DocumentState.SNIPPET, DocumentState.NO_TEXT)
# Held, but not `whole`. Written out, since a partial index serves no query with parameters.
LACKS_TEXT = sa.text("state IN ('snippet', 'no_text')")
GREATEST_COUNT = 2**53  # that a BIGINT and any reader of JSON hold exactly
NEW_DOCUMENTS = "new documents"  # in `findings`: how many a refresh found, and their share
TROUBLE = "trouble"  # the outcome of a query session that feeds no estimate


def now() -> datetime:
    """UTC with no zone attached, which reads the same in both databases."""
    return datetime.now(UTC).replace(tzinfo=None)


def storable(text: str) -> str:
    """PostgreSQL takes no NUL, and neither database takes a lone surrogate."""
    text = text.replace("\0", "")
    return text if text.isascii() else text.encode(errors="replace").decode()


def storable_json(value: object) -> str:
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except ValueError:
        return storable_json(json.loads(json.dumps(value), parse_constant=lambda _: None))
    return storable(ESCAPED_NUL.sub(r"\1", text) if "\\u0000" in text else text)


class Text(sa.TypeDecorator[str]):
    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and storable(value)


Json = sa.JSON(none_as_null=True)
Id = BigInteger().with_variant(Integer, "sqlite")
metadata = sa.MetaData()


def _source_id(**options: Any) -> Column[int]:
    owner = sa.ForeignKey("crawler_sources.id", ondelete="CASCADE")
    return Column("source_id", Integer, owner, nullable=False, **options)


def _counts(*names: str) -> list[Column[int]]:
    return [Column(name, BigInteger, nullable=False, server_default="0") for name in names]


def _estimate() -> list[Column[Any]]:
    shares = ("coverage_eq7", "coverage_eq8", "coverage", "coverage_low", "coverage_high")
    return [
        Column("mean_degree", Double),
        *(Column(name, Double) for name in shares),
        Column("method", Text),
        Column("stop_reason", Text),
    ]


shared = sa.Table(  # one row
    "crawler_shared",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    *_counts("change_number"),
    Column("daily_budget", BigInteger),
)

sources = sa.Table(
    "crawler_sources",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("url", Text, nullable=False),
    Column("schedule", Text, nullable=False),
    *_counts("settings_revision"),
    Column("next_run_at", DateTime),
    Column("added_at", DateTime, nullable=False),
    Column("return_limit", BigInteger),
    Column("settings", Json, nullable=False),
    Column("findings", Json),
    Column("layout", Json),
    sqlite_autoincrement=True,  # an id names a lock, so it is never used again
)

# Apart from its source, because every commit rewrites this row.
progress = sa.Table(
    "crawler_progress",
    metadata,
    _source_id(primary_key=True, autoincrement=False),
    *_counts("epoch"),  # rises with each new owner, and every write checks it
    *_counts("requests", "query_sessions", "hits", "documents", "gone_documents"),
    *_counts("pending_documents", "failed_documents", "failed_queries", "times_blocked"),
    *_counts("vanished_documents", "doubted_gone", "pending_scans"),
    *_counts("round", "round_sessions", "round_revisits"),
    Column("round_started_at", DateTime),
    Column("round_budget", BigInteger),  # in query sessions; only a round of refreshing has one
    Column("documents_per_request", Double),
    Column("requests_per_second", Double),
    *_estimate(),
    Column("estimated_size", BigInteger),
    Column("model", Text),
    Column("requests_left", BigInteger),
    Column("missing", Text),
    Column("omissions", Json),
    Column("stop_detail", Text),
    Column("stopped_at", DateTime),
    Column("waiting_for", Text),
    Column("worker", Text),
    Column("updated_at", DateTime),
)

sessions = sa.Table(
    "crawler_sessions",
    metadata,
    _source_id(primary_key=True, autoincrement=False),
    Column("number", Integer, primary_key=True, autoincrement=False),
    *_counts("round", "query_number", "page", "hits", "new_documents"),
    Column("query", Text),
    Column("filters", Json),
    Column("purpose", Text, nullable=False),
    Column("outcome", Text, nullable=False),  # an Ending, or TROUBLE
    Column("total", BigInteger),
    Column("approximate", sa.Boolean, nullable=False),
    Column("sent_at", DateTime, nullable=False),
    Column("note", Json),
    Column("document_numbers", LargeBinary, nullable=False),
    Column("cursor", Text),
    sa.Index("crawler_sessions_by_query", "source_id", "query_number"),
)

documents = sa.Table(
    "crawler_documents",
    metadata,
    Column("id", Id, primary_key=True),
    _source_id(),
    Column("number", Integer, nullable=False),
    Column("state", Text, nullable=False),
    # Hashes, because PostgreSQL cannot index a long URL. The hit's stays when the key changes.
    Column("key_hash", LargeBinary, nullable=False),
    Column("hit_hash", LargeBinary, nullable=False),
    Column("content_hash", LargeBinary),
    Column("session_number", Integer, nullable=False),
    Column("change_number", BigInteger),
    *_counts("version"),
    Column("found_at", DateTime, nullable=False),
    Column("changed_at", DateTime),
    Column("checked_at", DateTime),
    Column("passed_over_at", DateTime),  # when its turn last came, and it could not be checked
    Column("vanished_at", DateTime),
    *(Column(name, Text) for name in ("media_type", "etag", "last_modified", "error")),
    Column("key", Text, nullable=False),
    Column("url", Text),
    Column("title", Text, nullable=False),
    Column("terms", LargeBinary),
    Column("fields", Json),
    Column("text", Text),
    Column("hit", Json),  # what its hit said, from which a new reading of its page starts
    Column("read_under", Text),  # a digest of the settings and the readers' version
    sa.Index("crawler_documents_by_number", "source_id", "number", unique=True),
    sa.Index("crawler_documents_by_key", "source_id", "key_hash", unique=True),
    sa.Index("crawler_documents_by_change", "change_number"),
    sa.Index(
        "crawler_documents_lacking_text",
        "source_id",
        "state",
        sqlite_where=LACKS_TEXT,
        postgresql_where=LACKS_TEXT,
    ),
)

versions = sa.Table(
    "crawler_versions",
    metadata,
    Column(
        "document_id",
        Id,
        sa.ForeignKey(documents.c.id, ondelete="CASCADE"),
        primary_key=True,
        autoincrement=False,
    ),
    Column("version", BigInteger, primary_key=True, autoincrement=False),
    Column("changed_at", DateTime),
    Column("replaced_at", DateTime, nullable=False),
    Column("title", Text, nullable=False),
    Column("fields", Json),
    Column("text", Text),
    Column("attachments", Json),  # its files, with their texts
    *(Column(name, Text) for name in ("state", "error")),
)

fingerprints = sa.Table(  # of forgotten documents, to know them under a new key
    "crawler_fingerprints",
    metadata,
    Column("id", Id, primary_key=True),
    _source_id(index=True),
    Column("hashes", Json, nullable=False),
)


def _part_of_document(name: str, *parts: sa.schema.SchemaItem) -> sa.Table:
    owner = ("source_id", "document_number")
    return sa.Table(
        name,
        metadata,
        Column("id", Id, primary_key=True),
        *(Column(column, Integer, nullable=False) for column in owner),
        *parts,
        sa.ForeignKeyConstraint(
            owner, [documents.c.source_id, documents.c.number], ondelete="CASCADE"
        ),
        sa.Index(f"{name}_by_document", *owner),
    )


attachments = _part_of_document(
    "crawler_attachments",
    Column("position", Integer, nullable=False),
    Column("state", Text, nullable=False),
    Column("url_hash", LargeBinary, nullable=False),
    Column("bytes", BigInteger),
    *(Column(name, Text) for name in ("media_type", "sha256", "etag", "last_modified", "error")),
    Column("url", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("text", Text),
    Column("ocr", Text),  # Tesseract's languages, where it has read the scanned pages
    Column("unread", Text),  # what of the file `text` lacks, and why
    sa.Index("crawler_attachments_by_url", "source_id", "url_hash"),
    sa.Index("crawler_attachments_by_state", "source_id", "state"),
)

responses = _part_of_document(
    "crawler_responses",
    Column("kind", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("status", Integer, nullable=False),
    Column("media_type", Text, nullable=False),
    Column("sha256", Text, nullable=False),
    Column("fetched_at", DateTime, nullable=False),
    Column("headers", Json),  # of a page of results, only in the row of its first document
    Column("outdated_at", DateTime),  # when its document changed, by a response that is not kept
    sa.Index("crawler_responses_by_body", "source_id", "sha256"),
)

bodies = sa.Table(  # in parts, so that a large file is never in memory whole
    "crawler_bodies",
    metadata,
    _source_id(primary_key=True, autoincrement=False),
    Column("sha256", Text, primary_key=True),
    Column("part", Integer, primary_key=True, autoincrement=False),
    Column("compressed", LargeBinary, nullable=False),
)

terms = sa.Table(
    "crawler_terms",
    metadata,
    _source_id(primary_key=True, autoincrement=False),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("term", Text, nullable=False),
    *_counts("document_frequency"),
    sqlite_with_rowid=False,
)

estimates = sa.Table(
    "crawler_estimates",
    metadata,
    Column("id", Id, primary_key=True),
    _source_id(index=True),
    *_counts("round", "round_sessions", "query_sessions", "requests", "documents"),
    *_estimate(),
    Column("made_at", DateTime, nullable=False),
)

troubles = sa.Table(
    "crawler_troubles",
    metadata,
    Column("id", Id, primary_key=True),
    _source_id(index=True),
    Column("met_at", DateTime, nullable=False),
    Column("kind", Text, nullable=False),
    Column("message", Text, nullable=False),
    Column("url", Text),
    Column("status", Integer),
    Column("content_type", Text),
    Column("response", LargeBinary),
)

alerts = sa.Table(
    "crawler_alerts",
    metadata,
    Column("id", Id, primary_key=True),
    _source_id(index=True),
    Column("event", Text, nullable=False),
    *_counts("round", "documents"),
    Column("stop_reason", Text),
    Column("stop_detail", Text),
    Column("made_at", DateTime, nullable=False),
    Column("closed_at", DateTime),  # when it was sent, or given up
)

# Times here are seconds since 1970 on the database's clock, which all workers share.
hosts = sa.Table(
    "crawler_hosts",
    metadata,
    Column("host", Text, primary_key=True),
    *(
        Column(name, Double, nullable=False, server_default="0")
        for name in ("last_sent", "paused_until", "strictest_interval", "strictest_until")
    ),
    *_counts("day", "sent_today"),
)
