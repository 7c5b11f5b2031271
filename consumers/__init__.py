"""Readers of the embedding stream, a folder each."""
