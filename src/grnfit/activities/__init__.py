"""Regulators' activities, read from their targets on a whole genome."""
