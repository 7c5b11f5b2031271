"""Fitting the tagger, in closed form, on the features of a trained model."""
