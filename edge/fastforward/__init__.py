"""Fast-forwarding on the edge: the MFFNet controllers, and writing summaries."""
