"""Directions in fashion space, learnt from attributes."""
