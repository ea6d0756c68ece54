import functools
import os
import random
import socket
import threading
import time
import uuid
from contextlib import ExitStack
from unittest import mock

import pytest
from botocore.config import Config
from botocore.loaders import create_loader

from games.errors import UserError
from league.storage import bucket as buckets
from league.storage.bucket import Bucket
from league.storage.lease import Lease
from league.storage.locations import open_store, s3_address
from tests.support.s3_server import SECRET, SERVERS, aws_environment, client, refusal, s3_server
from tests.support.waiting import until

on_every_server = pytest.mark.parametrize(
    "location", ["moto", pytest.param("bare ETags", marks=pytest.mark.slow), "SeaweedFS"], indirect=True
)
PART = 5 << 20  # the smallest that S3 takes


@pytest.fixture(scope="module", autouse=True)
def one_copy_of_the_api_models():
    """Each boto3 session would parse them afresh, which takes most of these tests' time."""
    with mock.patch("botocore.session.create_loader", functools.cache(create_loader)):
        yield


@pytest.fixture(scope="module")
def server():
    """Gives a server by name. Each starts once."""
    with ExitStack() as stack:
        yield functools.cache(lambda name: stack.enter_context(SERVERS[name]()))


def place_on(served, monkeypatch):
    environment, bucket = served
    for name, value in {**environment, "SELFPLAY_LEASE_SECONDS": "2"}.items():
        monkeypatch.setenv(name, value)
    return f"{bucket}/{uuid.uuid4().hex}"


@pytest.fixture
def location(request, server, monkeypatch):
    return place_on(server(getattr(request, "param", "moto")), monkeypatch)


@pytest.fixture
def quirky(monkeypatch):
    """Gives a store on a server with a quirk."""
    with ExitStack() as stack:
        yield lambda quirk: open_store(place_on(stack.enter_context(s3_server(quirk)), monkeypatch))


def raw(location):
    """Every key under a location, and every unfinished upload there, as boto3 itself lists them."""
    s3, (bucket, prefix) = client(os.environ["AWS_ENDPOINT_URL"]), s3_address(location)
    objects = s3.list_objects_v2(Bucket=bucket, Prefix=f"{prefix}/").get("Contents", [])
    uploads = s3.list_multipart_uploads(Bucket=bucket, Prefix=f"{prefix}/").get("Uploads", [])
    return {entry["Key"].removeprefix(f"{prefix}/"): entry["ETag"] for entry in objects}, uploads


@pytest.fixture
def no_heartbeat(monkeypatch):
    """As when a driver is dead or frozen."""
    monkeypatch.setattr(Lease, "_beat", lambda self: None)


@pytest.mark.parametrize(
    ("kind", "location"), [("local", "moto"), *(("s3", name) for name in SERVERS)], indirect=["location"]
)
def test_both_stores_behave_alike(kind, location, tmp_path):
    place = location if kind == "s3" else tmp_path / "run"
    store = open_store(place)
    assert store.names() == [] and not store.leased()
    open_store(f"{place}-sibling").write("other.json", b"{}")
    files = {f"generations/{n:06}.json": bytes([n]) * n for n in range(12)}
    with store.lease():
        assert open_store(place).leased()
        for name, data in [*files.items(), ("a + b é.json", b"old"), ("a + b é.json", b"new")]:
            store.write(name, data)
        store.delete("generations/000011.json")
        store.delete("never there")
    assert not store.leased()
    assert store.names() == ["a + b é.json", "generations"]
    assert store.names("generations") == [f"{n:06}.json" for n in range(11)]
    assert store.read([*list(files)[:11], "a + b é.json"]) == [*list(files.values())[:11], b"new"]
    with pytest.raises(FileNotFoundError):
        store.read(list(files))


def test_a_listing_goes_past_one_page_and_skips_folder_markers(location, monkeypatch):
    monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", "3")
    store = open_store(location)
    for name in ["", "/", "f/", "f_$folder$", ".DS_Store", "f/._1", *(f"f/{n}" for n in range(8))]:
        store.write(name, b"")
    assert (store.names(), store.names("f")) == (["f"], list("01234567"))


@on_every_server
def test_a_renewed_lease_keeps_a_second_driver_out_whatever_its_clock_says(location, monkeypatch):
    monkeypatch.setenv("SELFPLAY_LEASE_SECONDS", "6")
    first, second = open_store(location), open_store(location)
    with first.lease():
        for setting, skew in [("2", 300), ("1000", -300)]:
            with monkeypatch.context() as patch:
                patch.setenv("SELFPLAY_LEASE_SECONDS", setting)
                patch.setattr("league.storage.lease.time", _Skewed(skew))
                assert second.leased()
                with pytest.raises(UserError, match="another driver is training"), second.lease():
                    pass
            assert first.leased()
        first.write("still", b"mine")


