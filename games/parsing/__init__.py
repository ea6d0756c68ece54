"""Reads what people type and save: moves, numbers and payoff matrices."""
