"""Keeps Milvus equal to the embeddings topic."""
