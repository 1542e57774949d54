"""Joining a Ray cluster, or starting a private one, with nothing reported to anyone."""

import logging
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from ..dependencies import switch_off_telemetry
from ..errors import SetupError

LOCAL = "local"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# Despite its name this holds on Linux too: Ray then binds to loopback, and does not look for a
# route to a public address in order to learn its own.
_LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
_QUIET: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.CRITICAL}


@contextmanager
def connected(address: str) -> Iterator[None]:
    """`address` is HOST:PORT, "auto" or "local". Ray reads its switches when first imported."""
    host = None if address in (LOCAL, "auto") else _listening_host(address)
    switch_off_telemetry()
    if host is None or host in _LOOPBACK:
        os.environ.update(_LOOPBACK_ONLY)
    import ray
    import ray.data

    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    try:
        if address == LOCAL:
            _start_private_cluster()
        else:
            # No runtime environment is passed, so no key can reach the cluster's records.
            ray.init(address, **_QUIET)
    except (ConnectionError, RuntimeError, ValueError) as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise SetupError(
            f"--ray {address}: {cause}; run this on a node of a running cluster."
        ) from error
    # Ray prints the news of a dead worker on standard output, where results may be going.
    with redirect_stdout(sys.stderr):
        try:
            yield
        finally:
            ray.shutdown()


def _listening_host(address: str) -> str:
    """Ray itself would try a wrong address for many minutes."""
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if host is None or port is None:
        raise SetupError(f"--ray {address}: give the head node's HOST:PORT, auto or local.")
    try:
        socket.create_connection((host, port), timeout=10).close()
    except OSError as error:
        raise SetupError(
            f"--ray {address}: nothing answers there ({error.strerror or error}); "
            "check the address and that the cluster is up."
        ) from error
    return host


def _start_private_cluster() -> None:
    import ray
    from ray._private.accelerators import get_all_accelerator_resource_names
    from ray._private.node import Node
    from ray._private.ray_constants import ENABLE_RAY_CLUSTER

    if ENABLE_RAY_CLUSTER:
        raise SetupError(
            "Ray was imported before it could be bound to loopback; start a cluster yourself "
            "and give its address."
        )
    # A count of zero skips the search for that accelerator, which for TPUs asks a cloud address.
    accelerators = dict.fromkeys(set(get_all_accelerator_resource_names()) - {"GPU"}, 0)
    # Ray starts its API server even with the dashboard and usage reports off, and that server
    # asks cloud metadata addresses where it is. There is no switch for it, and we do not need it.
    with patch.object(Node, "start_api_server"):
        ray.init(LOCAL, include_dashboard=False, num_gpus=0, resources=accelerators, **_QUIET)
