"""Feedback on its way from the public topic to the one that has each event once."""
