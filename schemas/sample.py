"""How the demo's made-up data is told from a shop's own."""

# The `source` of each drawn article.
SAMPLE_SOURCE = "drawn-sample"
# Each simulated event's id starts with this, and each simulated customer's.
SIMULATED = "simulated-"
