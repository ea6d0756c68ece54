import os
from pathlib import Path

# Set before anything imports Ray or MLflow, and inherited by every process that a test starts.
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_MODEL_CATALOG_URI="",
    SELFPLAY_CACHE=str(Path(__file__).parent.parent / ".games_cache"),
)
for name in ("MLFLOW_TRACKING_URI", "RAY_ADDRESS"):
    os.environ.pop(name, None)
