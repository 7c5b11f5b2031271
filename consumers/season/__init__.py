"""Seasonality: when in the year, and how long after its launch, an article is in demand."""
