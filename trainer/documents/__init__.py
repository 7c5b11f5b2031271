"""What people read: the model card, the loss plot and the evaluation report."""
