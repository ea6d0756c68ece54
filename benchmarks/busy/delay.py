"""Delays every packet on loopback, as a network would. It needs root, and a network namespace of its own.

`tc netem` does this in one line, but many kernels lack it. Here packets are routed out through a TUN device,
held by a process, and written back.
"""

import fcntl
import os
import select
import socket
import struct
import subprocess
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path

_TUNSETIFF, _IFF_TUN, _IFF_NO_PI = 0x400454CA, 0x1, 0x1000


def is_possible() -> bool:
    """Only where loopback is the sole device that is up, so that no real network is disturbed."""
    up = subprocess.run(["ip", "-o", "link", "show", "up"], capture_output=True, text=True).stdout
    return os.geteuid() == 0 and len(up.splitlines()) == 1


@contextmanager
def delayed(seconds: float) -> Iterator[None]:
    """In each direction."""
    ready = (context := get_context("spawn")).Event()
    process = context.Process(target=_forward, args=(seconds, ready), daemon=True)
    process.start()
    try:
        if not ready.wait(60):
            raise SystemExit("the delay could not be set up")
        yield
    finally:
        process.kill()  # its device goes with it, and so does the route


def round_trip() -> float:
    """Seconds, over TCP on loopback."""
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_connection(server.getsockname()) as near,
        server.accept()[0] as far,
    ):
        began = time.perf_counter()
        for sender, receiver in [(near, far), (far, near)] * 20:
            sender.send(b"x")
            receiver.recv(1)
        return (time.perf_counter() - began) / 20


def _forward(seconds: float, ready) -> None:
    device = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(device, _TUNSETIFF, struct.pack("16sH", b"slow", _IFF_TUN | _IFF_NO_PI))
    for name, value in {"route_localnet": 1, "accept_local": 1, "rp_filter": 0}.items():
        Path("/proc/sys/net/ipv4/conf/slow", name).write_text(str(value))
    commands = (
        "link set slow up mtu 65535 txqueuelen 10000",
        "route add 127.0.0.1 dev slow src 127.0.0.1 table 7",
        "rule add pref 20 lookup local",
        "rule add pref 10 iif lo lookup 7",
        "rule del pref 0",
    )
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)
    ready.set()
    held: deque[tuple[float, bytes]] = deque()
    while True:
        if select.select([device], [], [], max(held[0][0] - time.monotonic(), 0) if held else None)[0]:
            held.append((time.monotonic() + seconds, os.read(device, 1 << 16)))
        while held and held[0][0] <= time.monotonic():
            os.write(device, held.popleft()[1])
