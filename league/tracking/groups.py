"""The parent run that the runs of one `mlflow.group` nest under."""

import hashlib
import threading

from league.mlflow.client import Client

PARENT = "mlflow.parentRunId"

_GROUP = "selfplay.group"
_WORST_FIRST = ("RUNNING", "FAILED", "KILLED", "FINISHED")
_one_at_a_time = threading.Lock()  # a sweep's runs publish from threads of one process


def find_parent(client: Client, experiment_id: str, group: str) -> str:
    """Its run id. It is created if there is none."""
    mark = hashlib.sha256(group.encode()).hexdigest()[:32]  # a filter cannot quote every name

    def oldest() -> str | None:
        found = client.search_runs([experiment_id], f"tags.`{_GROUP}` = '{mark}'")
        return str(found[-1].info.run_id) if found else None

    with _one_at_a_time:
        if parent := oldest():
            return parent
        created: str = client.create_run(experiment_id, run_name=group, tags={_GROUP: mark}).info.run_id
        if (parent := oldest() or created) != created:  # another process made one at the same moment
            client.delete_run(created)
        return parent


def settle_parent(client: Client, experiment_id: str, parent: str) -> None:
    """It is running while any child is, and then finished only if all are."""
    with _one_at_a_time:
        children = client.search_runs([experiment_id], f"tags.`{PARENT}` = '{parent}'")
        states = {child.info.status for child in children}
        status = next((status for status in _WORST_FIRST if status in states), "RUNNING")
        if status == "RUNNING":
            client.update_run(parent, status=status)
        else:
            client.set_terminated(parent, status)
