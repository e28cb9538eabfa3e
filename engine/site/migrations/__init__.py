"""Alembic revisions. Each is numbered, and `schema.FORMAT` names the newest."""
