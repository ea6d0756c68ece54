"""Learners that answer their own past with best responses: fictitious play and its kin."""
