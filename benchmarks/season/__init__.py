"""Seasons and lifecycles, measured on real demand and on a simulated shop."""
