"""Keeps the Delta table equal to the embeddings topic."""
