"""Recommendations: candidates, ranking, alternatives, outfits, audiences and customer clusters."""
