"""The review page in a real browser. Needs Chromium on the path, and the command in $COEFACE."""

import csv
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).resolve().parents[2]
HOSTILE = '=1+1"><img src=x onerror=alert(1)></script>'
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def coeface(*arguments):
    command = [Path(os.environ["COEFACE"]).resolve(), *arguments]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def page(browser):
    """A laptop's window. Any error, alert or request for another file fails the test."""
    page, faults = browser.new_page(viewport={"width": 1366, "height": 768}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda it: it.is_navigation_request() or faults.append(it.url))
    yield page
    page.close()
    assert faults == []


@pytest.fixture(scope="module")
def screened(tmp_path_factory):
    folder = tmp_path_factory.mktemp("office")
    with (ROOT / "corpora/office/applications.csv").open() as file:
        rows = list(csv.reader(file))
    for row in rows[1:]:
        row[1] = ROOT / "corpora/office" / row[1]
    rows[5][0] = rows[5][2] = HOSTILE
    with (folder / "applications.csv").open("w") as file:
        csv.writer(file).writerows(rows)
    sources = ["corpora/office/register.csv", folder / "applications.csv"]
    columns = ["--path-column", "photo", "--label-column", "person"]
    coeface("screen", *sources, *columns, "--review", folder / "page.html")
    return (folder / "page.html").as_uri()


def test_suspicious_cases_come_first_with_every_face_large_enough(page, screened):
    page.goto(screened)
    kinds = page.locator(".case").evaluate_all("all => all.map(it => it.dataset.findings)")
    assert "photo reused" in kinds[0]
    assert kinds[4:] == ["mismatch", "new", "confirmed", "confirmed"]
    first = page.locator(".case").first
    for text in ("P042", "P006", "issued", "2015-07", "distance", "threshold", "s6/1.jp2"):
        expect(first).to_contain_text(text)
    for image in first.locator("img").all():
        assert image.evaluate("it => it.naturalWidth") == 92
        assert image.bounding_box()["height"] > 300


def test_filters_keys_and_zoom(page, screened):
    page.goto(screened)
    shown = page.locator(".case:visible")
    page.select_option("#finding", "confirmed")
    expect(shown).to_have_count(2)
    page.keyboard.press("Escape")
    page.keyboard.type("j2")
    expect(shown.nth(1).locator("[aria-pressed=true]")).to_contain_text("referred")
    page.select_option("#finding", "")
    page.select_option("#verdict", "none")
    expect(shown).to_have_count(7)
    page.fill("#search", "p003")
    expect(shown).to_have_count(1)
    page.keyboard.press("Escape")
    page.keyboard.press("z")
    enlarged = page.locator("#zoom img")
    expect(enlarged).to_have_count(2)
    height = enlarged.first.bounding_box()["height"]
    enlarged.first.click()
    assert height > 550 and enlarged.last.bounding_box()["height"] > 2 * height


def test_verdicts_survive_a_reload_unreadably_and_download_as_text(page, screened):
    page.goto(screened)
    case = page.locator(".case", has_text=HOSTILE)
    case.get_by_role("button", name="referred").click()
    page.keyboard.press("n")
    page.keyboard.type(f"{HOSTILE}\nP005 again")
    page.evaluate("saving")
    stored = page.evaluate("Object.entries(localStorage).map(([k, v]) => k + atob(v)).join()")
    assert stored and not any(text in stored for text in ("P005", "onerror", "referred", "jp2"))

    page.reload()
    expect(case.locator("textarea")).to_have_value(f"{HOSTILE}\nP005 again")
    expect(page.locator("#status")).to_contain_text("1 with a verdict")
    with page.expect_download() as download:
        page.click("#download")
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    (row,) = [row for row in rows if row["verdict"]]
    assert len(rows) == 8
    assert (row["label"], row["note"]) == (f"'{HOSTILE}", f"'{HOSTILE}\nP005 again")
    assert (row["candidate_labels"], row["verdict"]) == ("P005", "referred")

    page.emulate_media(media="print")
    printed = case.locator(".judgement").evaluate("it => getComputedStyle(it, '::after').content")
    assert "P005 again" in printed


def test_the_pages_of_match_and_dedupe_say_what_they_leave_out(page, tmp_path):
    coeface("match", "corpora/orl/s1", "corpora/orl", "--review", tmp_path / "match.html")
    page.goto((tmp_path / "match.html").as_uri())
    expect(page.locator("body > p").first).to_contain_text("100 are left out")
    coeface("dedupe", "corpora", "--same", "photo", "--review", tmp_path / "dedupe.html")
    page.goto((tmp_path / "dedupe.html").as_uri())
    expect(page.locator("body > p").first).to_contain_text("only 2000 of")
    page.keyboard.type("jj1")
    expect(page.locator("#status")).to_have_text("2000 of 2000 shown, 1 with a verdict")
    expect(page.locator(".current .label")).to_have_count(2)
