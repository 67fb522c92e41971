"""Pairs the items of an old list with those of a new one."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise, zip_longest
from typing import TypeVar

T = TypeVar("T")
IndexPair = tuple[int | None, int | None]

_MAX_DIFF_STEPS = 10_000_000
_MAX_SCORED_PAIRS = 2500


def pair_by(old: Sequence[T], new: Sequence[T], *keys: Callable[[T], Hashable]) -> list[tuple[T | None, T | None]]:
    """Pair items by the first key, the rest by the second, and so on. A key of None matches nothing.

    The pairs come in the old order, followed by the added items.
    """
    partners: dict[int, T] = {}
    free = dict(enumerate(new))
    for key in keys:
        if not free or len(partners) == len(old):
            break
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for at, item in free.items():
            waiting[key(item)].append(at)
        waiting.pop(None, None)
        for at, item in enumerate(old):
            if at not in partners and (candidates := waiting.get(key(item))):
                partners[at] = free.pop(candidates.popleft())
    pairs: list[tuple[T | None, T | None]] = [(item, partners.get(at)) for at, item in enumerate(old)]
    return pairs + [(None, item) for item in free.values()]


def pair_by_content(
    old: Sequence[T], new: Sequence[T], features: Callable[[T], set[Hashable]], name: Callable[[T], Hashable]
) -> dict[T, T]:
    """Pair items that share more than half of their features, the most similar first. A tie goes to the same name."""
    after = [features(item) for item in new]
    candidates = []
    for was, item in enumerate(old):
        before = features(item)
        for now, other in enumerate(new):
            if (score := _similarity(before, after[now])) > 0.5:
                candidates.append((-score, name(item) != name(other), was, now))
    partners: dict[T, T] = {}
    for *_, was, now in sorted(candidates):
        if old[was] not in partners and new[now] not in partners.values():
            partners[old[was]] = new[now]
    return partners


def matched(pairs: Iterable[tuple[T | None, T | None]]) -> list[tuple[T, T]]:
    return [(before, after) for before, after in pairs if before is not None and after is not None]


def removed_items(pairs: Iterable[tuple[T | None, T | None]]) -> list[T]:
    return [before for before, after in pairs if before is not None and after is None]


def added_items(pairs: Iterable[tuple[T | None, T | None]]) -> list[T]:
    return [after for before, after in pairs if before is None and after is not None]


def is_reordered(pairs: Iterable[tuple[T | None, T | None]], new: Sequence[T]) -> bool:
    """Return whether the items that `pair_by` matched are now in another order."""
    places = {id(item): at for at, item in enumerate(new)}
    order = [places[id(after)] for _, after in matched(pairs)]
    return order != sorted(order)


def align(old: Sequence[str], new: Sequence[str]) -> list[IndexPair]:
    """Return the indexes of the items that differ. An inserted item does not count as a change to those after it."""
    start = _common_prefix_length(old, new)
    end = _common_prefix_length(old[start:][::-1], new[start:][::-1])
    before = range(start, len(old) - end)
    after = range(start, len(new) - end)
    in_place: list[IndexPair] = [pair for pair in zip_longest(before, after) if _differs(old, new, pair)]
    if len(in_place) <= 1 or _is_too_costly(old[start : before.stop], new[start : after.stop]):
        return in_place
    shifted = [pair for pair in _diff_indexes(old, new, before, after) if _differs(old, new, pair)]
    if len(old) == len(new) and len(in_place) <= len(shifted):
        return in_place
    return shifted


def align_all(old: Sequence[str], new: Sequence[str]) -> list[IndexPair]:
    """Like `align`, but also pair the items that are equal."""
    differing = align(old, new)
    equal_before = sorted(set(range(len(old))) - {was for was, _ in differing})
    equal_after = sorted(set(range(len(new))) - {now for _, now in differing})
    pairs: list[IndexPair] = [*differing, *zip(equal_before, equal_after, strict=True)]
    return sorted(pairs, key=lambda pair: pair[1] or pair[0] or 0)


def _is_too_costly(old: Sequence[str], new: Sequence[str]) -> bool:
    """Estimate whether difflib would be slow. For each edit it may visit every repetition of every item."""
    length = max(len(old), len(new))
    if length * length <= _MAX_DIFF_STEPS:
        return False
    tree = set(pairwise(old)) ^ set(pairwise(new))
    repeats = length / max(len(set(new)), 1)
    return length * repeats * (len(tree) + 1) > _MAX_DIFF_STEPS


def _diff_indexes(old: Sequence[str], new: Sequence[str], before: range, after: range) -> Iterator[IndexPair]:
    matcher = SequenceMatcher(None, old[before.start : before.stop], new[after.start : after.stop])
    for step, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        if step != "equal":
            yield from _pair_similar(old, new, before[old_from:old_to], after[new_from:new_to])


def _common_prefix_length(old: Sequence[str], new: Sequence[str]) -> int:
    for at, (before, after) in enumerate(zip(old, new, strict=False)):
        if before != after:
            return at
    return min(len(old), len(new))


def _differs(old: Sequence[str], new: Sequence[str], pair: IndexPair) -> bool:
    before, after = pair
    return before is None or after is None or old[before] != new[after]


def _pair_similar(old: Sequence[str], new: Sequence[str], before: range, after: range) -> Iterator[IndexPair]:
    """Pair two runs of different length. Each item of the shorter takes the one that shares most words."""
    if len(before) == len(after) or not 0 < len(before) * len(after) <= _MAX_SCORED_PAIRS:
        yield from zip_longest(before, after)
    elif len(before) > len(after):
        yield from ((one, other) for other, one in _pair_similar(new, old, after, before))
    else:
        first = after.start
        for at in before:
            words = set(old[at].split())
            candidates = range(first, after.stop - (before.stop - at) + 1)
            scores = [_similarity(words, set(new[other].split())) for other in candidates]
            best = candidates[scores.index(max(scores))]
            yield from ((None, other) for other in range(first, best))
            yield at, best
            first = best + 1
        yield from ((None, other) for other in range(first, after.stop))


def _similarity(one: set[T], other: set[T]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared or 1)
