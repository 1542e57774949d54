"""Finds passages that resemble a quote, by seed and extend.

Short pieces of the quote are looked up exactly. Where several agree on a start, the match is
followed outwards. The work depends on the length of the quote, not on that of the thread.
"""

from operator import itemgetter

from rapidfuzz.fuzz import ratio

from .searchable import SearchableAnswers

_SHORTEST_QUOTE = 8
_SEED_LENGTH = 8
_MOST_SEEDS = 8
_TOO_COMMON = 64
_MOST_PASSAGES = 16
# How far omitted or added words may shift a seed, and an edge, in letters.
_DRIFT = 24
_EDGE_DRIFT = 14
_LONGEST_EDGE = 64
# A first sieve. Its cost is quadratic, so long quotes skip it.
_ALIKE = 75
_LONGEST_COMPARED = 1000

# Where a seed says the quote starts in the thread, and where the seed starts in the quote.
_Hit = tuple[int, int]


def similar_passages(thread: SearchableAnswers, needle: str, within: range) -> list[range] | None:
    """Ranges of `thread.letters`, each in one answer, that may be the folded `needle`.

    None means that not even a good part of it is there.
    """
    if len(needle) < _SHORTEST_QUOTE:
        return None
    size = min(max(len(needle) // 6, 3), _SEED_LENGTH)
    hits = _seed_hits(thread, needle, size, within)
    if not hits:
        return None
    groups = _agreeing(hits)
    if len(groups) > _MOST_PASSAGES:
        groups = _agreeing(_rare_hits(thread, needle, 2 * size, within)) or groups
    passages = []
    for group in groups[:_MOST_PASSAGES]:
        answer = thread.letter_range(*thread.bounds(thread.origin[sum(group[len(group) // 2])]))
        answer = range(max(answer.start, within.start), min(answer.stop, within.stop))
        group = sorted((hit for hit in group if sum(hit) in answer), key=itemgetter(1))
        start = _start(thread, needle, size, group[0], answer)
        end = _end(thread, needle, size, group[-1], answer)
        if start is None or end is None or range(start, end) in passages:
            continue
        if len(needle) > _LONGEST_COMPARED or ratio(needle, thread.letters[start:end]) >= _ALIKE:
            passages.append(range(start, end))
    return passages


def _seed_hits(thread: SearchableAnswers, needle: str, size: int, within: range) -> list[_Hit]:
    last = len(needle) - size
    offsets = (*range(0, last, max(size, last // _MOST_SEEDS + 1)), last)
    rare: list[_Hit] = []
    common: list[_Hit] = []
    seeds_found = 0
    for offset in offsets:
        if found := thread.occurrences(needle[offset : offset + size], within, _TOO_COMMON):
            seeds_found += 1
            hits = rare if len(found) < _TOO_COMMON else common
            for position in found:
                hits.append((position - offset, offset))
    return (rare or common) if 4 * seeds_found > len(offsets) else []


def _rare_hits(thread: SearchableAnswers, needle: str, size: int, within: range) -> list[_Hit]:
    """Longer, overlapping seeds, for answers so alike that short ones cannot choose."""
    hits = []
    for offset in range(0, len(needle) - size + 1, max(size // 4, len(needle) // 64)):
        found = thread.occurrences(needle[offset : offset + size], within, _TOO_COMMON)
        if len(found) < _TOO_COMMON:
            hits += [(position - offset, offset) for position in found]
    return hits


def _agreeing(hits: list[_Hit]) -> list[list[_Hit]]:
    """The largest groups of hits that put the quote at about the same place."""
    groups: list[list[_Hit]] = []
    seeds: set[int] = set()
    for hit in sorted(hits):
        if groups and hit[0] - groups[-1][0][0] <= _DRIFT and hit[1] not in seeds:
            groups[-1].append(hit)
            seeds.add(hit[1])
        else:
            groups.append([hit])
            seeds = {hit[1]}
    groups.sort(key=len, reverse=True)
    return [group for group in groups if 2 * len(group) >= len(groups[0])]


def _start(
    thread: SearchableAnswers, needle: str, size: int, hit: _Hit, answer: range
) -> int | None:
    if hit[1] == 0:
        return hit[0]
    shift, offset = _follow(thread.letters, needle, size, hit, answer, -size)
    head, anchor = needle[:offset], shift + offset
    if len(head) > _LONGEST_EDGE:
        return None
    edges = _word_edges(thread, shift, answer.start, anchor)
    return max(edges, key=lambda edge: ratio(head, thread.letters[edge:anchor]))


def _end(thread: SearchableAnswers, needle: str, size: int, hit: _Hit, answer: range) -> int | None:
    if hit[1] + size == len(needle):
        return min(hit[0] + len(needle), answer.stop)
    shift, offset = _follow(thread.letters, needle, size, hit, answer, size)
    tail, anchor = needle[offset + size :], min(shift + offset + size, answer.stop)
    if len(tail) > _LONGEST_EDGE:
        return None
    edges = _word_edges(thread, shift + len(needle), anchor, answer.stop)
    return max(edges, key=lambda edge: ratio(tail, thread.letters[anchor:edge]))


def _follow(letters: str, needle: str, size: int, hit: _Hit, answer: range, step: int) -> _Hit:
    """The furthest seed in one direction that is still found about where it should be."""
    shift, reached = hit
    for offset in range(reached + step, len(needle) - size + 1 if step > 0 else -1, step):
        if abs(offset - reached) > _LONGEST_EDGE:
            break
        seed, expected = needle[offset : offset + size], shift + offset
        if expected not in answer or not letters.startswith(seed, expected, answer.stop):
            anchor = shift + reached
            if step > 0:
                found = letters.find(seed, anchor + 1, min(expected + size + _DRIFT, answer.stop))
            else:
                found = letters.rfind(seed, max(expected - _DRIFT, answer.start), anchor + size - 1)
            if found < 0:
                continue
            shift = found - offset
        reached = offset
    return shift, reached


def _word_edges(thread: SearchableAnswers, estimate: int, lowest: int, highest: int) -> list[int]:
    """`estimate` itself, for scripts without spaces, then the word edges near it."""
    origin, estimate = thread.origin, min(max(estimate, lowest), highest)
    first, last = max(estimate - _EDGE_DRIFT, lowest), min(estimate + _EDGE_DRIFT, highest)
    edges = [
        at
        for at in range(first, last + 1)
        if at == estimate or at == 0 or at == len(origin) or origin[at] - origin[at - 1] > 1
    ]
    return sorted(edges, key=lambda edge: abs(edge - estimate))
