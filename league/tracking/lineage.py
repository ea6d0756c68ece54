"""A fork's ancestors in MLflow."""

from collections.abc import Callable, Sequence

from league.mlflow.client import Client
from league.reporting.lineage import changes_text, fork_sentence, parent_name
from league.reporting.markdown import escape_markdown
from league.secrets import redact
from league.storage.records import Fork


def fork_tags(forks: Sequence[Fork]) -> dict[str, str]:
    """`parent` and `root` hold a run's `selfplay.id`, so that a search finds its forks or descendants."""
    if not forks:
        return {}
    tags = {
        "parent": forks[-1].id,
        "location": redact(forks[-1].location),
        "generation": str(forks[-1].generation),
        "changes": changes_text(forks[-1]),
        "root": forks[0].id,
    }
    return {f"selfplay.fork.{name}": value for name, value in tags.items()}


def lineage_markdown(client: Client, forks: Sequence[Fork], page: Callable[[str, str], str]) -> str:
    """Oldest first, with a link to each ancestor that the store has. `page` takes an experiment and a run."""
    experiments = [experiment.experiment_id for experiment in client.search_experiments()] if forks else []

    def sentence(fork: Fork) -> str:
        link = None
        if found := client.search_runs(experiments, f"tags.`selfplay.id` = '{fork.id}'"):
            oldest = found[-1].info
            link = f"[{escape_markdown(parent_name(fork))}]({page(oldest.experiment_id, oldest.run_id)})"
        return fork_sentence(fork, link, escape_markdown)

    return " ".join(map(sentence, forks))
