"""Measurements, each with its baselines beside it."""
