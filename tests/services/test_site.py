"""The site that `make docs` builds."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from bs4 import BeautifulSoup

import swarmsift
from swarmsift.cli.app import app
from tests.support import ROOT


def build(source, site):
    """Without the checkout on the path, where its folders `mlflow` and `docker` would pass for libraries."""
    command = [sys.executable, "-P", "-m", "sphinx", "--fail-on-warning", "--conf-dir", ROOT / "docs", source, site]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    built = build(ROOT, folder)
    assert built.returncode == 0, built.stderr
    return folder


def parsed(page):
    return BeautifulSoup(page.read_text(), "html.parser")


def test_the_reference_has_every_command_option_and_public_name(site):
    page = parsed(site / "docs" / "cli.html")
    for name, command in typer.main.get_command(app).commands.items():
        flags = {option.opts[0] for option in command.params if option.param_type_name == "option"}
        assert flags <= set(re.findall(r"--[\w-]+", page.find(id=name).get_text())), name
    page = parsed(site / "docs" / "api.html")
    assert [name for name in swarmsift.__all__ if not page.find(id=f"swarmsift.{name}")] == []


def test_the_site_loads_nothing_from_elsewhere(site):
    loaded = [
        address
        for file in site.rglob("*.css")
        for address in re.findall(r"(?:url\(|@import )['\"]?([^)]+)", file.read_text())
    ]
    for page in site.rglob("*.html"):
        loaded += [tag.get("src") or tag["href"] for tag in parsed(page).select("[src], link[href]")]
    assert (site / "index.html").exists()
    assert loaded
    assert [address for address in loaded if re.match(r"(https?:)?//", address)] == []


def test_a_broken_link_a_broken_anchor_and_an_unlisted_page_fail_the_build():
    Path("source").mkdir()
    Path("source/README.md").write_text("# Home\n\n[a](absent.md), [b](CHANGELOG.md#absent-anchor), [c](absent.py)\n")
    Path("source/CHANGELOG.md").write_text("# Changelog\n")
    built = build("source", "site")
    assert built.returncode == 1
    for fault in ("absent.md", "absent-anchor", "absent.py", "isn't included in any toctree"):
        assert fault in built.stderr
