"""Compares the settings in configuration files and on command lines, before and after a change."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from posixpath import dirname

from guards.weakening.config_files import is_config_file
from guards.weakening.results import Finding, TextPairs
from guards.weakening.runners.commands import BuildTask
from guards.weakening.runners.readers import read_config
from guards.weakening.runners.selection import lost_includes, new_excludes
from guards.weakening.settings.readers import KeyPath, ToolSettings, from_options, read_settings
from guards.weakening.settings.table import FOLLOWS_STRICT, LEVELS, SETTINGS, Looser, Setting

Values = dict[KeyPath, list[str]]

_ALL_RULES = frozenset({"all", "clippy::all", "warnings"})
_PRESET_KEYS = frozenset({"extends", "extend", "plugins"})
_ALWAYS_IN_USE = frozenset({"pytest", "clippy", "cc"})  # a first setting does not mean that one was just set up


@dataclass(frozen=True)
class _ToolChange:
    """One tool's settings in one file, or on the command lines of one task. None if it has none there."""

    path: str
    tool: str
    old: Values | None
    new: Values | None
    task: str = ""


@dataclass(frozen=True)
class _Loosening:
    setting: Setting
    keys: KeyPath
    item: str  # the rule, the path or the pair of levels; equal for a setting that only moves
    description: str
    is_addition: bool  # a new exemption, and not a value that was lowered or removed

    @property
    def disables_tool(self) -> bool:
        return self.setting.disables_tool or (self.is_addition and self.item.lower() in _ALL_RULES)


def find_loosened_settings(texts: TextPairs) -> list[Finding]:
    changes = [change for path in filter(is_config_file, texts) for change in _tool_changes(path, *texts[path])]
    new_files = [path for path, (before, _) in texts.items() if not before]
    tightened = [(change, list(_loosenings(change.tool, change.new, change.old, []))) for change in changes]
    # What is looser in one place and stricter in another has moved, as from setup.cfg to pyproject.toml.
    moved = {(change.tool, each.setting, each.item) for change, found in tightened for each in found}
    findings = []
    for change, tightenings in tightened:
        for loosening in _loosenings(change.tool, change.old, change.new, new_files):
            if (change.tool, loosening.setting, loosening.item) in moved:
                continue
            is_excused = _is_set_up_or_replaced(change, changes, texts) or _is_explained(loosening, change, tightenings)
            if loosening.disables_tool or not is_excused:
                findings.append((change.path, _describe(change, loosening)))
    return findings


def _tool_changes(path: str, before: str, after: str) -> Iterator[_ToolChange]:
    old, new = read_settings(path, before), read_settings(path, after)
    if old is not None and new is not None:
        for tool in old | new:
            absent: Values | None = {} if tool in _ALWAYS_IN_USE and before and after else None
            yield _ToolChange(path, tool, old.get(tool, absent), new.get(tool, absent))
    old_config, new_config = read_config(path, before), read_config(path, after)
    if not old_config or not new_config:
        return
    for name, task in old_config.tasks.items():
        old, new = _options(task), _options(new_config.tasks.get(name, BuildTask()))
        yield from (_ToolChange(path, tool, old[tool], new[tool], name) for tool in old if tool in new)


def _options(task: BuildTask) -> ToolSettings:
    found: ToolSettings = {}
    for run in task.runs:
        settings = found.setdefault(run.runner, {})
        for keys, values in from_options(run.options).items():
            settings.setdefault(keys, []).extend(values)
    return found


def _is_set_up_or_replaced(change: _ToolChange, changes: list[_ToolChange], texts: TextPairs) -> bool:
    """Return whether the tool is new here, has made way for another, or is deleted with its package."""
    if change.new is not None:
        return change.old is None
    deleted = [path for path, (_, after) in texts.items() if not after and path.startswith(dirname(change.path))]
    return any(other.old is None for other in changes) or (change.path in deleted and len(deleted) > 1)


