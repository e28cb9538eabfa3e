"""Alembic's entry point: migrate inside the transaction that the caller has open."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True, render_as_batch=True)
context.run_migrations()
