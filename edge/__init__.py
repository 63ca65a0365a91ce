"""The server: one queue, detection and the store."""
