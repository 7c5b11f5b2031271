"""Kafka and Milvus Lite on this machine, and the supervisor that `up` runs."""
