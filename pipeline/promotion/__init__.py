"""Changing the live model version while events and queries keep flowing."""
