"""Nearest neighbours in fashion space."""
