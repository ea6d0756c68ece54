"""Local S3 servers, on loopback: moto, moto with another server's quirk, and SeaweedFS."""

import json
import logging
import shutil
import socket
import subprocess
import tempfile
import threading
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug import Request, Response
from werkzeug.serving import make_server

from tests.support.waiting import until

SECRET = "s3-secret-for-tests"


def aws_environment(endpoint):
    """Points every client at `endpoint`, whatever the machine's own AWS settings are."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ENDPOINT_URL_S3": endpoint,
        "AWS_ACCESS_KEY_ID": "tests",
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_CONFIG_FILE": "/dev/null",
        "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
        "AWS_EC2_METADATA_DISABLED": "true",
        "no_proxy": "127.0.0.1,localhost",
    }


def client(endpoint):
    session = boto3.Session("tests", SECRET, region_name="us-east-1")
    return session.client("s3", endpoint_url=endpoint, config=Config(retries={"total_max_attempts": 1}))


def refusal(status, code):
    return Response(f"<Error><Code>{code}</Code><Message>No.</Message></Error>", status, mimetype="text/xml")


def bare_etags(request):
    """As Ceph is reported to behave: a quoted ETag matches nothing."""
    if '"' in request.headers.get("If-Match", ""):
        return refusal(412, "PreconditionFailed")
    return None


@contextmanager
def s3_server(quirk=None):
    """Yields the environment that reaches it, and the address of an empty bucket.

    `quirk` sees each request before moto does. It may change the request, or return a response to it.
    """
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    moto = DomainDispatcherApplication(create_backend_app)

    def serve(environ, start_response):
        request = Request(environ, populate_request=False)
        if response := quirk and quirk(request):
            request.get_data()
        return (response or moto)(environ, start_response)

    server = make_server("127.0.0.1", 0, serve, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    try:
        endpoint, bucket = f"http://127.0.0.1:{server.port}", uuid.uuid4().hex
        client(endpoint).create_bucket(Bucket=bucket)
        yield aws_environment(endpoint), f"s3://{bucket}"
    finally:
        server.shutdown()


@contextmanager
def seaweedfs():
    """Like `s3_server`, but a real one, which checks signatures and keeps objects on disk."""
    if (weed := shutil.which("weed")) is None:
        pytest.skip("SeaweedFS's `weed` is not on the PATH; .ci/run shows how to install it")
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    with ExitStack() as stack:  # all are open at once, so they differ
        ports = {name: stack.enter_context(socket.create_server(("127.0.0.1", 0))) for name in names}
        ports = {name: listener.getsockname()[1] for name, listener in ports.items()}
    endpoint, bucket = f"http://127.0.0.1:{ports['s3.port']}", uuid.uuid4().hex
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # socket paths must be short
        key = {"accessKey": "tests", "secretKey": SECRET}
        user = {"name": "tests", "credentials": [key], "actions": ["Admin", "Read", "List", "Write"]}
        Path(folder, "s3.json").write_text(json.dumps({"identities": [user]}))
        options = {
            **ports,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.peers": "none",  # so that it holds no election
            "master.volumeSizeLimitMB": 256,
            "volume.max": 32,
            "volume.minFreeSpace": "100MiB",
            "dir": folder,
            "filer.localSocket": f"{folder}/filer.sock",
            "s3": "true",
            "s3.config": f"{folder}/s3.json",
            "s3.localSocket": f"{folder}/s3.sock",
            "s3.port.iceberg": 0,
        }
        log, s3 = Path(folder, "log"), client(endpoint)
        with log.open("w") as output:
            server = subprocess.Popen(
                [weed, "server", *(f"-{name}={value}" for name, value in options.items())],
                cwd=folder,
                env={"HOME": folder, "TMPDIR": folder},
                stdout=output,
                stderr=output,
            )

        def ready():
            assert server.poll() is None, log.read_text()
            try:
                if not s3.list_buckets()["Buckets"]:
                    s3.create_bucket(Bucket=bucket)
                # A new server takes one write, and then holds the next for seconds while it adds volumes.
                return all(s3.put_object(Bucket=bucket, Key=f".ready-{n}", Body=b"yes") for n in range(3))
            except (BotoCoreError, ClientError):
                return False

        try:
            until(ready, pause=0.3)
            yield aws_environment(endpoint), f"s3://{bucket}"
        finally:
            server.kill()
            server.wait()


SERVERS = {"moto": s3_server, "bare ETags": lambda: s3_server(bare_etags), "SeaweedFS": seaweedfs}
