"""An annotator for worker processes that does what its pipeline's name, or an answer, says."""

import os
import time
from dataclasses import replace

from spacy_peranssumm import SetupError
from spacy_peranssumm.llm.messages import Usage


class FragileAnnotator:
    fingerprint, uses_llm, usage = "fragile", True, Usage()

    def __init__(self, options):
        _obey(options.pipeline)

    def annotate(self, threads):
        for thread in threads:
            _obey(thread.answers[0])
            self.usage += Usage(requests=1)
            yield replace(thread, spans=[])


def _obey(word):
    if word == "crash":
        os._exit(9)
    if word == "broke":
        raise SetupError("no credit")
    if word == "slow":
        time.sleep(0.5)
