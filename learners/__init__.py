"""Experience in, a better policy out."""

from learners.learner import Learner, Round, Settings

__all__ = ["Learner", "Round", "Settings"]
