"""Plays batches of games as jobs, and records what learners need of them."""
