"""Exact answers on compiled and factored games. Sampled learners may not import them.

A compiled game's table is float64 [information states, actions] and holds the play of both seats.
"""
