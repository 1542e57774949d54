import pytest
import spacy
from spacy.tokens import DocBin

from spacy_peranssumm import InputError, Thread, read_threads, write_threads


def test_spacy_opens_what_is_written_and_nothing_is_lost(annotated, tmp_path):
    threads = [annotated, annotated.unlabelled(), annotated.failed("timed out"), Thread([])]
    write_threads(threads, tmp_path / "out.spacy")
    doc = next(DocBin().from_disk(tmp_path / "out.spacy").get_docs(spacy.blank("en").vocab))
    assert [(span.label_, span.text) for span in doc.spans["perspectives"]] == [
        (span.label, span.text) for span in annotated.spans
    ]
    assert list(read_threads(tmp_path / "out.spacy")) == threads


def test_other_peoples_docs_and_damaged_files(save):
    data = DocBin(docs=[spacy.blank("en")("Drink tea.")]).to_bytes()
    assert list(read_threads(save(data))) == [Thread(["Drink tea."])]
    with pytest.raises(InputError, match="cut off"):
        list(read_threads(save(data[:-9])))
