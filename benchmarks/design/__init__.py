"""Design evolution, measured on a simulated market and on real sales."""
