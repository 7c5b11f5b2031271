"""Kafka clients, readers and the one batch loop that every service runs."""
