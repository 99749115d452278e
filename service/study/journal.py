"""The journal: one SQLite file that holds every proposal and outcome, committed before it is acted on."""

import io
import json
import math
import sqlite3
import time
import weakref
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from swarmsift.errors import StudyError
from swarmsift.spaces import Candidate, Rule
from swarmsift.study.journal_file import connect_to_read, connect_to_write, needs_recovery, recovered_copy
from swarmsift.trainables.folds import Scope
from swarmsift.trainables.tasks import EVALUATOR_VERSION, Assessment, Figure, Outcome, OutOfFold, Purpose, Task

MAIN = "main"
# Facts: every budget that the study has had; and, for each search, where a deadline ended it.
BUDGETS, CUTS = "budgets", "cuts"
# Also from a deadline: for each search, the positions that it passed over; and whether only the main one was finished.
GIVEN_UP, MAIN_ONLY = "given up", "main only"
STILL_RUNNING = "it was still running at the time limit"
PAGE_ROWS = 2000
_decode = json.JSONDecoder().raw_decode  # Twice as fast as `loads` on a few characters.

SCHEMA = """
CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE folds (scope INTEGER PRIMARY KEY, splits BLOB NOT NULL);
CREATE TABLE proposals (
    search TEXT, position INTEGER, mask BLOB NOT NULL, params TEXT NOT NULL, rule TEXT NOT NULL,
    PRIMARY KEY (search, position)
) WITHOUT ROWID;
CREATE TABLE outcomes (
    id INTEGER PRIMARY KEY, evaluator INTEGER NOT NULL, search TEXT NOT NULL, purpose TEXT NOT NULL,
    mask BLOB NOT NULL, params TEXT NOT NULL, rule TEXT NOT NULL,
    score REAL, detail TEXT, error TEXT, seconds REAL NOT NULL, picked BLOB NOT NULL,
    finished REAL NOT NULL, trial TEXT NOT NULL, node TEXT NOT NULL,
    UNIQUE (evaluator, search, purpose, params, mask, rule)
);
"""


def outer_search(fold: int) -> str:
    """The name under which an outer fold's search is journalled."""
    return f"outer {fold}"


class Origin(NamedTuple):
    """Where an outcome was computed."""

    trial: str = ""
    node: str = ""


class Entry(NamedTuple):
    """A proposal that has been scored. A rule comes resolved."""

    position: int
    candidate: Candidate
    outcome: Outcome
    finished: float
    origin: Origin


