"""Intake: the only service that meets untrusted photos."""