def _is_explained(loosening: _Loosening, change: _ToolChange, tightenings: list[_Loosening]) -> bool:
    """Return whether an exemption comes with newly enabled rules, or a key is removed with a change of presets."""
    if loosening.is_addition:
        return any(not each.is_addition for each in tightenings)
    old, new = change.old or {}, change.new or {}
    presets = [keys for keys in old | new if _PRESET_KEYS.intersection(keys[-1:])]
    return loosening.keys not in new and any(old.get(keys) != new.get(keys) for keys in presets)


def _describe(change: _ToolChange, loosening: _Loosening) -> str:
    if change.task:
        return f"in `{change.task}`, the option `--{'.'.join(loosening.keys)}` {loosening.description}"
    return f"the setting `{'.'.join(loosening.keys)}` {loosening.description}"


def _loosenings(tool: str, old: Values | None, new: Values | None, new_files: list[str]) -> Iterator[_Loosening]:
    old, new = old or {}, new or {}
    for keys in old | new:
        if old.get(keys) == new.get(keys):
            continue
        setting = next((each for each in SETTINGS if each.matches(tool, keys)), None)
        if setting is None:
            continue
        before, after = set(old.get(keys, ())), set(new.get(keys, ()))
        if setting.looser is Looser.MORE_PATHS:
            for path in sorted(new_excludes(before, after, new_files)):
                yield _Loosening(setting, keys, path, f"now leaves out {path}", is_addition=True)
        elif setting.looser is Looser.FEWER_PATHS:
            for path in sorted(lost_includes(before, after)):
                yield _Loosening(setting, keys, path, f"loses {path}", is_addition=False)
        elif setting.looser is Looser.MORE_RULES:
            for rule in _extra_rules(after, before):
                yield _Loosening(setting, keys, rule, f"gains {rule}", is_addition=True)
        elif setting.looser is Looser.FEWER_RULES:
            for rule in _extra_rules(before, after):
                yield _Loosening(setting, keys, rule, f"loses {rule}", is_addition=False)
        else:
            yield from _changed_level(setting, keys, old, new)


def _extra_rules(rules: set[str], others: set[str]) -> list[str]:
    """Return the rules that `others` do not cover. Tools rename rules, so an even exchange does not count."""
    extra = [rule for rule in sorted(rules) if not any(_covers(other, rule) for other in others)]
    if len(extra) > len(others - rules):
        return extra
    return [rule for rule in extra if any(_covers(rule, other) for other in others)]


def _covers(group: str, rule: str) -> bool:
    """Return whether `group` includes `rule`, as `ALL`, `E` and `E5` include `E501`."""
    return group == rule or group.lower() in _ALL_RULES or (rule.startswith(group) and rule[len(group) :].isdigit())


def _changed_level(setting: Setting, keys: KeyPath, old: Values, new: Values) -> Iterator[_Loosening]:
    before, after = _level(setting, keys, old), _level(setting, keys, new)
    if before is None or after is None or not (after < before if setting.looser is Looser.LOWER else after > before):
        return
    if keys not in new:
        description = "is removed"
    elif keys not in old:
        description = "is added" if new[keys] == ["true"] else f"is set to {_shown(new[keys])}"
    else:
        description = f"goes from {_shown(old[keys])} to {_shown(new[keys])}"
    item = f"{keys[-1].replace('_', '-')} {before} {after}"
    yield _Loosening(setting, keys, item, description, is_addition=keys not in old)


def _level(setting: Setting, keys: KeyPath, values: Values) -> float | None:
    """Return a value as a number, or None if it is computed. A severity may have options after it."""
    if keys in values:
        words = [word for word in values[keys] if "$" not in word]
        return max(map(_number, [word for word in words if word in LEVELS][:1] or words), default=None)
    is_strict = any(path[-1:] == ("strict",) and "false" not in _shown(words) for path, words in values.items())
    return _number("true" if setting.default == FOLLOWS_STRICT and is_strict else setting.default)


def _number(word: str) -> float:
    try:
        return float(word.removesuffix("%"))
    except ValueError:
        return LEVELS.get(word.lower(), LEVELS["true"])  # after a switch, as in `--strict src`, it is no value


def _shown(words: list[str]) -> str:
    return " or ".join(words).lower()
