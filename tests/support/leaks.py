"""Everything that a harvest has stored or can export, as bytes to look for a secret in."""

import zipfile
from io import BytesIO

import sqlalchemy as sa
import zstandard

from crawler.store.database import Database


def everything_kept(crawler):
    database = Database(crawler.db)
    with database.reading() as connection:
        tables = sa.inspect(connection).get_table_names()
    database.close()
    kept = [repr(crawler.sql(f'SELECT * FROM "{table}"')).encode() for table in tables]
    for (compressed,) in crawler.sql("SELECT compressed FROM crawler_bodies"):
        kept.append(body := zstandard.decompress(compressed))
        if body.startswith(b"PK"):
            archive = zipfile.ZipFile(BytesIO(body))
            kept += map(archive.read, archive.namelist())
    crawler.run("export", "--output", "all.warc")
    kept += (crawler.folder / "all.warc").read_bytes(), crawler.run("export").stdout.encode()
    return b"\n".join(kept).replace(b"\0", b"")
