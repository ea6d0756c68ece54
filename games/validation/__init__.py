"""Looks for the bugs in rules that would make results wrong."""
