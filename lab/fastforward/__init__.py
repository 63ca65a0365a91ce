"""Fast-forwarding over recordings: summaries, training, baselines and evaluation."""
