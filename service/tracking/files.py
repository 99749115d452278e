"""A run's files. The newest edition's lie at the top, and earlier ones are kept under editions/."""

import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from swarmsift.tracking.answer import EDITION, FIRST_RELEASE
from swarmsift.tracking.study_run import StudyRun

FILES = "swarmsift.files"  # The edition that the files at the top are of, and their names.


def unsent_files(run: StudyRun, files: dict[str, bytes]) -> list[str]:
    edition, sent = _at_the_top(run, files)
    return [name for name in files if edition != run.tags[EDITION] or name not in sent]


def send_files(run: StudyRun, files: dict[str, bytes]) -> Iterator[str]:
    """Yields each name that the store now has."""
    edition, sent = _at_the_top(run, files)
    with TemporaryDirectory() as scratch:
        if edition != run.tags[EDITION]:
            stored = run.client.list_artifacts(run.id) if sent else []
            for kept in stored:
                if kept.path in sent:
                    copy = run.client.download_artifacts(run.id, kept.path, scratch)
                    run.client.log_artifact(run.id, copy, f"editions/{edition}")
            edition, sent = run.tags[EDITION], []
            run.set_tags({FILES: json.dumps([edition, sent])})
        for name in unsent_files(run, files):
            file = Path(scratch, name)
            file.write_bytes(files[name])
            run.client.log_artifact(run.id, str(file))
            sent.append(name)
            run.set_tags({FILES: json.dumps([edition, sent])})
            yield name


def _at_the_top(run: StudyRun, files: dict[str, bytes]) -> tuple[str, list[str]]:
    if FILES in run.tags:
        return json.loads(run.tags[FILES])
    return "1", list(files) if FIRST_RELEASE in run.tags else []
