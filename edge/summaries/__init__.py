"""Live summaries: groups and their paces, the pictures that they keep, and the videos."""
