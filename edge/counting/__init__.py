"""The edge's side of counting: layouts go out, and counts, events and snapshots come in."""
