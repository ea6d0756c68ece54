"""What learners are built from: networks, losses, returns, buffers and schedules."""
