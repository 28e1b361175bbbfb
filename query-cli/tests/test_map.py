"""`map`: the page in Chromium, held against `reclaim` and `usage`."""

import os
import shutil
import stat

import pytest
from harness import KIB, query, refusal, run
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

PROGRAM = "backref-query"


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in (
        "--headless",
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--window-size=1400,900",
    ):
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    yield driver
    driver.quit()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a source's map. The test fails if the page logs an error or a blocked request."""

    def open_map(source):
        assert run(PROGRAM, "map", source, "--output", tmp_path / "map.html").stdout == ""
        browser.get((tmp_path / "map.html").as_uri())
        return browser

    yield open_map
    assert browser.get_log("browser") == []


def control(page, value):
    return page.find_element(By.CSS_SELECTOR, f"input[value='{value}']")


def freed_on(page):
    shown = page.find_element(By.ID, "freed")
    return {part: int(shown.get_attribute(f"data-{part}")) for part in ("data", "metadata")}


def freed_by(source, *subvolumes):
    [row] = query("reclaim", source, *subvolumes)
    return {part: row[part] for part in ("data", "metadata")}


def share_painted(page, red, green, blue):
    """The share of the first device's squares that has this colour."""
    return page.execute_script(
        """const canvas = document.querySelector("canvas");
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        let [painted, all] = [0, 0];
        for (let at = 0; at < data.length; at += 4) {
          all += data[at + 3] > 0;
          painted += [0, 1, 2].every((part) => data[at + part] === arguments[part]);
        }
        return painted / all;""",
        red,
        green,
        blue,
    )


def test_ticking_shows_what_reclaim_says_and_where_it_lies(sample_image, show):
    page = show(sample_image)
    ids = {row["subvolume_path"]: row["subvolume"] for row in query("usage", sample_image)}
    doomed = [ids["snapshots/monday"], ids["snapshots/tuesday"]]
    control(page, "ticked").click()
    assert share_painted(page, 0xD5, 0x5E, 0) == 0
    for subvolume in doomed:
        control(page, subvolume).click()
    assert freed_on(page) == freed_by(sample_image, *doomed)
    assert page.find_element(By.ID, "freed").text.startswith("Deleting 2 subvolumes would free 12")
    assert share_painted(page, 0xD5, 0x5E, 0) == pytest.approx(12 / 256, rel=0.1)


def test_the_legend_follows_the_colouring(sample_image, show):
    page = show(sample_image)
    assert "home: snapshots only (12." in page.find_element(By.ID, "legend").text
    control(page, "sharing").click()
    assert "2 or 3 (15.0 MiB)" in page.find_element(By.ID, "legend").text


def test_names_stay_text(volume, show):
    names = ["<img src=x onerror=alert(1)>", "<!--<script>", "a<", "a</script>", "DATA_GOES_HERE"]
    for name in [*names, os.fsdecode(b"\xff\n")]:
        volume.create_subvolume(name)
    volume.commit()
    page = show(volume.top)
    shown = [cell.text for cell in page.find_elements(By.TAG_NAME, "bdi")]
    assert shown == ["(top level)", *names, "\\xff\\n"]
    assert page.find_elements(By.TAG_NAME, "img") == []


def test_a_thousand_snapshots(volume, show, rng):
    volume.unmount()
    volume.mount("nobarrier")  # Each snapshot is a commit.
    live = volume.create_subvolume("live")
    for number in range(1000):
        volume.write(live / f"file{rng.randrange(100)}", bytes(4 * KIB))
        volume.snapshot(live, f"s{number:03}")
    page = show(volume.top)
    ids = [row["subvolume"] for row in query("usage", volume.top) if row["read_only"]]
    page.find_element(By.ID, "filter").send_keys("s3")
    page.find_element(By.ID, "tick-shown").click()
    assert freed_on(page) == freed_by(volume.top, *ids[300:400])
    page.find_element(By.ID, "untick").click()
    control(page, ids[302]).click()
    ActionChains(page).key_down(Keys.SHIFT).click(control(page, ids[309])).key_up(
        Keys.SHIFT
    ).perform()
    assert freed_on(page) == freed_by(volume.top, *ids[302:310])


def test_the_file_is_private_and_replaces_only_a_page(sample_image, tmp_path):
    page, other = tmp_path / "map.html", tmp_path / "disk.img"
    for _ in range(2):
        run(PROGRAM, "map", sample_image, "--output", page)
    assert stat.S_IMODE(page.stat().st_mode) == 0o600
    assert page.read_text() == run(PROGRAM, "map", sample_image, "--output", "-").stdout
    other.write_text("precious")
    assert "not an HTML file" in refusal(PROGRAM, "map", sample_image, "--output", other)
    assert other.read_text() == "precious"
    assert "cannot write" in refusal(PROGRAM, "map", sample_image, "--output", tmp_path / "a/b")
    assert "--output" in refusal(PROGRAM, "map", sample_image)


def test_no_link_leads_the_page_to_another_file(sample_image, tmp_path):
    image = tmp_path / "disk.img"
    image.write_text("precious")
    for target in (image, tmp_path / "absent"):
        link = tmp_path / f"{target.stem}.html"
        link.symlink_to(target)
        assert "is a symbolic link" in refusal(PROGRAM, "map", sample_image, "--output", link)
    assert image.read_text() == "precious" and not (tmp_path / "absent").exists()
    for own in ("/dev/stdout", "/dev/fd/1"):
        assert "</html>" in run(PROGRAM, "map", sample_image, "--output", own).stdout
