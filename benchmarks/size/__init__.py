"""Size advice, measured on real fit feedback and on simulated returns, and the speed of both scorers."""
