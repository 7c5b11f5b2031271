"""Keeps the Delta tables equal to their topics."""
