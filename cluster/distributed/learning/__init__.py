"""Learners, and their shards, in Ray actors."""
