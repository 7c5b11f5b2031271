"""From catalogues to what the training loop and the evaluation read."""
