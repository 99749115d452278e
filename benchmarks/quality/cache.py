"""The file of results: a line of JSON for each table, seed and method. A later line replaces an earlier one."""

import json


def read(file):
    """The figures of each split, by table, seed and method."""
    if not file.exists():
        return {}
    records = [json.loads(line) for line in file.read_text().splitlines()]
    return {(record["table"], record["seed"], record["method"]): record["splits"] for record in records}


def append(file, table, seed, method, splits):
    file.parent.mkdir(parents=True, exist_ok=True)
    line = json.dumps({"table": table, "seed": seed, "method": method, "splits": splits})
    # One write, so that several runs can share the file.
    with file.open("ab", buffering=0) as stream:
        stream.write(f"{line}\n".encode())
