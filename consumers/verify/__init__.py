"""Comparing the stores with the log, repairing them, and following one article through."""
