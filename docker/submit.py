"""The script for `ray submit`. It takes swarmsift's own arguments, and runs them on the cluster's head.

ray submit docker/cluster-own.yaml docker/submit.py -- run "my table.csv" --target "blood pressure"
"""

import sys
from itertools import groupby
from pathlib import Path

from swarmsift.cli.app import main

CLUSTER_COMMANDS = ("run", "resume", "compare")


def rejoin(words: list[str]) -> list[str]:
    """`ray submit` drops quotes, so a value arrives in pieces. Those between two options are one value."""
    arguments: list[str] = []
    for are_options, group in groupby(words, lambda word: word.startswith("--")):
        pieces = list(group)
        arguments += pieces if are_options else [" ".join(pieces)]
    return arguments


def restore(words: list[str]) -> list[str]:
    command, rest = words[:1], words[1:]
    if command in (["predict"], ["evaluate"]):  # Their two paths part where the first is a study.
        end = next((n for n in range(len(rest), 0, -1) if Path(" ".join(rest[:n]), "study.toml").exists()), 1)
        return [*command, *rejoin(rest[:end]), *rejoin(rest[end:])]
    on_cluster = command and command[0] in CLUSTER_COMMANDS
    return [*command, *(["--address=auto"] if on_cluster else []), *rejoin(rest)]


if __name__ == "__main__":
    sys.argv[1:] = restore(sys.argv[1:])
    main()
