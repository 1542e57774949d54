from collections import Counter
from math import log2
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_peranssumm import InputError, SetupError
from spacy_peranssumm.adapt.forecast.corpora import (
    Corpus,
    CorpusText,
    passages,
    read_corpus,
)
from spacy_peranssumm.adapt.forecast.extractor import Folds
from spacy_peranssumm.adapt.forecast.features import (
    CorpusFeatures,
    Parser,
    kl_divergence,
    sentence_difficulty,
)

PARSER = Path(__file__).parents[2] / ".tools" / "en_core_web_sm"


def repeating(sentence, first=0):
    """Documents that differ in a number alone, which is no word."""
    return Corpus("c", [CorpusText("", f"{n} " + sentence * 300) for n in range(first, first + 2)])


def test_features_of_corpora_whose_values_are_known():
    source = repeating("Knees ache after running. ")
    other = CorpusFeatures()(source, repeating("Knees ache. Courts rule. "))
    same = CorpusFeatures()(source, repeating("Knees ache after running. ", first=5))
    assert (same["vocab_overlap"], same["tf_idf_overlap"]) == (1, 1)
    assert (other["vocab_overlap"], other["tf_idf_overlap"]) == (0.5, 0.5)
    assert same["kl_divergence"] == pytest.approx(0, abs=1e-3)
    assert other["kl_divergence"] == pytest.approx(0.5 * log2(1001), abs=0.02)
    assert other["target_shannon_entropy"] == pytest.approx(2, abs=1e-3)
    assert same["contextual_similarity"] > 0.9 > other["contextual_similarity"]


def test_divergence_runs_from_source_to_target():
    expected = 0.875 * log2(0.875 / 0.5) + 0.125 * log2(0.125 / 0.5)
    assert kl_divergence(Counter(a=3), Counter(a=1, b=1)) == pytest.approx(expected)


def test_features_depend_on_neither_size_nor_order(pairs, save):
    source = read_corpus(save("source", pairs[90:135]))
    small, large, backwards = (
        CorpusFeatures()(source, read_corpus(save("target", chosen)))
        for chosen in (pairs[45:90], pairs[:90], pairs[89:44:-1])
    )
    assert small == backwards
    for name in ("vocab_overlap", "kl_divergence", "target_shannon_entropy"):
        assert large[name] == pytest.approx(small[name], rel=0.1)


def test_a_corpus_is_not_compared_with_copies_of_its_documents(pairs, save):
    corpus = read_corpus(save("both", pairs[45:90]))
    assert CorpusFeatures()(corpus, corpus)["vocab_overlap"] < 0.6


def test_too_little_text_is_refused(pairs, save):
    with pytest.raises(InputError, match=r"few.jsonl: the features need 2,000 words"):
        CorpusFeatures()(read_corpus(save("few", pairs[:3])), read_corpus(save("all", pairs[3:])))


@given(st.lists(st.sampled_from(["Rest.", "ice it", "\n", "no " * 130, "?"]), max_size=30))
def test_passages_keep_all_the_text(parts):
    text = " ".join(parts)
    assert "".join("".join(passages(text)).split()) == "".join(text.split())


def test_syntactic_difficulty_of_a_known_tree():
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

    doc = Doc(Vocab(), "My left knee aches".split(), heads=[2, 2, 3, 3], deps=["dep"] * 4)
    assert sentence_difficulty(doc[:]) == pytest.approx(0.5 * 4 / 3 + 0.5 * 2)


@pytest.mark.skipif(not PARSER.is_dir(), reason="no parser; run .ci/parser")
def test_a_real_parser_finds_nested_clauses_harder():
    parser = Parser(PARSER)
    nested = "The order which the court that heard the appeal of the tenant had made was set aside."
    assert parser.difficulty([nested]) > 2 * parser.difficulty(["It hurts. Use ice."])
    assert parser.identity.startswith("en_core_web_sm 3.")


def test_a_missing_parser_has_a_remedy():
    with pytest.raises(SetupError, match="spacy download en_core_web_sm"):
        Parser("no_such_parser")


def lettered(references):
    text = "Ward {0} opens at nine. The doctor ordered rest. Parking costs {0} pounds a day."
    return Corpus("c", [CorpusText(str(n), text.format(n), references(n)) for n in range(8)])


def test_the_extractor_writes_what_its_source_taught_it():
    orders = Folds(lettered(lambda n: {"": "The doctor ordered rest."}), 8)
    prices = Folds(lettered(lambda n: {"": f"Parking costs {n} pounds a day."}), 8)
    assert {a.summaries[""] for a in orders.run_on(prices)} == {"The doctor ordered rest."}
    assert all(a.summaries == a.document.summaries for a in prices.run_on(prices))


def test_the_extractor_is_not_fitted_on_what_it_summarises():
    corpus = lettered(lambda n: {"": "The doctor ordered rest."})
    for document in corpus.labelled()[::2]:
        document.summaries[""] = "Parking costs pounds a day."
    folds = Folds(corpus, 8)
    assert not any(a.summaries[""][:7] == a.document.summaries[""][:7] for a in folds.run_on(folds))
