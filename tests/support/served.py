"""`selfplay serve` on a free loopback port, as a user starts it."""

import re
import signal
import time
from contextlib import contextmanager

import requests

from tests.support.commands import start


class Served(requests.Session):
    def __init__(self, process):
        super().__init__()
        self.process, self.trust_env = process, False
        line = process.stdout.readline()
        assert line.startswith("Play: "), process.stderr.read()
        self.url = re.search(r"http\S+", line)[0].rstrip("/")

    def request(self, method, path, **options):
        return super().request(method, self.url + path, **{"timeout": 300, **options})

    def ok(self, method, path, **body):
        response = self.request(method, path, json=body if method == "POST" else None)
        assert response.ok, response.text
        return response.json()

    def wait_for(self, condition):
        """The list of players, once the condition holds of it."""
        for _ in range(3000):
            if condition(listed := self.ok("GET", "/v1/players")):
                return listed
            time.sleep(0.1)
        raise AssertionError(f"it stayed {listed}")


@contextmanager
def served(run, *options, **environment):
    levels = () if "--levels" in options else ("--levels", 0)
    with start("serve", run, "--port", 0, *levels, *options, env=environment) as process:
        try:
            with Served(process) as server:
                yield server
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(30)
            finally:
                process.kill()
