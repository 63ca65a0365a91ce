"""Following objects between answers, and fusing answers with what was followed."""
