"""What each harvest passed over, and the view `omissions`."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

KEYS = ("kind", "effect", "count", "example", "advice")
ON_SQLITE = """CREATE VIEW omissions AS
    SELECT s.name AS source, {columns}
    FROM crawler_progress p JOIN crawler_sources s ON s.id = p.source_id,
        json_each(p.omissions) o"""
ON_POSTGRESQL = """CREATE VIEW omissions AS
    SELECT s.name AS source, o.kind, o.effect, o.count, o.example, o.advice
    FROM crawler_progress p JOIN crawler_sources s ON s.id = p.source_id,
        json_to_recordset(p.omissions)
            AS o(kind text, effect text, count bigint, example text, advice text)"""


def upgrade() -> None:
    op.add_column("crawler_progress", sa.Column("omissions", sa.JSON))
    if op.get_bind().dialect.name == "sqlite":
        columns = ", ".join(f"json_extract(o.value, '$.{key}') AS {key}" for key in KEYS)
        op.execute(ON_SQLITE.format(columns=columns))
    else:
        op.execute(ON_POSTGRESQL)
