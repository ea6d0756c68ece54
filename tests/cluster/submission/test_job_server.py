"""What a proxy or a troubled head may answer, from a stand-in on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from packaging.specifiers import SpecifierSet

from cluster.submission.job_server import JobServer
from games.errors import UserError

PAGE = "<html>\n<h1>Sorry</h1>\n</html>"


class Head(BaseHTTPRequestHandler):
    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.tokens.add(self.headers["Authorization"])
        status, text = self.server.answers[self.command, self.path.split("/")[2]]
        self.send_response(status)
        self.send_header("Location", self.path)
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_PUT = do_POST = answer

    def log_message(self, *arguments):
        pass


@pytest.fixture
def head(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("RAY_AUTH_TOKEN", "from-the-variable")
    monkeypatch.delenv("RAY_AUTH_MODE", raising=False)
    with HTTPServer(("127.0.0.1", 0), Head) as server:
        server.url, server.tokens = f"http://127.0.0.1:{server.server_port}", set()
        server.answers = {
            ("GET", "version"): (200, json.dumps({"ray_version": "2.40.0"})),
            ("GET", "jobs"): (200, "[]"),
            ("GET", "packages"): (404, ""),
            ("PUT", "packages"): (200, ""),
            ("POST", "jobs"): (200, "{}"),
        }
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("asked", "status", "text", "message"),
    [
        ("PUT packages", 413, PAGE, "refused 3.0 MiB as too large.*proxy.*client_max_body_size"),
        ("PUT packages", 405, PAGE, r"405 Method Not Allowed\. .*tunnel"),
        ("PUT packages", 504, PAGE, r"504 Gateway Timeout\. .*try again"),
        ("GET packages", 429, "", "429 Too Many Requests.*try again"),
        ("GET version", 503, PAGE, "starting, busy or down"),
        ("GET version", 404, PAGE, "not a Ray job server"),
        ("GET version", 200, PAGE, "not a Ray job server"),
        ("GET version", 200, "[]", "not a Ray job server"),
        ("GET jobs", 200, PAGE, "sign-in page"),
        ("GET jobs", 403, "", "refused this machine's Ray token"),
        ("POST jobs", 500, "Traceback:\n  line\nOSError: disk full\n", r"\(OSError: disk full\).*dashboard"),
        ("POST jobs", 302, "", "redirects to http://127.0.0.1"),
    ],
)
def test_each_answer_is_explained(head, asked, status, text, message):
    head.answers[tuple(asked.split())] = status, text
    with pytest.raises(UserError, match=message):
        JobServer(head.url).start("/run", "true", [bytes(3 << 20)])


def test_no_job_is_started_without_all_of_its_upload(head):
    with pytest.raises(UserError, match="dropped a part of the upload"):
        JobServer(head.url).start("/run", "true", [b"forgotten", b"second"])


def test_only_a_ray_outside_the_range_is_refused(head):
    JobServer(head.url).check_version(SpecifierSet(">=2.39,<2.41"))
    with pytest.raises(UserError, match=r"versions differ.*2\.40\.0.*needs ray>=2\.58"):
        JobServer(head.url).check_version(SpecifierSet(">=2.58"))


def test_the_token_is_looked_for_in_rays_order(head, monkeypatch, tmp_path):
    (tmp_path / ".ray").mkdir()
    (tmp_path / ".ray/auth_token").write_text("from-home\n")
    (tmp_path / "named").write_text("from-the-named-file\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RAY_AUTH_TOKEN_PATH", str(tmp_path / "named"))

    def sent():
        JobServer(head.url)
        return head.tokens.pop()

    assert sent() == "Bearer from-the-variable"
    monkeypatch.delenv("RAY_AUTH_TOKEN")
    assert sent() == "Bearer from-the-named-file"
    (tmp_path / "named").unlink()
    with pytest.raises(UserError, match=r"cannot read the Ray token in .*named"):
        sent()
    monkeypatch.delenv("RAY_AUTH_TOKEN_PATH")
    assert sent() == "Bearer from-home"
    monkeypatch.setenv("RAY_AUTH_MODE", "disabled")
    assert sent() is None
