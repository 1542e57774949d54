"""A real Ollama server on loopback, serving a small real model."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT_LENGTH = 2048
_TEMPLATE = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}"
    "<|im_start|>assistant\n"
)


@contextmanager
def serve(program, home):
    """Yields the base URL. The model is "small", or "cramped" with a context of 512 tokens."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    environment = os.environ | {
        "HOME": str(home),
        "OLLAMA_HOST": f"127.0.0.1:{port}",
        "OLLAMA_MODELS": str(home / "models"),
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_CONTEXT_LENGTH": str(CONTEXT_LENGTH),
    }

    def run(*arguments):
        return subprocess.run([program, *arguments], env=environment, capture_output=True)

    weights = snapshot_download(
        SMALL_MODEL, allow_patterns=["*.json", "*.safetensors"], ignore_patterns=["*/*"]
    )
    shutil.copytree(weights, home / "weights")  # Ollama follows no links out of the folder
    (home / "Modelfile").write_text(
        f'FROM ./weights\nTEMPLATE """{_TEMPLATE}"""\nPARAMETER stop <|im_end|>\n'
        "PARAMETER num_thread 1\n"  # its threads spin, so several crawl on a busy machine
    )
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([program, "serve"], env=environment, **quiet) as server:
        try:
            deadline = time.monotonic() + 60
            while run("list").returncode and time.monotonic() < deadline:
                time.sleep(0.2)
            created = run("create", "small", "-f", str(home / "Modelfile"), "-q", "q8_0")
            assert created.returncode == 0, created.stderr
            (home / "Modelfile").write_text("FROM small\nPARAMETER num_ctx 512\n")
            assert run("create", "cramped", "-f", str(home / "Modelfile")).returncode == 0
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def ollama(tmp_path_factory):
    own = Path(__file__).parents[2] / ".tools" / "ollama" / "bin"
    program = shutil.which("ollama", path=own) or shutil.which("ollama")
    if program is None:
        pytest.skip("Ollama is not installed")
    with serve(program, tmp_path_factory.mktemp("ollama")) as url:
        yield url
