"""The camera: sources, tracker, policy and daemon."""
