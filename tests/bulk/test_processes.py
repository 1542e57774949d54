"""The worker pool, with real processes around a pipeline that is quick to load and can crash."""

import threading

import pytest
from support.fragile import FragileAnnotator

from spacy_peranssumm import SetupError, Thread
from spacy_peranssumm.annotator import PipelineOptions
from spacy_peranssumm.bulk.processes import ProcessEngine


def engine(pipeline="fine"):
    return ProcessEngine(PipelineOptions(pipeline), 2, load=FragileAnnotator)


def test_results_keep_their_order_and_the_input_is_read_only_so_far_ahead():
    read = []

    def threads():
        for number in range(2000):
            read.append(number)
            yield Thread(["slow" if number == 0 else "text"], number)

    with engine() as pool:
        leads = [(thread.id, len(read) - thread.id) for thread in pool.annotate(threads())]
        assert pool.usage.requests == 2000
    assert [number for number, _ in leads] == list(range(2000))
    assert max(lead for _, lead in leads) <= 2 * 192


def test_nothing_of_the_pool_runs_on_after_it():
    before = set(threading.enumerate())
    for _ in range(3):
        with engine() as pool:
            list(pool.annotate([Thread(["text"])]))
        assert set(threading.enumerate()) <= before


def test_a_thread_that_kills_its_worker_fails_alone():
    with engine() as pool:
        results = list(pool.annotate(Thread([text]) for text in ["a", "crash", "b"]))
    assert [thread.spans for thread in results] == [[], None, []]
    assert "worker process died" in results[1].error


def test_a_setup_error_in_a_worker_stops_the_run():
    with engine() as pool, pytest.raises(SetupError, match="no credit"):
        list(pool.annotate([Thread(["broke"])] * 500))


@pytest.mark.parametrize(("pipeline", "message"), [("broke", "no credit"), ("crash", "died while")])
def test_a_pipeline_that_does_not_load_is_explained(pipeline, message):
    with pytest.raises(SetupError, match=message), engine(pipeline):
        pass
