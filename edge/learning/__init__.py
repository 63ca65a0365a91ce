"""Federated learning on the edge: rounds, and the versions that come of them."""
