"""Design evolution: selection, recombination and mutation of articles' attributes, judged by designers."""
