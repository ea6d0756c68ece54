"""Measures players: matches, tournaments, single positions and difficulty levels."""
