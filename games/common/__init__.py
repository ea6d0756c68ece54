"""Hashing, caching and compiling kernels, for every package."""
