"""Sweeps: many configurations, each on several seeds."""
