"""Training a model version on a catalogue, and measuring it."""
