"""The stored responses as a WARC 1.1 file."""

from http.client import responses as reasons
from importlib.metadata import version
from tempfile import SpooledTemporaryFile
from typing import IO
from urllib.parse import quote

import sqlalchemy as sa
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from crawler.messages import PART_BYTES
from crawler.store.responses import parts_of
from crawler.store.schema import bodies, documents, responses
from crawler.store.sources import source_id_of

ABOUT = "Responses as decoded, with few of their headers, and with markers in place of secrets"


def write_warc(
    connection: sa.Connection, out: IO[bytes], source: str | None, since: int | None, gzip: bool
) -> int:
    """Returns how many responses it wrote."""
    chosen = sa.select(sa.func.min(responses.c.id)).group_by(
        *responses.c["source_id", "sha256", "url"]
    )
    its_body = bodies.c.source_id == responses.c.source_id, bodies.c.sha256 == responses.c.sha256
    chosen = chosen.where(sa.exists().where(*its_body))  # one that holds a secret is not stored
    if source is not None:
        chosen = chosen.where(responses.c.source_id == source_id_of(connection, source))
    if since is not None:
        chosen = chosen.join_from(responses, documents).where(documents.c.change_number > since)
    rows = sa.select(responses).where(responses.c.id.in_(chosen)).order_by(responses.c.id)
    writer, count = WARCWriter(out, gzip=gzip, warc_version="1.1"), 0
    software = f"deepweb-crawler/{version('deepweb-crawler')}"
    about = {"software": software, "format": "WARC File Format 1.1", "description": ABOUT}
    writer.write_record(writer.create_warcinfo_record("", about))
    for row in connection.execute(rows, execution_options={"yield_per": 100}):
        with SpooledTemporaryFile(PART_BYTES) as body:
            for part in parts_of(connection, row.source_id, row.sha256):
                body.write(part)
            size = body.tell()
            body.seek(0)
            kept = (row.headers or {"content-type": row.media_type}) | {"content-length": str(size)}
            headers = [(name.title(), " ".join(value.split())) for name, value in kept.items()]
            status = f"{row.status} {reasons.get(row.status, '')}"
            record = writer.create_warc_record(
                quote(row.url, safe="%/:?#[]@!$&'()*+,;="),
                "response",
                payload=body,
                length=size,
                http_headers=StatusAndHeaders(status, headers, protocol="HTTP/1.1"),
                warc_headers_dict={"WARC-Date": f"{row.fetched_at:%Y-%m-%dT%H:%M:%S.%fZ}"},
            )
            writer.write_record(record)
        count += 1
    return count
