"""A table from corpora and runs: one row per source, target and state of tuning."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import product
from pathlib import Path

from ...errors import InputError
from .corpora import Corpus, read_corpus, read_run
from .extractor import Folds
from .features import CorpusFeatures
from .scores import RunScorer, source_features
from .table import FEWEST_DOMAINS, Row

# The corpus that a system was adapted to, if any, and the corpus that it summarised.
RunKey = tuple[str | None, str]


def name_corpora(paths: Iterable[Path]) -> dict[str, Corpus]:
    """A name holds nothing that a spreadsheet would take for a formula."""
    corpora: dict[str, Corpus] = {}
    for path in paths:
        name = re.sub(r"[^\w.-]+", "_", path.stem).lstrip("-") or "_"
        if name in corpora:
            raise InputError(f"{path}: another corpus is also called {name}; rename one file.")
        corpora[name] = read_corpus(path)
    return corpora


def parse_domains(given: Iterable[str], corpora: Mapping[str, Corpus]) -> dict[str, str]:
    """From lists such as "a,b". A domain goes by the name of its first corpus."""
    domains = {name: name for name in corpora}
    for listed in given:
        names = [_known(name.strip(), corpora) for name in listed.split(",")]
        joined, first = {domains[name] for name in names}, domains[names[0]]
        domains = {name: first if domain in joined else domain for name, domain in domains.items()}
    if len(set(domains.values())) < FEWEST_DOMAINS:
        raise InputError(
            f"A forecast can only be checked with corpora of {FEWEST_DOMAINS} domains or more; "
            "add corpora."
        )
    return domains


def parse_runs(given: Iterable[str], corpora: Mapping[str, Corpus]) -> dict[RunKey, Path]:
    paths: dict[RunKey, Path] = {}
    for item in given:
        if not (match := re.fullmatch(r"(?:([^:=]+):)?([^:=]+)=(.+)", item)):
            raise InputError(f"--run {item}: write CORPUS=FILE, or ADAPTED_TO:CORPUS=FILE.")
        key = match[1] and _known(match[1], corpora), _known(match[2], corpora)
        if key in paths:
            raise InputError(f"--run {item}: that system and corpus already have a run; drop one.")
        paths[key] = Path(match[3]).expanduser()
    pairs = list(_pairs(corpora, paths))
    used = {run for system, s, t in pairs for run in [(system, s), (system, t), (t, t)]}
    if unused := [path for key, path in paths.items() if key not in used]:
        raise InputError(
            f"{unused[0]}: this run has none to be compared with; "
            "give the same system's run on the corpus that it was adapted to."
        )
    if paths and (idle := corpora.keys() - {target for *_, target in pairs}):
        raise InputError(f"The corpus {min(idle)} has no run; add --run {min(idle)}=FILE.")
    return paths


def build_rows(
    corpora: Mapping[str, Corpus],
    domains: Mapping[str, str],
    run_paths: Mapping[RunKey, Path],
    features: CorpusFeatures,
    scorer: RunScorer,
    say: Callable[[str], None],
) -> list[Row]:
    """With no `run_paths`, the built-in extractor is fitted on each corpus and run on each."""
    most = scorer.recipe.documents
    runs = {key: read_run(path, corpora[key[1]], say)[:most] for key, path in run_paths.items()}
    if not runs:
        folds = {name: Folds(corpus, most) for name, corpus in corpora.items()}
        runs = {(a, b): folds[a].run_on(folds[b]) for a, b in product(folds, folds)}
    # Features first: they are quick, and refuse a corpus that is too small before a judge is paid.
    pairs = {key: features(corpora[key[1]], corpora[key[2]]) for key in _pairs(corpora, runs)}
    scores = {}
    for number, (key, attempts) in enumerate(runs.items(), 1):
        say(f"Scoring run {number} of {len(runs)}: {':'.join(filter(None, key))}")
        scores[key] = scorer(attempts)
    rows: list[Row] = []
    for (system, source, target), corpus_features in pairs.items():
        names = {"source": source, "target": target}
        names |= {"source_domain": domains[source], "target_domain": domains[target]}
        known = corpus_features | source_features(runs[system, source], scores[system, source])
        for tuned, run in [(False, (system, target)), (True, (target, target))]:
            if run in scores:
                measured = {f"target_{name}": value for name, value in scores[run].items()}
                rows.append({**names, "ft": tuned, **known, **measured})
    return rows


def _pairs(
    names: Iterable[str], runs: Mapping[RunKey, object]
) -> Iterator[tuple[str | None, str, str]]:
    """Each system, source and target such that the system has run on both."""
    for source, target in product(names, repeat=2):
        # A tuned system that ran on its own corpus alone only shows what tuning gains.
        has_moved = any(adapted == source != corpus for adapted, corpus in runs)
        for system in (None, source) if has_moved else (None,):
            if (system, source) in runs and (system, target) in runs:
                yield system, source, target


def _known(name: str, corpora: Mapping[str, Corpus]) -> str:
    if name not in corpora:
        raise InputError(f"No corpus is called {name!r}; the names are {', '.join(corpora)}.")
    return name
