import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from spacy_peranssumm.dependencies import switch_off_telemetry

# Some tests import a library themselves, before the package has had its say.
switch_off_telemetry()

# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

pytest_plugins = ["support.ollama"]

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """No test sees the user's cache, keys or endpoint."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PERANSSUMM_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("PERANSSUMM_PSEUDONYM_KEY", "test")
        for name in [name for name in os.environ if name.startswith(("OPENAI_", "OPENROUTER_"))]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("third-party sample data is not in ../shared/data")
    return folder
