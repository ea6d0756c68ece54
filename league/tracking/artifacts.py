"""The files of one MLflow run. Any of them may be refused or stall, and none depends on another."""

import logging
from collections.abc import Callable, Sequence

import yaml

from games.errors import UserError
from league.mlflow.client import Client, describe, error_code
from league.mlflow.registry import ALIAS, model_name, register, register_mixture
from league.rating.standings import Standings
from league.reporting.html.report import report
from league.reporting.markdown import escape_markdown, standings_markdown
from league.reporting.tables import run_name
from league.reporting.verdict import verdict
from league.storage.records import Generation, Member
from league.storage.run import Run

log = logging.getLogger("selfplay")

_CONFIG, _STANDINGS, _REPORT = "config.yaml", "standings.md", "report.html"
_MODEL, _MIXTURE = "the champion's model", "the Nash mixture's model"
_REGISTERED = {_MODEL: "the champion", _MIXTURE: "the Nash mixture"}
_REFUSALS = ("PERMISSION_DENIED", "ENDPOINT_NOT_FOUND", "INVALID_PARAMETER_VALUE", "NOT_IMPLEMENTED")
_MEMBERS_SHOWN = 200
_NASH_WEIGHT = (
    "In the charts, members that tie share `nash_weight`, so 0.5 is a tie and no collapse. "
    "A `nash_average` of 0 means that the new member is among the best."
)


class Artifacts:
    """One thread at a time may publish, while any other asks what is missing."""

    def __init__(
        self, client: Client, run_id: str, run: Run, links: Callable[[], str], model: str | None
    ) -> None:
        """`links` gives Markdown for the run's description, and `model` is its name in the registry."""
        self._client, self._run_id, self._run, self._manifest = client, run_id, run, run.manifest()
        self._links, self._model = links, model
        self._records: list[Generation] = []
        self._standings = Standings(manifest=self._manifest)
        self._uploaded: dict[str, int] = {}  # the generation that each shows
        self._errors: dict[str, Exception] = {}

    @property
    def model(self) -> str | None:
        """The champion's URI, once one is registered."""
        return self._model and f"models:/{self._model}@{ALIAS}"

    @property
    def failed(self) -> bool:
        """Whether an upload failed. A registry that takes no models, or a lost member, is not that."""
        return any(
            name not in _REGISTERED or not (isinstance(error, UserError) or error_code(error) in _REFUSALS)
            for name, error in self._errors.copy().items()
        )

    def missing(self, generation: int) -> dict[str, str | None]:
        """What is absent or older than that generation, and why; None if its turn has not come."""
        wanted = {_CONFIG: 0} | dict.fromkeys((_STANDINGS, _REPORT, _MODEL) if generation else (), generation)
        waiting = [name for name, newest in wanted.items() if self._uploaded.get(name, -1) < newest]
        return dict.fromkeys(waiting) | {name: _why(error) for name, error in self._errors.copy().items()}

    def publish(
        self,
        records: Sequence[Generation],
        *,
        model: bool,
        replay: bool,
        after_each: Callable[[], None] = lambda: None,
    ) -> None:
        """Upload what is missing, as of these records. Failures are kept for `missing`, and not raised."""
        due = self.missing(len(records)).keys() - (set() if model else _REGISTERED)
        due |= {_MIXTURE} if _MODEL in due else set()
        if not due and not replay:
            return
        self._standings.add(records[len(self._records) :])
        self._records = list(records)
        uploads: dict[str, Callable[[], None]] = {_CONFIG: self._upload_config}
        if champion := self._standings.champion():
            uploads[_STANDINGS] = self._upload_standings
            uploads[_REPORT] = lambda: self._upload_report(replay=False)
            uploads[_MODEL] = lambda: self._register(champion)
            uploads[_MIXTURE] = self._register_mixture
        for name in uploads:
            if name in due:
                self._attempt(name, uploads[name])
                after_each()
        if replay and champion and _REPORT not in self._errors:  # last, since it plays games
            self._attempt(_REPORT, lambda: self._upload_report(replay=True))
            after_each()

    def _attempt(self, name: str, upload: Callable[[], None]) -> None:
        try:
            upload()
        except Exception as error:  # MLflow's own, the network's, or those of the artifact store's library
            if name not in self._errors:
                what = (
                    f"{_REGISTERED[name]} was not registered in"
                    if name in _REGISTERED
                    else f"{name} did not reach"
                )
                log.warning("%s MLflow: %s", what, _why(error))
            self._errors[name] = error
        else:
            self._uploaded[name] = len(self._records)
            self._errors.pop(name, None)

    def _upload_config(self) -> None:
        self._client.log_text(self._run_id, yaml.safe_dump(self._manifest.config, sort_keys=False), _CONFIG)

    def _upload_standings(self) -> None:
        found = verdict(self._standings)
        assert found is not None
        ship, *rest = map(escape_markdown, found.sentences)
        summary = " ".join([f"**{ship}**", *rest])
        paragraphs = [f"{summary} {self._links()}", *[_NASH_WEIGHT] * bool(self._standings.nash)]
        self._client.set_tag(self._run_id, "mlflow.note.content", "\n\n".join(paragraphs))
        title = escape_markdown(
            f"Standings of {self._manifest.game.name} at generation {len(self._records):,}"
        )
        tables = standings_markdown(self._standings, _MEMBERS_SHOWN)
        self._client.log_text(self._run_id, f"### {title}\n\n{summary}\n\n{tables}", _STANDINGS)

    def _upload_report(self, replay: bool) -> None:
        self._client.log_text(
            self._run_id, report(self._run, self._records, self._standings, replay), _REPORT
        )

    def _register(self, champion: Member) -> None:
        name = self._model or model_name(run_name(self._run), self._manifest.id)
        register(self._client, name, self._run_id, self._run, champion)
        if self._model is None:
            self._client.set_tag(self._run_id, "selfplay.model", name)  # it outlasts a move of the run
            self._model = name

    def _register_mixture(self) -> None:
        """As a version of the champion's model, so not while that is lacking."""
        if self._model and _MODEL not in self._errors:
            register_mixture(self._client, self._model, self._run_id, self._run, self._records[-1])


def _why(error: Exception) -> str:
    if getattr(getattr(error, "response", None), "status_code", None) == 413:
        return "refused as too large (HTTP 413); raise the upload limit of the proxy in front of MLflow"
    if "timed out" in str(error):
        return "the upload timed out; MLFLOW_HTTP_REQUEST_TIMEOUT sets the seconds to wait"
    return describe(error)
