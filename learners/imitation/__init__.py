"""Supervised learning from a teacher's moves, which gives a learner a network to start from."""
