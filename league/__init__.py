"""Members, matchmaking, ratings, evaluation, the run directory, reports and MLflow."""
