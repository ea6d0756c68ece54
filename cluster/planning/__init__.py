"""Sizing a run for a cluster: timing its parts, projecting its speed, and choosing its settings."""
