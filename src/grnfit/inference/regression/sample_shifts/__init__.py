"""Shifts common to a whole sample (loading, normalisation, depth), told apart from regulation."""

from grnfit.inference.regression.sample_shifts.removal import Shifts, find_shifts

__all__ = ["Shifts", "find_shifts"]
