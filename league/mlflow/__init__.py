"""The connection to MLflow, and its model registry."""
