"""A local S3 server (moto), on loopback."""

import logging
import uuid
from contextlib import contextmanager

import boto3
from moto.server import ThreadedMotoServer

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


@contextmanager
def s3_server():
    """Yields the environment that reaches it, and the address of an empty bucket."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        endpoint, bucket = f"http://127.0.0.1:{server.get_host_and_port()[1]}", uuid.uuid4().hex
        session = boto3.Session("tests", SECRET, region_name="us-east-1")
        session.client("s3", endpoint_url=endpoint).create_bucket(Bucket=bucket)
        yield aws_environment(endpoint), f"s3://{bucket}"
    finally:
        server.stop()
