"""Exact answers on compiled games. Sampled learners may not import them.

A table is float64 [information states, actions] and holds the play of both seats.
"""
