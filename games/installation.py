"""Where this product's own code is."""

from pathlib import Path

PACKAGES = ("actors", "cluster", "configs", "games", "league", "learners")
SOURCE_ROOT = Path(__file__).resolve().parent.parent
