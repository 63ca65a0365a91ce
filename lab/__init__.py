"""Recorded video on a virtual clock: replay, scoring, training and benchmarks."""
