"""Measuring a model on styles that it was not trained on. Needs no torch."""
