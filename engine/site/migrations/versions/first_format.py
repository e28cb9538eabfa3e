"""The first format. New sites are made from `schema`, so there is nothing to migrate from."""

revision = "0001"
down_revision = None


def upgrade() -> None:
    """Later revisions start from here."""
