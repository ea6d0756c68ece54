"""A Ray cluster's job server, where a job is known by the run directory that it trains."""

import asyncio
import contextlib
import hashlib
import time
from collections.abc import AsyncIterator, Callable, Iterable

import aiohttp
from packaging.specifiers import SpecifierSet
from ray.job_submission import JobDetails, JobStatus

from cluster.submission.job_api import TIMEOUT, JobApi, NoAnswer, NotFound
from games.errors import UserError

_RUN = "selfplay_run"  # a key in a job's metadata
_RECONNECT = 120.0  # seconds for which a log's follower tries to get back
_QUIET = 30.0  # seconds without a line, before a follower asks whether the server is still there


class JobServer:
    def __init__(self, url: str) -> None:
        self._api = JobApi(url)
        self.url = self._api.url
        try:
            self._ray_version = str(self._api.json("GET", "/api/version")["ray_version"])
        except (NotFound, KeyError, TypeError):
            raise self._api.not_a_job_server() from None

    def check_version(self, supported: SpecifierSet) -> None:
        """The job runs on the head's Ray, so this machine's need not be the same."""
        if not supported.contains(self._ray_version, prereleases=True):
            raise UserError(
                f"versions differ: Ray is {self._ray_version} at {self.url}, and selfplay-league needs "
                f"ray{supported}; install such a Ray on every node"
            )

    def get_job_info(self, name: str) -> JobDetails:
        return JobDetails(**self._api.json("GET", f"/api/jobs/{name}"))

    def get_job_status(self, name: str) -> JobStatus:
        return self.get_job_info(name).status

    def get_job_logs(self, name: str) -> str:
        return str(self._api.json("GET", f"/api/jobs/{name}/logs")["logs"])

    def tail_job_logs(self, name: str) -> AsyncIterator[str]:
        return self._api.stream(f"/api/jobs/{name}/logs/tail")

    def latest(self) -> dict[str, JobDetails]:
        """Each run's latest job."""
        listed = (JobDetails(**job) for job in self._api.json("GET", "/api/jobs/"))
        jobs = [job for job in listed if job.submission_id and _run(job)]
        return {_run(job): job for job in sorted(jobs, key=_attempt)}

    def find(self, run: str) -> str:
        """The name of a run's latest job."""
        if run in (jobs := self.latest()):
            return str(jobs[run].submission_id)
        others = f"; it has jobs for {', '.join(sorted(jobs)[:20])}" if jobs else ""
        raise UserError(f"{self.url} has no job for {run}{others}")

    def start(self, run: str, entrypoint: str, archives: Iterable[bytes]) -> str:
        """The archives' contents are on the job's Python path.

        None is its working directory: each node unpacks that afresh, deleting it under the driver if they
        share a machine.
        """
        last = self.latest().get(run)
        if last and not last.status.is_terminal():
            raise UserError(
                f"job {last.submission_id} is still training {run}; follow it with `selfplay logs`, "
                "end it with `selfplay stop`, or choose another --out"
            )
        # Ray accepts a name once, so of two submissions at the same moment only one starts.
        name = f"selfplay-{hashlib.sha256(run.encode()).hexdigest()[:10]}-{_attempt(last) + 1 if last else 1}"
        job = {"entrypoint": entrypoint, "submission_id": name, "metadata": {_RUN: run}}
        self._api.json("POST", "/api/jobs/", {**job, "runtime_env": {"py_modules": self._upload(archives)}})
        return name

    def follow(self, name: str, show: Callable[[str], None]) -> JobDetails:
        """Show a job's log from its start until the job ends, with nothing twice after a lost connection."""
        shown, heard = 0, time.monotonic()

        async def stream() -> None:
            nonlocal shown, heard
            texts, position = self.tail_job_logs(name), 0
            while True:
                coming = asyncio.ensure_future(anext(texts, None))
                while not (await asyncio.wait([coming], timeout=_QUIET))[0]:
                    if self.get_job_status(name).is_terminal():
                        return
                    heard = time.monotonic()
                if (text := coming.result()) is None:
                    return
                show(text[max(shown - position, 0) :])
                position += len(text)
                shown, heard = max(shown, position), time.monotonic()

        while True:
            with contextlib.suppress(NoAnswer, aiohttp.ClientError, RuntimeError, TimeoutError):
                asyncio.run(stream())
            with contextlib.suppress(NoAnswer):  # this also serves behind a proxy that cannot stream
                job, rest = self.get_job_info(name), self.get_job_logs(name)[shown:]
                show(rest)
                shown, heard = shown + len(rest), time.monotonic()
                if job.status.is_terminal():
                    return job
            if time.monotonic() > heard + _RECONNECT:
                raise NoAnswer(f"the log from {self.url} broke off; the job may well be running still")
            time.sleep(2)

    def stop(self, name: str) -> None:
        self._api.json("POST", f"/api/jobs/{name}/stop")
        deadline = time.monotonic() + 4 * TIMEOUT
        while not self.get_job_status(name).is_terminal():
            if time.monotonic() > deadline:
                raise UserError(
                    f"job {name} was told to stop, and has not yet; see the dashboard at {self.url}"
                )
            time.sleep(0.1)

    def _upload(self, archives: Iterable[bytes]) -> list[str]:
        names: list[str] = []
        for archive in archives:
            name = f"_ray_pkg_{hashlib.sha256(archive).hexdigest()[:32]}.zip"
            if not self._api.has(f"/api/packages/gcs/{name}"):
                self._api.put(f"/api/packages/gcs/{name}", archive)
            # Until a job uses it, Ray keeps an archive for ten minutes after it was last asked about.
            if not all(self._api.has(f"/api/packages/gcs/{earlier}") for earlier in names):
                raise UserError(
                    f"{self.url} dropped a part of the upload before the rest arrived; submit from a machine "
                    "with a faster connection to it"
                )
            names.append(name)
        return [f"gcs://{name}" for name in names]


def _run(job: JobDetails) -> str:
    return (job.metadata or {}).get(_RUN, "")


def _attempt(job: JobDetails) -> int:
    return int(str(job.submission_id).rpartition("-")[2])
