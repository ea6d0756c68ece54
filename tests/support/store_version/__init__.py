"""Records what this version offers and writes, for tests/compatibility to hold later ones to."""