class Journal:
    """Holds facts about a study, its folds, and each search's proposals and outcomes."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    @classmethod
    @contextmanager
    def open(cls, path: Path, *, write: bool = False) -> Iterator["Journal"]:
        """Errors from SQLite, now or later, come out as a `StudyError`."""
        try:
            if write:
                # As a reader, since closing a writable connection would fold the log into a damaged file.
                with closing(_Reader(path)) as reader:
                    reader.check_sound()
                with closing(connect_to_write(path)) as connection:
                    yield cls(connection)
                    # Closing folds the log in only if no reader is left, and MLflow's writer may still be reading.
                    connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
            else:
                with closing(_Reader(path)) as reader:
                    yield reader
        except sqlite3.OperationalError as error:
            raise StudyError(
                f"Cannot use the journal {path}: {error}. What was finished is safe: mend that, then resume."
            ) from error
        except sqlite3.DatabaseError as error:
            raise StudyError(
                f"The journal {path} is damaged ({error}), and was left as it is. "
                "Restore it from a copy, or run the study.toml beside it as a new study."
            ) from error

    @classmethod
    def create(cls, path: Path, facts: dict[str, Any], scopes: list[Scope]) -> None:
        for leftover in path.parent.glob(f"{path.name}*"):
            leftover.unlink()
        with closing(connect_to_write(path, "rwc")) as connection:
            cls(connection)._fill(facts, scopes)

    @classmethod
    def in_memory(cls, facts: dict[str, Any] | None = None) -> "Journal":
        journal = cls._in_empty_database()
        journal._fill(facts or {}, [])
        return journal

    @classmethod
    def from_bytes(cls, data: bytes) -> "Journal":
        """A copy, in memory, of the journal that gave `to_bytes`."""
        journal = cls._in_empty_database()
        journal._db.executescript(data.decode())
        return journal

    @classmethod
    def _in_empty_database(cls) -> "Journal":
        connection = sqlite3.connect(":memory:", check_same_thread=False)  # Any thread may collect it.
        journal = cls(connection)
        weakref.finalize(journal, connection.close)
        return journal

    def _fill(self, facts: dict[str, Any], scopes: list[Scope]) -> None:
        self._db.executescript(f"BEGIN; {SCHEMA}")
        for number, scope in enumerate(scopes):
            splits = io.BytesIO()
            np.savez_compressed(splits, outer=scope.outer, inner=scope.inner)
            self._db.execute("INSERT INTO folds VALUES (?, ?)", [number, splits.getvalue()])
        self.set_facts(facts)

    def to_bytes(self) -> bytes:
        """As SQL, since `serialize` needs SQLite 3.36."""
        return "\n".join(self._db.iterdump()).encode()

    def fact(self, key: str, default: Any = None) -> Any:
        rows = self._select("SELECT value FROM facts WHERE key = ?", key)
        return json.loads(rows[0][0]) if rows else default

    def set_facts(self, facts: dict[str, Any]) -> None:
        rows = [(key, json.dumps(value)) for key, value in facts.items()]
        self._commit("INSERT OR REPLACE INTO facts VALUES (?, ?)", rows)

    def scopes(self) -> list[Scope]:
        rows = self._select("SELECT splits FROM folds ORDER BY scope")
        return [Scope(**np.load(io.BytesIO(splits))) for (splits,) in rows]

    def propose(self, search: str, start: int, candidates: list[Candidate]) -> None:
        rows = [(search, position, *_columns(candidate)) for position, candidate in enumerate(candidates, start)]
        self._commit("INSERT INTO proposals VALUES (?, ?, ?, ?, ?)", rows)

    def history(self, search: str) -> tuple[list[Candidate], dict[tuple[Purpose, Candidate], Outcome]]:
        """The proposals in order, and this evaluator version's outcomes: no ranking may mix two versions."""
        candidate, purposes = cache(_candidate), {purpose.value: purpose for purpose in Purpose}
        rows = self._select("SELECT mask, params, rule FROM proposals WHERE search = ? ORDER BY position", search)
        proposals = list(starmap(candidate, rows))
        rows = self._select(
            "SELECT purpose, mask, params, rule, score, CASE purpose WHEN 'score' THEN NULL ELSE detail END, "
            "error, seconds, picked FROM outcomes NOT INDEXED WHERE evaluator = ? AND search = ?",
            EVALUATOR_VERSION,
            search,
        )
        return proposals, {(purposes[row[0]], candidate(*row[1:4])): _outcome(*row[4:]) for row in rows}

    def count_scored(self, search: str) -> int:
        statement = "SELECT count(*) FROM outcomes WHERE evaluator = ? AND search = ? AND purpose = 'score'"
        return self._select(statement, EVALUATOR_VERSION, search)[0][0]

    def time_span(self, after: float, before: float) -> tuple[float, float] | None:
        """When the work on the outcomes that came between these times began and ended, if there are any."""
        statement = "SELECT min(finished - seconds), max(finished) FROM outcomes WHERE finished >= ? AND finished < ?"
        began, ended = self._select(statement, after, before)[0]
        return None if ended is None else (began, ended)

    def record(self, results: Iterable[tuple[str, Task, Outcome]], origin: Origin) -> None:
        shared = (time.time(), *origin)
        rows = [
            (EVALUATOR_VERSION, search, task.purpose, *_columns(task.candidate), *_outcome_columns(outcome))
            for search, task, outcome in results
        ]
        self._commit(f"INSERT INTO outcomes VALUES (NULL{', ?' * 14})", [row + shared for row in rows])

    def forget_error_messages(self) -> None:
        """Of each "Type: message", only the type stays."""
        self._commit("UPDATE outcomes SET error = substr(error, 1, instr(error, ':') - 1) WHERE error LIKE '%:%'", [()])

    def entries(self, search: str, start: int = 0) -> Iterator[Entry]:
        """Scored proposals in order from `start`, up to the first that is open. One given up counts as failed."""
        statement = (
            "SELECT position, p.mask, p.params, p.rule, score, detail, error, seconds, picked, finished, trial, node "
            "FROM proposals p LEFT JOIN outcomes o ON evaluator = ? AND o.search = p.search "
            "AND purpose = 'score' AND o.params = p.params AND o.mask = p.mask AND o.rule = p.rule "
            "WHERE p.search = ? AND position >= ? ORDER BY position LIMIT ?"
        )
        given_up = self.fact(GIVEN_UP, {}).get(search, [])
        while rows := self._select(statement, EVALUATOR_VERSION, search, start, PAGE_ROWS):
            for position, mask, params, rule, score, detail, error, seconds, picked, finished, trial, node in rows:
                if position in given_up:
                    yield Entry(position, _candidate(mask, params, rule), Outcome(error=STILL_RUNNING), 0.0, Origin())
                    continue
                if finished is None:
                    return
                candidate = _candidate(mask, params, rule).resolved(picked)
                outcome = _outcome(score, detail, error, seconds, picked)
                yield Entry(position, candidate, outcome, finished, Origin(trial, node))
            start = position + 1

    def _select(self, statement: str, *values: Any) -> list[Any]:
        """All rows at once: without a write-ahead log, an open cursor holds up the driver's next commit."""
        return self._db.execute(statement, values).fetchall()

    def _commit(self, statement: str, rows: list[Any]) -> None:
        with self._db:
            self._db.executemany(statement, rows)


