"""Runs in every Python process of the test cluster: notes pipeline loads, refuses outside hosts."""

import os
import socket
import sys

_OURS = ("127.0.0.1", "::1", "localhost", socket.gethostname(), "", None)


def _note(*words):
    with open(os.environ["RAY_WATCH_FILE"], "a") as file:  # noqa: PTH123
        print(os.getpid(), *words, file=file)


def _watch(event, arguments):
    if event == "open" and str(arguments[0]).endswith("configs/llm/config.cfg"):
        _note("load")
        return
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in _OURS:
        _note("outside", host)
        raise PermissionError(f"{host} is not on loopback")


sys.addaudithook(_watch)
