"""Reports in headless Chromium: at a phone's width, and in print."""
import base64
import shutil
import subprocess
from pathlib import Path

import pytest

INDICES = "indices blackjack --rules atlantic-city --count ko"
SOLVE = "solve blackjack --rules atlantic-city --strategy mimic"
PAPER_INCHES = [(8.5, 11), (8.27, 11.69), (11.69, 8.27)]
FIND_OVERFLOWS = """return [...document.querySelectorAll("html, section, td, th")]
    .filter(element => element.scrollWidth > element.clientWidth + 1)
    .map(element => element.textContent)"""


@pytest.fixture
def open_report(browser, upcard):
    def open_at_phone_width(command):
        assert upcard(f"{command} --report report.html").status == 0
        metrics = dict(width=390, height=800, deviceScaleFactor=1, mobile=True)
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        browser.get(Path("report.html").resolve().as_uri())
        return browser

    return open_at_phone_width


@pytest.mark.parametrize("command", ["solve bac --rules punto-banco", INDICES, SOLVE])
def test_every_column_fits_phone(open_report, command):
    assert open_report(command).execute_script(FIND_OVERFLOWS) == []


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="poppler is not on PATH")
@pytest.mark.parametrize("command, chart_count", [(INDICES, 1), (SOLVE, 2)])
def test_printed_chart_is_on_one_sheet_in_colour(open_report, command, chart_count):
    page = open_report(command)
    for width, height in PAPER_INCHES:
        options = dict(paperWidth=width, paperHeight=height, printBackground=False)
        pdf = base64.b64decode(page.execute_cdp_cmd("Page.printToPDF", options)["data"])
        text = subprocess.check_output(["pdftotext", "-layout", "-", "-"], input=pdf)
        sheets = text.decode().split("\f")
        chart_sheets = [sheet for sheet in sheets if "Rules: atlantic-city" in sheet]
        assert "".join(chart_sheets).count("Rules: ") == chart_count
        for sheet in chart_sheets:
            assert sheet.count("Rules: ") <= sheet.count("hard 4")
    number = str(sheets.index(chart_sheets[0]) + 1)
    rasterize = ["pdftoppm", "-r", "40", "-f", number, "-l", number, "-"]
    double_color = bytes.fromhex("b9ecc0")
    assert double_color in subprocess.check_output(rasterize, input=pdf)
