"""The pool of Ray actors that play jobs."""
