"""Runs jobs and learners on Ray, embedded or on a cluster."""
