"""Replays for federated learning: the gate for new versions, and the benchmark."""
