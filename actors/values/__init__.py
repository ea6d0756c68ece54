"""Learned values of positions, the players that go by them, and what their learners record."""
