"""Makes report.png: the top of the report of a default study of the wdbc sample. It needs Chromium."""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import swarmsift
from swarmsift.report.study import write_report
from swarmsift.storage.study_folder import StudyFolder

WIDTH, SHARPNESS, COLOURS = 920, 1.25, 256

with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
    folder = StudyFolder(scratch)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-lcd-text"])
    write_report(folder, swarmsift.run("wdbc", out=scratch, engine="inline", tracking_uri="none"))
    page = browser.new_page(viewport={"width": WIDTH, "height": 800}, device_scale_factor=SHARPNESS)
    page.goto(folder.report_file.as_uri())
    height = page.locator("#front").evaluate("figure => figure.getBoundingClientRect().bottom") + 12
    shot = page.screenshot(full_page=True, clip={"x": 0, "y": 0, "width": WIDTH, "height": height})
picture = Image.open(io.BytesIO(shot)).convert("RGB").quantize(COLOURS, Image.Quantize.MAXCOVERAGE)
picture.save(Path(__file__).with_name("report.png"), optimize=True)