class _Skewed:
    sleep = staticmethod(time.sleep)

    def __init__(self, skew):
        self.time, self.monotonic = lambda: time.time() + skew, lambda: time.monotonic() + skew


def test_a_dead_drivers_lease_is_waited_out_and_then_fences_it(location, no_heartbeat, monkeypatch):
    warnings = []
    monkeypatch.setattr(
        "league.storage.lease.log.warning", lambda text, *values: warnings.append(text % values)
    )
    monkeypatch.setenv("SELFPLAY_LEASE_SECONDS", "4")
    old, new = open_store(location), open_store(location)
    with ExitStack() as frozen:
        frozen.enter_context(old.lease())
        monkeypatch.setenv("SELFPLAY_LEASE_SECONDS", "60")
        with new.lease():
            assert "lapse" in warnings[0]
            new.write("record", b"new")
            for act in (
                lambda: old.write("record", b"old"),
                lambda: old.write("next", b""),
                lambda: old.delete("record"),
            ):
                with pytest.raises(UserError, match="took over"):
                    act()
            frozen.close()
            assert new.leased()
            assert (new.names(), new.read(["record"])) == (["record"], [b"new"])


@on_every_server
@pytest.mark.parametrize("leftover", [False, True])
def test_a_driver_frozen_just_before_its_write_cannot_replace_its_successors(
    location, no_heartbeat, monkeypatch, leftover
):
    old, new, swap = open_store(location), open_store(location), Bucket.swap
    if leftover:
        old.write("record", b"left over")

    def frozen_swap(self, name, data, etag):
        if data == b"old" and bool(etag) == leftover:
            until(lambda: not new.leased())
            with new.lease():
                new.write("record", b"new")
        return swap(self, name, data, etag)

    monkeypatch.setattr(Bucket, "swap", frozen_swap)
    with old.lease(), pytest.raises(UserError, match="took over"):
        old.write("record", b"old")
    assert new.read(["record"]) == [b"new"]


@on_every_server
def test_of_two_drivers_that_both_find_the_lease_free_one_wins(location, no_heartbeat, monkeypatch):
    swap, rival = Bucket.swap, Lease(Bucket(*s3_address(location)))

    def overtaken(self, name, data, etag):
        if name == "lock":
            monkeypatch.setattr(Bucket, "swap", swap)
            rival.acquire()
        return swap(self, name, data, etag)

    monkeypatch.setattr(Bucket, "swap", overtaken)
    with pytest.raises(UserError, match="another driver is training"), open_store(location).lease():
        pass
    rival.confirm()


def ignoring(header):
    return lambda request: request.environ.pop(f"HTTP_{header}", None) and None


def refusing(header, status, code):
    return lambda request: header in request.headers and refusal(status, code)


@pytest.mark.parametrize(
    ("quirk", "verb"),
    [
        (ignoring("IF_MATCH"), "ignores"),
        (ignoring("IF_NONE_MATCH"), "ignores"),
        (refusing("If-Match", 412, "PreconditionFailed"), "refuses"),
        (refusing("If-None-Match", 412, "PreconditionFailed"), "refuses"),
        (refusing("If-Match", 501, "NotImplemented"), "refuses"),
        (refusing("If-None-Match", 400, "InvalidArgument"), "refuses"),
    ],
)
def test_a_server_without_conditional_writes_is_refused_and_left_empty(quirky, quirk, verb):
    store = quirky(quirk)
    with pytest.raises(UserError, match=f"{verb} conditional writes.*Google Cloud Storage"), store.lease():
        pass
    assert raw(store.location) == ({}, [])


@pytest.mark.parametrize(
    ("status", "code"), [(412, "PreconditionFailed"), (409, "ConditionalRequestConflict")]
)
def test_a_refused_write_is_tried_a_few_times_and_then_named(quirky, monkeypatch, status, code):
    monkeypatch.setattr("league.storage.s3._PAUSES", (0, 0, 0))
    refusals = []
    store = quirky(lambda request: request.method == "PUT" and "record" in request.path and refusals.pop())
    with store.lease():
        refusals += [None, *[refusal(status, code)] * 2]
        store.write("record", b"first")
        refusals += [None, *[refusal(status, code)] * 3]
        with pytest.raises(UserError, match="record: S3 refused 3 conditional writes"):
            store.write("record", b"second")
    assert store.read(["record"]) == [b"first"]


