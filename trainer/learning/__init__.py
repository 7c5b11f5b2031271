"""The objectives, and the loop that both modes share."""
