"""Runs training as a Ray job, which outlives the machine that submitted it."""
