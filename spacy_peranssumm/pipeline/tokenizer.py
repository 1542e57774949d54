"""spaCy's own tokenizer, for a pipeline folder that holds nothing but a config."""

from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokenizer import Tokenizer


class DefaultTokenizer(Tokenizer):
    def from_disk(self, path: str | Path, **options: Any) -> Tokenizer:
        return super().from_disk(path, **options) if Path(path).exists() else self


def make_tokenizer(nlp: Language) -> Tokenizer:
    from spacy.util import compile_infix_regex, compile_prefix_regex, compile_suffix_regex

    defaults: Any = nlp.Defaults
    return DefaultTokenizer(
        nlp.vocab,
        rules=defaults.tokenizer_exceptions,
        prefix_search=compile_prefix_regex(defaults.prefixes).search,
        suffix_search=compile_suffix_regex(defaults.suffixes).search,
        infix_finditer=compile_infix_regex(defaults.infixes).finditer,
        token_match=defaults.token_match,
        url_match=defaults.url_match,
    )
