"""The work of the commands that need numba, torch, Ray or MLflow. Each is imported when it runs."""
