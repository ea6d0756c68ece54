"""The generation loop, its agents and their learners. Nothing here knows of Ray."""
