"""The journal on a local disk, on a network file system, and in a folder that cannot be written to."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import swarmsift
from swarmsift.study import journal_file
from swarmsift.study.journal import MAIN, Journal
from tests.support import ROOT
from tests.support.studies import StopAfter, answer, stopped_study, study

# So large that SQLite has changed the file before the commit.
KILLED_IN_A_COMMIT = """
import os, sqlite3, sys

connection = sqlite3.connect(sys.argv[1])
with connection:
    connection.execute("INSERT INTO facts VALUES ('committed', '1')")
connection.execute("PRAGMA cache_size = 1")
connection.execute("DELETE FROM outcomes")
connection.execute("UPDATE facts SET value = zeroblob(100000)")
os.kill(os.getpid(), 9)
"""
READ = """
import os, pathlib
from swarmsift.study.journal import Journal

for path in sorted(pathlib.Path.cwd().glob("*/journal.sqlite")):
    assert not os.access(path.parent, os.W_OK)
    with Journal.open(path) as journal:
        print(path.parent.name, journal.fact("committed"), len(list(journal.entries("main"))) > 10)
"""


def mount(monkeypatch, kinds):
    mounts = [SimpleNamespace(mountpoint=str(place), fstype=kind) for place, kind in kinds]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)


@pytest.fixture
def network(monkeypatch):
    mount(monkeypatch, [("/", "ext4"), (Path.cwd(), "nfs4")])


def stored_journal(folder, mode):
    """Of an interrupted study that the first release wrote."""
    shutil.copytree(ROOT / "tests" / "stored" / "format-1" / "interrupted", folder)
    path = Path(folder, "journal.sqlite").absolute()
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(f"PRAGMA journal_mode = {mode}")
    return path


def kill_in_a_commit(path):
    assert subprocess.run([sys.executable, "-c", KILLED_IN_A_COMMIT, path]).returncode == -9


def journal_files(folder="study"):
    return {file.name: file.read_bytes() for file in Path(folder).glob("journal*")}


@pytest.mark.parametrize(
    ("place", "is_local"),
    [("/data/a", True), ("/homework/a", True), ("/home/a", False), ("/home/disk/a", True), ("/odd/a", False)],
)
def test_the_nearest_and_latest_mount_says_whether_a_disk_is_local(monkeypatch, place, is_local):
    mounts = [("/", "ext4"), ("/home", "xfs"), ("/home", "nfs"), ("/home/disk", "xfs"), ("/odd", "unheard of")]
    mount(monkeypatch, mounts)
    Path("link").symlink_to(place)
    assert journal_file.is_on_local_disk(Path(place)) == journal_file.is_on_local_disk(Path("link")) == is_local


def test_a_study_on_a_network_file_system_shares_no_memory_and_gives_the_same_answer(table, network, monkeypatch):
    class Looking(StopAfter):
        def progress(self, settled, total, best_score):
            seen.update(journal_files())

    seen = set()
    stopped_study(table, model="naive-bayes")
    swarmsift.resume("study", observer=Looking())
    assert seen == {"journal.sqlite"}

    mount(monkeypatch, [("/", "ext4")])
    study(table, "local", model="naive-bayes")
    assert answer("study") == answer("local")


@pytest.mark.parametrize("mode", ["WAL", "DELETE"])
def test_after_a_kill_in_a_commit_a_reader_changes_nothing_and_the_driver_recovers(network, mode):
    path = stored_journal("study", mode)
    kill_in_a_commit(path)
    left = journal_files()
    assert len(left) > 1
    with Journal.open(path) as reader:
        entries = list(reader.entries(MAIN))
        assert (reader.fact("committed"), len(entries) > 10) == (1, True)
    assert journal_files() == left

    with Journal.open(path, write=True) as journal:
        journal.set_facts({"resumed": 1})
        assert (journal.fact("committed"), list(journal.entries(MAIN))) == (1, entries)
        assert journal_files().keys() <= {"journal.sqlite", "journal.sqlite-shm"}


def test_a_reader_outlives_a_driver_that_is_killed_in_a_commit(network):
    path = stored_journal("study", "DELETE")
    with Journal.open(path) as reader:
        entries = list(reader.entries(MAIN))
        kill_in_a_commit(path)
        assert (reader.fact("committed"), list(reader.entries(MAIN))) == (1, entries)


def test_a_reader_that_dawdles_does_not_hold_up_the_driver(network, monkeypatch):
    monkeypatch.setattr(journal_file, "LOCK_PATIENCE_SECONDS", 0)
    path = stored_journal("study", "WAL")
    with Journal.open(path, write=True) as journal, Journal.open(path) as reader:
        expected = list(journal.entries(MAIN))
        monkeypatch.setattr("swarmsift.study.journal.PAGE_ROWS", 7)
        for entry in reader.entries(MAIN):
            journal.set_facts({"position": entry.position})
            assert (entry, reader.fact("position")) == (expected.pop(0), entry.position)
    assert expected == []


def test_a_journal_in_a_read_only_folder_is_read_whole():
    for mode in ("DELETE", "WAL"):
        stored_journal(f"{mode}-closed", mode)
        kill_in_a_commit(stored_journal(f"{mode}-killed", mode))
    for path in Path().rglob("*"):
        path.chmod(0o555)
    bound_by_modes = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    assert subprocess.check_output([*bound_by_modes, sys.executable, "-c", READ], text=True).splitlines() == [
        "DELETE-closed None True",
        "DELETE-killed 1 True",
        "WAL-closed None True",
        "WAL-killed 1 True",
    ]


def test_a_journal_is_whole_without_its_log_though_a_reader_outlives_the_driver():
    path = Path("journal.sqlite").absolute()
    Journal.create(path, {"step": 0}, [])
    with Journal.open(path) as reader:
        assert reader.fact("step") == 0
        with Journal.open(path, write=True) as journal:
            journal.set_facts({"step": 1})
    copy = path.with_name("copy.sqlite")
    copy.write_bytes(path.read_bytes())
    with Journal.open(copy) as journal:
        assert journal.fact("step") == 1