class _Reader(Journal):
    """Changes nothing in the folder, which may be read-only or in use on another machine."""

    def __init__(self, path: Path) -> None:
        super().__init__(connect_to_read(path))
        self._path = path

    def close(self) -> None:
        self._db.close()

    def check_sound(self) -> None:
        (verdict,) = self._select("PRAGMA quick_check(1)")[0]
        if verdict != "ok":
            raise sqlite3.DatabaseError(" ".join(verdict.split()))
        if not self._select("SELECT 1 FROM sqlite_master WHERE name = 'outcomes'"):
            raise sqlite3.DatabaseError("its tables are missing")

    def _select(self, statement: str, *values: Any) -> list[Any]:
        try:
            return super()._select(statement, *values)
        except sqlite3.OperationalError as error:
            if not needs_recovery(error):
                raise
        self.close()
        self._db = recovered_copy(self._path)
        return super()._select(statement, *values)


def _columns(candidate: Candidate) -> tuple[bytes, str, str]:
    plain = candidate.rule is None and not candidate.partition
    return candidate.bits, json.dumps(candidate.params), "" if plain else json.dumps(candidate[2:])


def _candidate(mask: bytes, params: str, recipe: str) -> Candidate:
    rule, partition = _decode(recipe)[0] if recipe else (None, 0)
    return Candidate(mask, tuple(_decode(params)[0].items()), rule and Rule(*rule), partition)


def _outcome_columns(outcome: Outcome) -> tuple[float, str, str | None, float, bytes]:
    detail: Any = outcome.fold_scores
    if record := outcome.assessment or outcome.out_of_fold:
        detail = record._asdict()
    if outcome.figures:
        detail = {"fold_scores": outcome.fold_scores, "figures": outcome.figures}
    return outcome.score, json.dumps(detail, default=np.ndarray.tolist), outcome.error, outcome.seconds, outcome.bits


def _outcome(score: float | None, text: str | None, error: str | None, seconds: float, picked: bytes) -> Outcome:
    outcome = Outcome(math.nan if score is None else score, error, seconds, picked)
    detail = json.loads(text) if text else None
    if not isinstance(detail, dict):
        return outcome._replace(fold_scores=detail)
    if "figures" in detail:
        figures = {name: Figure(*figure) for name, figure in detail["figures"].items()}
        return outcome._replace(fold_scores=detail["fold_scores"], figures=figures)
    if "rows" in detail:
        return outcome._replace(out_of_fold=OutOfFold(np.array(detail["rows"]), np.array(detail["scores"])))
    answers = np.array(detail["answers"])
    # A quantity's predictions are its answers, and need not be stored twice.
    predicted = np.array(detail.get("predicted", answers[:, 0]))
    return outcome._replace(assessment=Assessment(detail["metrics"], answers, predicted))
