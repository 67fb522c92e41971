from guards.cli.main import COMMANDS, GROUPS


def test_every_command_is_in_exactly_one_group():
    assert sorted(name for names in GROUPS.values() for name in names) == sorted(COMMANDS)


def test_help_shows_the_groups(make_repo):
    shown = make_repo().guards("--help").stdout
    assert "Query the map:\n  explain " in shown
    assert "Commands:" not in shown
