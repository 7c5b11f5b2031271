"""From an onboarding event to an embedding."""
