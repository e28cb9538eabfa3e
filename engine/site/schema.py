"""The tables of a site, in SQL that PostgreSQL also runs. A change here needs a revision in `migrations`."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
)

FORMAT = "0001"
APPLICATION_ID = int.from_bytes(b"GrDk")

metadata = MetaData()


def _owned_by(table: str, column: str, primary_key: bool = False) -> Column[int]:
    return Column(
        column, Integer, ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, primary_key=primary_key
    )


version = Table("alembic_version", metadata, Column("version_num", String(32), primary_key=True))

settings = Table("settings", metadata, Column("key", Text, primary_key=True), Column("value", Text, nullable=False))

assets = Table(
    "assets",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("rules", Text, nullable=False),
    sqlite_autoincrement=True,
)

# Batches name channels by id inside a blob, so an id is never used twice.
channels = Table(
    "channels",
    metadata,
    Column("id", Integer, primary_key=True),
    _owned_by("assets", "asset_id"),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("unit", Text, nullable=False),
    Column("x", Integer),
    Column("y", Integer),
    Column("z", Integer),
    Column("height", Double),
    Column("first_name", Text, nullable=False),
    Column("imported", Boolean, nullable=False, default=False),  # such a channel goes when its last batch is undone
    sqlite_autoincrement=True,
)

# Scans that arrived together. `channel_ids` (little-endian int32) gives the order of their values.
batches = Table(
    "batches",
    metadata,
    Column("id", Integer, primary_key=True),
    _owned_by("assets", "asset_id"),
    Column("source", Text, nullable=False),
    Column("zone", Text, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("author", Text, nullable=False),
    Column("channel_ids", LargeBinary, nullable=False),
    Column("first_time", BigInteger, nullable=False),
    Column("last_time", BigInteger, nullable=False),
    Column("added", BigInteger, nullable=False, default=0),
    Column("replaced", BigInteger, nullable=False, default=0),
    Column("recorded", Boolean, nullable=False, default=False),
    Column("shared", BigInteger, nullable=False, default=0),
    sqlite_autoincrement=True,
)

# Little-endian float32 values and one quality byte each. Where batches share a time, the later one wins.
scans = Table(
    "scans",
    metadata,
    _owned_by("assets", "asset_id", primary_key=True),
    Column("time", BigInteger, primary_key=True),
    Column("batch_id", Integer, primary_key=True),
    Column("readings", LargeBinary, nullable=False),
    Column("qualities", LargeBinary, nullable=False),
)

mappings = Table("mappings", metadata, Column("shape", Text, primary_key=True), Column("choices", Text, nullable=False))

models = Table(
    "models",
    metadata,
    Column("id", Integer, primary_key=True),
    _owned_by("assets", "asset_id"),
    Column("chosen", Boolean, nullable=False),
    Column("card", Text, nullable=False),
    sqlite_autoincrement=True,
)

model_graphs = Table(
    "model_graphs",
    metadata,
    _owned_by("models", "model_id", primary_key=True),
    Column("name", Text, primary_key=True),
    Column("onnx", LargeBinary, nullable=False),
)

devices = Table(
    "devices",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("definition", Text, nullable=False),
    sqlite_autoincrement=True,
)

# An alarm with no asset is about the plant as a whole, or about a connection.
alarms = Table(
    "alarms",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("asset_id", Integer, ForeignKey("assets.id", ondelete="CASCADE"), index=True),
    *(Column(name, Text, nullable=False) for name in ("key", "kind", "subject", "unit", "acknowledged_by")),
    *(Column(name, BigInteger, nullable=False) for name in ("raised", "count", "span")),
    *(Column(name, Double, nullable=False) for name in ("value", "bound", "acknowledged_value")),
    *(Column(name, BigInteger, index=name != "muted_until") for name in ("cleared", "acknowledged", "muted_until")),
    sqlite_autoincrement=True,
)

watches = Table(
    "watches",
    metadata,
    _owned_by("assets", "asset_id", primary_key=True),
    Column("checked_until", BigInteger, nullable=False),
    Column("recheck_from", BigInteger),
    Column("state", LargeBinary, nullable=False),
)

audit = Table(
    "audit",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("time", BigInteger, nullable=False),
    Column("author", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("detail", Text, nullable=False),
)

AUDIT_GUARDS = [
    f"CREATE TRIGGER audit_no_{verb} BEFORE {verb} ON audit BEGIN SELECT RAISE(ABORT, 'append only'); END"
    for verb in ("update", "delete")
]