@on_every_server
def test_a_large_file_goes_in_parts_and_on_the_same_conditions(location, monkeypatch):
    monkeypatch.setattr(buckets, "_PART", PART)
    store, bucket = open_store(location), Bucket(*s3_address(location))
    old, new = random.Random(0).randbytes(PART + 1), random.Random(1).randbytes(2 * PART + 7)
    store.write("export", old)
    with store.lease():
        store.write("state", old)
        stale = bucket.etag("state")
        store.write("state", new)
    assert not bucket.swap("state", old, stale) and not bucket.swap("state", old, None)
    assert store.read(["export", "state"]) == [old, new]
    etags, unfinished = raw(location)
    # The ETag of an object that came in parts ends in their number.
    assert etags["export"].endswith('-2"') and etags["state"].endswith('-3"') and not unfinished


def test_parts_need_no_condition_where_only_a_single_put_takes_one(quirky, monkeypatch):
    monkeypatch.setattr(buckets, "_PART", PART)
    refuse = refusing("If-None-Match", 501, "NotImplemented")
    store = quirky(lambda request: request.method == "POST" and refuse(request))
    with store.lease():
        store.write("state", bytes(PART + 1))
    assert store.read(["state"]) == [bytes(PART + 1)]


def test_a_failed_part_leaves_the_old_file_and_no_upload(quirky, monkeypatch):
    monkeypatch.setattr(buckets, "_PART", PART)
    store = quirky(lambda request: request.args.get("partNumber") == "2" and refusal(507, "QuotaExceeded"))
    with store.lease():
        store.write("state", b"old")
        with pytest.raises(UserError, match="QuotaExceeded"):
            store.write("state", bytes(PART + 1))
    assert store.read(["state"]) == [b"old"] and not raw(store.location)[1]


def test_the_lock_of_a_copied_local_run_holds_nothing(location):
    store = open_store(location)
    store.write("lock", b"")
    assert not store.leased()
    with store.lease():
        assert store.leased()


def test_a_driver_sits_out_an_outage(location, monkeypatch):
    store, attempt, back = open_store(location), Bucket._attempt, threading.Event()

    def flaky(self, operation, arguments):
        if arguments.get("Key", "").endswith("record") and not back.is_set():
            back.set()
            raise buckets.Unreachable("down")
        return attempt(self, operation, arguments)

    monkeypatch.setattr(Bucket, "_attempt", flaky)
    with store.lease():
        store.write("record", b"kept")
    assert back.is_set() and store.read(["record"]) == [b"kept"]


def test_a_missing_bucket_is_named(location):
    with pytest.raises(UserError, match="no bucket 'absent'"):
        open_store("s3://absent/run").names()


def test_missing_and_wrong_credentials_name_the_variables(location, monkeypatch):
    monkeypatch.setattr("moto.settings.INITIAL_NO_AUTH_ACTION_COUNT", 0)
    with pytest.raises(UserError, match=r"refused access.*AWS_ACCESS_KEY_ID") as refused:
        open_store(location).names()
    assert SECRET not in str(refused.value)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(UserError, match="no AWS credentials"):
        open_store(location).names()


@pytest.mark.parametrize("silent", [False, True])
def test_a_dead_or_silent_endpoint_is_named(silent, monkeypatch):
    monkeypatch.setattr(buckets, "_CONFIG", buckets._CONFIG.merge(Config(read_timeout=0.2)))
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if silent:
            port.listen()
        endpoint = f"http://127.0.0.1:{port.getsockname()[1]}"
        for name, value in aws_environment(endpoint).items():
            monkeypatch.setenv(name, value)
        with pytest.raises(UserError, match=f"no S3 server answers at {endpoint}"):
            open_store("s3://bucket/run").names()


@pytest.mark.parametrize("text", ["s3://b/a/run", "S3://b/a/run/", "s3://b//a//run"])
def test_an_address_is_read_as_people_type_it(text):
    assert s3_address(text) == ("b", "a/run")


@pytest.mark.parametrize("text", ["s3:/b/run", "s3://", "gs://b/run", "s3://id:hunter2/x@b/run"])
def test_other_addresses_are_refused(text):
    with pytest.raises(UserError) as refused:
        s3_address(text)
    assert "hunter2" not in str(refused.value)


def test_google_cloud_storage_is_refused_with_the_reason():
    with pytest.raises(UserError, match="Google Cloud Storage lacks the conditional writes"):
        open_store("gs://bucket/run")


def test_without_boto3_the_library_is_named(monkeypatch):
    monkeypatch.setattr("league.storage.locations.find_spec", lambda name: None)
    with pytest.raises(UserError, match="pip install boto3"):
        open_store("s3://bucket/run")
