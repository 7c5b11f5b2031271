"""Publishers of onboarding events."""
