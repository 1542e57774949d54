import subprocess
import sys


def peranssumm(*arguments, **options):
    """Run the real command in a process of its own."""
    command = [sys.executable, "-m", "spacy_peranssumm", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600, **options)
