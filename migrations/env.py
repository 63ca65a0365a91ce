"""Run by Alembic, on the connection that `edge.store.database.migrate` hands it."""

from alembic import context

from edge.store.schema import Base

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,  # for its naming convention
    render_as_batch=True,
)
with context.begin_transaction():
    context.run_migrations()
