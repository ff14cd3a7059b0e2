"""From associations to verdicts: what fixes the direction of each regulator's activity."""
