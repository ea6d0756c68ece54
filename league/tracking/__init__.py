"""MLflow as a view of the run directory. It is imported only once it is needed."""

from league.mlflow.client import QUIET
from league.mlflow.local_store import SQLITE
from league.tracking.tracker import Tracker, links, server_of, tracking_uri

__all__ = ["QUIET", "SQLITE", "Tracker", "links", "server_of", "tracking_uri"]
