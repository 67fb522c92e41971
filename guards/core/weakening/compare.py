"""Pairs each old test with what became of it, across all the files of a change."""

from __future__ import annotations

from collections import Counter

from guards.core.weakening.reading import WHOLE_FILE, Unit, units
from guards.core.weakening.strength import EXACT, TRIVIAL, Assertion


def weakened(texts: dict[str, tuple[str, str]]) -> list[tuple[str, str]]:
    """(path, what got weaker), given each file's text before and after."""
    old = [unit for path, (before, _) in texts.items() for unit in units(path, before)]
    new = [unit for path, (_, after) in texts.items() for unit in units(path, after)]
    heirs = _heirs(old, new)
    before, after = _texts(old), _texts(new)
    found = []
    for unit in old:
        heir = heirs.get(unit)
        kept = all(after[each.text] >= before[each.text] for each in unit.assertions)
        if what := _loss(unit, heir, kept, new):
            found.append((heir.path if heir else unit.path, what))
    earlier = {heir: unit.skips for unit, heir in heirs.items()}
    if any(unit.skips > earlier.get(unit, 0) and unit in earlier for unit in new) or _skips(new) > _skips(old):
        skipped = [unit for unit in new if unit.skips > earlier.get(unit, 0)]
        found += [(unit.path, f"{_named(unit)} has a new skip, xfail or only") for unit in skipped]
    return found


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


def _loss(unit: Unit, heir: Unit | None, kept_elsewhere: bool, new: list[Unit]) -> str:
    if heir is None:
        merged = unit.assertions and kept_elsewhere and any(each.is_test for each in new)
        return f"{_named(unit)} is removed or no longer a test" if unit.is_test and not merged else ""
    if unit.is_test and not unit.assertions:
        return f"{_named(unit)} is emptied" if _is_empty(heir) and not _is_empty(unit) else ""
    if kept_elsewhere:
        return ""
    helpers = {each.name: each for each in new if not each.is_test}
    calls = (Counter(heir.words) - Counter(unit.words)).elements()
    now = heir.assertions + [each for name in calls if name in helpers for each in helpers[name].assertions]
    return _weaker(_named(heir), unit.assertions, now)


def _is_empty(unit: Unit) -> bool:
    frame = "def async self pass return function it test public void fun func fn t testing T Test Fact Task None"
    return set(unit.words) <= {*frame.split(), *unit.name.split()}


def _weaker(name: str, old: list[Assertion], new: list[Assertion]) -> str:
    real_old, real_new = ([each for each in side if each.strength != TRIVIAL] for side in (old, new))
    if len(real_new) < len(real_old):
        if len(new) - len(real_new) > len(old) - len(real_old):
            return f"an assertion in {name} is made trivial"
        return f"{name} has {len(real_new)} of its {len(real_old)} assertions left" if new else f"{name} is emptied"
    gone, come = Counter(real_old) - Counter(real_new), Counter(real_new) - Counter(real_old)
    for assertion in gone:
        related = [each for each in come if each.words & assertion.words]
        fewer = sum(each.strength == EXACT for each in real_new) < sum(each.strength == EXACT for each in real_old)
        if assertion.strength == EXACT and fewer and any(_is_looser(assertion, each) for each in related):
            return f"an assertion in {name} is made looser"
    return ""


def _is_looser(exact: Assertion, other: Assertion) -> bool:
    """`assert ok` says as much as `assert ok == True`."""
    return other.strength != EXACT and not any(word in exact.text.lower() for word in ("true", "false"))
