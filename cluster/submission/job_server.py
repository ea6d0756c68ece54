"""A Ray cluster's job server, where a job is known by the run directory that it trains."""

import asyncio
import contextlib
import hashlib
import logging
import os
import time
from collections.abc import Callable
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

import aiohttp
import ray
import requests
from ray.exceptions import AuthenticationError
from ray.job_submission import JobDetails, JobSubmissionClient

from games.errors import UserError
from league.secrets import redact

_RUN = "selfplay_run"  # a key in a job's metadata
_TIMEOUT = 15.0  # seconds for an answer; an upload or a submission gets four times as long
_RECONNECT = 120.0  # seconds for which a log's follower tries to get back
_QUIET = 30.0  # seconds without a line, before a follower asks whether the server is still there
_TOKEN = (
    "Put the cluster's token in ~/.ray/auth_token or RAY_AUTH_TOKEN (`ray get-auth-token` on the head "
    "prints it); if the cluster has no authentication, set RAY_AUTH_MODE=disabled"
)


class NoAnswer(UserError):
    pass


class JobServer(JobSubmissionClient):
    """Ray's client, with deadlines, which it lacks, and with errors that name the fix."""

    def __init__(self, url: str) -> None:
        self.url = _checked(url)
        for noisy in ("ray", "ray.dashboard.modules.dashboard_sdk", "ray.dashboard.modules.job.sdk"):
            logging.getLogger(noisy).setLevel(logging.ERROR)
        try:
            # Ray would let the variables in the environment overrule its argument.
            with mock.patch.dict(os.environ, RAY_API_SERVER_ADDRESS=self.url):
                super().__init__(self.url)
        except AuthenticationError:
            raise UserError(f"there is no Ray token on this machine. {_TOKEN}") from None
        except (RuntimeError, KeyError, TypeError, requests.RequestException):
            raise UserError(f"{self.url} is not a Ray job server, whose port is usually 8265") from None

    def check_version(self) -> None:
        if str(self._server_ray_version).split(".")[:2] != ray.__version__.split(".")[:2]:
            raise UserError(
                f"versions differ: Ray is {ray.__version__} here and {self._server_ray_version} "
                f"at {self.url}; install the same"
            )

    def latest(self) -> dict[str, JobDetails]:
        """Each run's latest job."""
        jobs = [job for job in self.list_jobs() if job.submission_id and _run(job)]
        return {_run(job): job for job in sorted(jobs, key=_attempt)}

    def find(self, run: str) -> str:
        """The name of a run's latest job."""
        if run in (jobs := self.latest()):
            return str(jobs[run].submission_id)
        others = f"; it has jobs for {', '.join(sorted(jobs)[:20])}" if jobs else ""
        raise UserError(f"{self.url} has no job for {run}{others}")

    def start(self, run: str, entrypoint: str, runtime_env: dict[str, Any]) -> str:
        last = self.latest().get(run)
        if last and not last.status.is_terminal():
            raise UserError(
                f"job {last.submission_id} is still training {run}; follow it with `selfplay logs`, "
                "end it with `selfplay stop`, or choose another --out"
            )
        # Ray accepts a name once, so of two submissions at the same moment only one starts.
        name = f"selfplay-{hashlib.sha256(run.encode()).hexdigest()[:10]}-{_attempt(last) + 1 if last else 1}"
        self.submit_job(
            entrypoint=entrypoint, submission_id=name, runtime_env=runtime_env, metadata={_RUN: run}
        )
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
        self.stop_job(name)
        deadline = time.monotonic() + 4 * _TIMEOUT
        while not self.get_job_status(name).is_terminal():
            if time.monotonic() > deadline:
                raise UserError(
                    f"job {name} was told to stop, and has not yet; see the dashboard at {self.url}"
                )
            time.sleep(0.1)

    def _upload_working_dir_if_needed(self, runtime_env: dict[str, Any]) -> None:
        """It goes as modules, which are unpacked once.

        Each node unpacks a working directory afresh, deleting it under the driver if they share a machine.
        """
        super()._upload_working_dir_if_needed(runtime_env)
        runtime_env["py_modules"] = [runtime_env.pop("working_dir"), *runtime_env["py_modules"]]

    def _do_request(self, method: str, endpoint: str, **options: Any) -> requests.Response:
        try:
            timeout = _TIMEOUT if method == "GET" else 4 * _TIMEOUT
            response: requests.Response = super()._do_request(method, endpoint, timeout=timeout, **options)
        except AuthenticationError:
            raise UserError(f"{self.url} refused this machine's Ray token. {_TOKEN}") from None
        except requests.RequestException:
            raise NoAnswer(
                f"no Ray job server answers at {self.url}. Its port is usually 8265, which a head opens "
                "only to itself unless it is forwarded or --dashboard-host says otherwise"
            ) from None
        return response

    def _raise_error(self, r: requests.Response) -> None:
        reason = r.text.strip().rpartition("\n")[2][:300]  # the last line of the server's traceback
        raise (NoAnswer if r.status_code > 500 else UserError)(
            f"{self.url} answered {r.status_code}: {reason}"
        )


def _run(job: JobDetails) -> str:
    return (job.metadata or {}).get(_RUN, "")


def _attempt(job: JobDetails) -> int:
    return int(str(job.submission_id).rpartition("-")[2])


def _checked(address: str) -> str:
    url = (address if "://" in address else f"http://{address}").strip().rstrip("/")
    if redact(url) != url:
        raise UserError(f"--address {redact(url)} holds a password; Ray takes a token instead. {_TOKEN}")
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and (parts.port or "://" in address):
            return url
    raise UserError(f"--address takes the URL of a Ray job server, such as http://HEAD:8265, not {address!r}")
