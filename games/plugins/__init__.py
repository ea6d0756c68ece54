"""Loads users' classes and their options, and turns their errors into messages."""
