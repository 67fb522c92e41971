"""Pairs each old test with what became of it, across all the files of a change."""

from __future__ import annotations

from collections import Counter

from guards.core.weakening.assertions import Regrouping, expects_to_fail, is_a_helper, weaker
from guards.core.weakening.languages import is_collected
from guards.core.weakening.reading import WHOLE_FILE, Unit, units


def weakened(texts: dict[str, tuple[str, str]]) -> list[tuple[str, str]]:
    """(path, what got weaker), given each file's text before and after."""
    old = [unit for path, (before, _) in texts.items() for unit in units(path, before)]
    new = [unit for path, (_, after) in texts.items() for unit in units(path, after)]
    _drop_uncollected(old, new)
    heirs = _heirs(old, new)
    before, after = _texts(old), _texts(new)
    running = _texts(_running(new))
    found, regrouping = [], Regrouping(old, new)
    for unit in old:
        heir = heirs.get(unit)
        kept = all((running if unit.is_test else after)[each.text] >= before[each.text] for each in unit.assertions)
        if what := _loss(unit, heir, kept, new, regrouping) or _fewer_rows(unit, heir, regrouping):
            found.append((heir.path if heir else unit.path, what))
    earlier = {heir: unit.skips for unit, heir in heirs.items()}
    if any(unit.skips > earlier.get(unit, 0) and unit in earlier for unit in new) or _skips(new) > _skips(old):
        skipped = [unit for unit in new if unit.skips > earlier.get(unit, 0)]
        found += [(unit.path, f"{_named(unit)} has a new skip, xfail or only") for unit in skipped]
    return found


def _drop_uncollected(old: list[Unit], new: list[Unit]) -> None:
    """Where all tests were in files that a runner finds by name, one in another file no longer runs."""
    if all(is_collected(unit.path) for unit in old if unit.is_test):
        for unit in new:
            unit.is_test &= is_collected(unit.path)


def _running(found: list[Unit]) -> list[Unit]:
    """Without the functions that nothing here calls."""
    called = {word for unit in found for word in unit.words}
    return [unit for unit in found if unit.is_test or unit.name == WHOLE_FILE or unit.name in called]


def _skips(found: list[Unit]) -> int:
    return sum(unit.skips for unit in found)


def _texts(found: list[Unit]) -> Counter[str]:
    return Counter(each.text for unit in found for each in unit.assertions)


def _named(unit: Unit) -> str:
    return unit.name if unit.name == WHOLE_FILE else f"`{unit.name}`"


def _heirs(old: list[Unit], new: list[Unit]) -> dict[Unit, Unit]:
    heirs: dict[Unit, Unit] = {}
    free = dict.fromkeys(new)
    for key in (
        lambda unit: (unit.is_test, unit.name, *unit.words),
        lambda unit: (unit.is_test, unit.path, unit.name),
        lambda unit: (unit.is_test, unit.name),
        lambda unit: (unit.is_test, *unit.words),
    ):
        waiting: dict[object, list[Unit]] = {}
        for unit in free:
            waiting.setdefault(key(unit), []).append(unit)  # type: ignore[no-untyped-call]
        for unit in old:
            if unit not in heirs and (same := waiting.get(key(unit))):  # type: ignore[no-untyped-call]
                heirs[unit] = same.pop(0)
                del free[heirs[unit]]
    for unit in old:
        rivals = [each for each in free if each.is_test == unit.is_test] if unit not in heirs else []
        if rivals and _likeness(unit, best := max(rivals, key=lambda each: _likeness(unit, each))) >= 0.6:
            heirs[unit] = best
            del free[best]
    return heirs


def _likeness(one: Unit, other: Unit) -> float:
    shared = Counter(one.words) & Counter(other.words)
    return 2 * shared.total() / (len(one.words) + len(other.words) or 1)


def _loss(unit: Unit, heir: Unit | None, kept_elsewhere: bool, new: list[Unit], regrouping: Regrouping) -> str:
    if heir is None:
        lives_on = unit.assertions and (kept_elsewhere or regrouping.covers(unit.assertions))
        merged = lives_on and any(each.is_test for each in new)
        return f"{_named(unit)} is removed or no longer a test" if unit.is_test and not merged else ""
    if unit.is_test and not unit.assertions:
        return f"{_named(unit)} is emptied" if _is_empty(heir) and not _is_empty(unit) else ""
    if expects_to_fail(heir.assertions) and not expects_to_fail(unit.assertions):
        return f"{_named(heir)} now passes when an assertion fails"
    if kept_elsewhere:
        return ""
    helpers = {each.name: each for each in new if not each.is_test}
    calls = list((Counter(heir.words) - Counter(unit.words)).elements())
    now = heir.assertions + [each for name in calls if name in helpers for each in helpers[name].assertions]
    if any(name not in helpers and is_a_helper(name) for name in calls):  # its assertions are in another file
        return ""
    return weaker(_named(heir), unit.assertions, now, regrouping)


def _fewer_rows(unit: Unit, heir: Unit | None, regrouping: Regrouping) -> str:
    if heir is None or unit.rows is None or heir.rows is None or heir.rows >= unit.rows:
        return ""
    return "" if regrouping.keeps(unit, heir) else f"{_named(heir)} has {heir.rows} of its {unit.rows} cases left"


def _is_empty(unit: Unit) -> bool:
    frame = "def async self pass return function it test public void fun func fn t testing T Test Fact Task None"
    return set(unit.words) <= {*frame.split(), *unit.name.split()}
