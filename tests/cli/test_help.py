import re
import shlex

import pytest
import typer

from swarmsift.cli.app import app
from swarmsift.cli.help import HEADING_OF
from swarmsift.sections import fields_by_key
from swarmsift.settings import Settings

COMMANDS = typer.main.get_command(app).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_every_option_and_examples_that_parse(cli, monkeypatch, name):
    monkeypatch.setenv("COLUMNS", "80")
    command = COMMANDS[name]
    text, _, examples = cli(name, "--help").stdout.partition("Examples:\n")
    assert not re.search(r"<\w+>|[{}]|None", text)
    assert max(map(len, text.splitlines())) <= 80
    options = [option for parameter in command.params for option in parameter.opts if option.startswith("--")]
    assert all(f"\n  {option}" in text for option in options)
    assert examples
    for example in examples.splitlines():
        assert shlex.split(example)[:2] == ["swarmsift", name]
        command.make_context(name, shlex.split(example)[2:])


def test_no_commands_summary_is_cut_short(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert "..." not in cli("--help").stdout.partition("Commands:")[2]


def test_each_option_has_a_heading():
    options = {name for name, field in fields_by_key(Settings).items() if field.description}
    assert options - {"out", "table"} == HEADING_OF.keys()


def test_a_default_is_shown_only_where_it_holds(cli):
    assert "By default tune." in " ".join(cli("run", "--help").stdout.split())
    assert "default" not in cli("resume", "--help").stdout


def test_h_is_short_for_help(cli):
    assert cli("-h").stdout == cli("--help").stdout != ""
    assert cli("run", "-h").stdout == cli("run", "--help").stdout
