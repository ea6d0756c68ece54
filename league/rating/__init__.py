"""From results to ratings: Elo, Nash averaging, cycles and the standings."""
