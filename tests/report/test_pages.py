"""The pages in a real browser, and the spreadsheet."""

import csv
import io
import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from phonedist.report.document import Section, Table
from phonedist.report.feedback import Feedback
from phonedist.report.html import as_html
from phonedist.report.markdown import as_markdown
from phonedist.report.speakers import Assessment, Roster, as_csv

NAMES = ["<b>x", "=1+1", "</script><script>document.title='taken'</script>"]
SECTIONS = [Section("Data", tables=[Table("Lost", ["speaker", "count"], [[name, 1] for name in NAMES])])]


def test_names_stay_text_in_the_spreadsheet_and_in_markdown():
    rows = list(csv.reader(io.StringIO(as_csv([Assessment(name, -1.5) for name in NAMES]))))
    assert [row[:2] for row in rows[:3]] == [["speaker", "score"], ["<b>x", "-1.50"], ["'=1+1", "-1.50"]]
    assert "\\<b\\>x" in as_markdown(SECTIONS)


def test_merged_vowels_lie_together_on_the_map():
    usual = np.log([4.0, 9, 12, 4, 9, 4])
    diagnosis = {"practise": [], "merged": [], "gaps": np.zeros(6), "distances": np.log([6, 6, 12, 0.01, 7, 7])}
    aa, ih, iy, _ = np.array(Feedback(["AA", "IH", "IY", "UW"], usual)(diagnosis)["vowels"])
    assert np.linalg.norm(ih - iy) < 0.1 * np.linalg.norm(ih - aa)


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_ten_thousand_speakers_in_a_browser(tmp_path):
    feedback, names = Feedback(["AA", "IH", "IY", "UW"], np.ones(6)), [*NAMES, *(f"s{k}" for k in range(10_000))]
    weak = {"phones": ["IH"], "count": 9, "instances": [{"recording": "<b>x", "word": "it", "start": 61, "end": 62}]}
    told = feedback({"practise": [weak], "merged": [], "gaps": np.arange(-3.0, 3), "distances": np.ones(6)})
    people = [Assessment(name, 6.0, [5, 7], practise=told["practise"]) for name in names]
    roster = Roster(people, feedback.legend(), dict.fromkeys(names, told))
    (tmp_path / "a.html").write_text(as_html("Title", "", {"": roster}, {"lowest": 0, "highest": 10}, SECTIONS))
    with sync_playwright() as playwright:
        page, seen = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(), []
        page.on("pageerror", lambda error: seen.append(error))
        page.on("request", lambda request: seen.append(request.url))
        page.goto((tmp_path / "a.html").as_uri())
        assert (page.title(), page.locator("b").count()) == ("Title", 0)
        assert page.locator("#roster button").all_inner_texts()[:3] == NAMES
        assert page.locator("#roster tbody tr").count() == 40
        page.fill("#search", "s9999")
        sheet = page.inner_text(".sheet")
        assert all(part in sheet for part in ("s9999", "/ɪ/ as in “ship”", "“it” at 1:01.00 in <b>x"))
        assert page.locator(".sheet svg").count() == 3
        assert seen == [(tmp_path / "a.html").as_uri()]
