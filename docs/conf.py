"""Sphinx's settings for `make docs`. The source folder is the checkout, so a link works both there and on the site."""

import re
import shutil
import sys
from pathlib import Path

import swarmsift

sys.path.insert(0, str(Path(__file__).parent))
from reference import command_reference, python_reference

project = "swarmsift"
release = swarmsift.__version__
root_doc = "README"
include_patterns = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", "docs/*.md"]
exclude_patterns = [".*", "build"]

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 4
autodoc_member_order = "bysource"
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented_params"
default_role = "literal"  # Docstrings put code in single backticks.
napoleon_use_ivar = True
strip_signature_backslash = True
highlight_language = "text"
smartquotes = False  # They would turn the -- of an option into a dash.

html_theme = "furo"
html_title = f"swarmsift {release}"
html_show_copyright = False
html_copy_source = False

GENERATED = {"docs/cli": command_reference, "docs/api": python_reference}


def navigation(readme):
    """The sidebar, from the README's table of pages. Sphinx refuses a page that is not in it."""
    trees = []
    for caption, links in re.findall(r"^\| \*\*(.+?)\*\* \|(.+)\|$", readme.partition("\n## Manual\n")[2], re.M):
        entries = [f"{title} <{page}>" for title, page in re.findall(r"\[(.+?)\]\((.+?)\.md\)", links)]
        trees += ["```{toctree}", ":hidden:", f":caption: {caption}", *entries, "```"]
    return "\n".join(trees)


def complete_page(app, name, source):
    if name == root_doc:
        source[0] += "\n" + navigation(source[0])
    elif name in GENERATED:
        source[0] += "\n" + GENERATED[name]()


def add_index(app, error):
    if error is None:
        shutil.copy(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app):
    app.connect("source-read", complete_page)
    app.connect("build-finished", add_index)
