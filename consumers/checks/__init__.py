"""Catalogue checks: duplicates, doubtful brands, and missing or doubtful tags."""
