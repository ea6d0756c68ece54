"""The processes that a test started, found by session and ancestry and never by name."""

import contextlib
import os
import signal

import psutil

from tests.support.waiting import until


def family(leader):
    """What lives of a process started with `start_new_session=True`: orphans and descendants too."""
    found = set()
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process not in found and os.getsid(process.pid) == leader:
                found |= {process, *process.children(recursive=True)}
    return [process for process in found if alive(process)]


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def send(processes, number):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def kill_family(leader):
    def gone():
        left = family(leader)
        send(left, signal.SIGKILL)
        return not left

    until(gone)


def actors(leader, kind="Worker"):
    """The family's Ray actors of that class: by default, those that play jobs."""
    found = []
    for process in family(leader):
        with contextlib.suppress(psutil.Error):
            if "".join(process.cmdline()).startswith(f"ray::{kind}"):
                found.append(process)
    return found
