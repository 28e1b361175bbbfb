"""`map`: the page in Chromium, held against `reclaim` and `usage`."""

import dataclasses
import os
import re
import shutil
import stat

import pytest
from harness import KIB, MIB, query, refusal, run, scratch_volume, shell, subvolume_id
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
        "--disable-back-forward-cache",  # So that Back loads the page again.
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

    def open_map(source, *arguments):
        output = tmp_path / "map.html"
        assert run(PROGRAM, "map", source, *arguments, "--output", output).stdout == ""
        browser.get("about:blank")
        browser.get(output.as_uri())
        return browser

    yield open_map
    assert browser.get_log("browser") == []


def find(page, selector):
    return page.find_element(By.CSS_SELECTOR, selector)


def texts(page, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)"
    return page.execute_script(script, selector)


def control(page, value):
    return find(page, f"#subvolumes input[value='{value}'], [name=colouring][value='{value}']")


def press(page, label, within="body"):
    find(page, within).find_element(By.XPATH, f".//button[starts-with(., '{label}')]").click()


def type_keys(page, *keys):
    ActionChains(page).send_keys(*keys).perform()


def tile(page, path):
    return find(page, f".tile[title^='{path}  ']")


def boxes(page, selector="#subvolumes input:checked"):
    script = "return [...document.querySelectorAll(arguments[0])].map((box) => +box.value)"
    return sorted(page.execute_script(script, selector))


def commands(page):
    return find(page, "#commands").text.splitlines()


def freed_on(page, place="#freed"):
    shown = find(page, place)
    return [int(shown.get_attribute(f"data-{part}")) for part in ("data", "metadata", "raw")]


def freed_by(source, *subvolumes):
    [row] = query("reclaim", source, *subvolumes)
    return [row[part] for part in ("data", "metadata", "raw_total")]


def ids_of(source):
    return {row["subvolume_path"]: row["subvolume"] for row in query("usage", source)}


def proposed(source, *rules):
    """The ids of all that `reclaim` would let go."""
    rows = query("reclaim", source, "--need", "100%", *rules, ok=(1,))
    return sorted(row["subvolume"] for row in rows)


def share_painted(page, red, green, blue):
    """The share of the first device's squares that has this colour."""
    return page.execute_script(
        """const canvas = document.querySelector("canvas");
        const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
        copy.drawImage(canvas, 0, 0);
        const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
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


# The sample's ids. `experiment` is a writable clone of Wednesday's snapshot.
TOP, HOME, MONDAY, TUESDAY, WEDNESDAY, EXPERIMENT = 5, *range(256, 261)


def test_ticking_shows_what_reclaim_says_and_where_it_lies(sample_image, show):
    page = show(sample_image)
    control(page, "ticked").click()
    assert share_painted(page, 0xD5, 0x5E, 0) == 0
    before = control(page, TUESDAY).rect
    control(page, MONDAY).click()
    assert control(page, TUESDAY).rect == before
    control(page, TUESDAY).click()
    assert freed_on(page) == freed_by(sample_image, MONDAY, TUESDAY)
    assert find(page, "#freed").text == "Deleting 2 subvolumes would free 12.0 MiB."
    assert share_painted(page, 0xD5, 0x5E, 0) == pytest.approx(12 / 256, rel=0.1)
    assert "ask again with its mount point" in find(page, "#notes").text
    assert not find(page, "#deletion").is_displayed()
    control(page, "sharing").click()
    assert "2 or 3 (15.0 MiB)" in texts(page, "#legend li")


def test_the_legend_credits_only_real_holders(volume, show):
    live = volume.create_subvolume("live")
    for name, size in (("kept", 3), ("dropped", 60)):
        shell("fallocate", "--length", f"{size}M", live / name)
    volume.snapshot(live, "clone", writable=True)
    shell("fallocate", "--length", "20M", live / "old")
    volume.snapshot(live, "snapshot")
    (live / "dropped").unlink()
    (live / "old").unlink()
    shell("fallocate", "--length", "11M", live / "own")
    legend = texts(show(volume.top), "#legend li")
    sizes = dict(re.findall(r"(.*) \((\d+)\.\d+ MiB\)", "\n".join(legend)))
    assert {
        " + ".join(sorted(name.split(": ")[-1].split(" + "))): size for name, size in sizes.items()
    } == {
        "live": "11",
        "snapshots of live": "20",
        "clone + live": "3",
        "clone + snapshots of live": "60",
    }
    assert all(name.startswith("shared: ") == ("+" in name) for name in sizes)


def test_the_treemap_has_the_shares_and_zooms(sample_image, show):
    page = show(sample_image)
    shares = {row["path"]: row["share"] for row in query("usage", sample_image, "--files")}
    tile(page, "home/").send_keys(Keys.ENTER)
    assert texts(page, "#trail button") == ["Whole volume", "home/"]
    whole = find(page, "#treemap").rect
    for name in ("home/machines", "home/downloads", "home/documents"):
        box = tile(page, f"{name}/").rect
        area = box["width"] * box["height"] / (whole["width"] * whole["height"])
        assert area == pytest.approx(shares[name] / shares["home"], rel=0.02)
    installer = tile(page, "home/downloads/installer.iso")
    assert installer.text == "installer.iso (deleted)  12.0 MiB"
    installer.click()
    press(page, "Tick all 2", "#picked-path")
    assert boxes(page) == [MONDAY, TUESDAY]

    press(page, "home/", "#trail")
    type_keys(page, Keys.RIGHT, Keys.ENTER)
    assert texts(page, "#trail button")[-1] == "downloads/"
    type_keys(page, Keys.BACKSPACE, Keys.BACKSPACE)
    assert texts(page, "#trail button") == ["Whole volume"]


def test_a_path_limits_the_treemap(sample_image, show):
    assert texts(show(sample_image, "home/downloads"), ".tile") == [
        "installer.iso (deleted)  12.0 MiB"
    ]
    assert texts(show(sample_image, "home/machines/disk.img"), ".tile") == [
        "home/machines/disk.img  15.0 MiB"
    ]
    assert "absent" in refusal(PROGRAM, "map", sample_image, "home/absent", "--output", "-")


def test_the_treemap_is_bounded_and_says_what_it_leaves_out(volume, show):
    assert find(show(volume.top), "#smaller").text == "No file here has any data."
    shell("fallocate", "--length", "500M", volume.top / "large")
    for number in range(12_000):
        volume.write(f"many/{number}", b"x" * 10)
    page = show(volume.top)
    assert page.execute_script("return volume.paths.length") == 10_001
    press(page, "Zoom in on them")
    tile(page, "many/").send_keys(Keys.ENTER)
    assert len(texts(page, ".tile")) == 101
    assert find(page, "#smaller").text.startswith("11900 smaller entries, of 116 KiB in all.")
    page.execute_script("while (link = document.querySelector('#smaller button')) link.click()")
    assert find(page, "#smaller").text.startswith("Not in this page: 2002 smaller entries")


def test_the_keyboard_reaches_a_square_and_its_holders(sample_image, show):
    page = show(sample_image)
    find(page, "#allocated-only").send_keys(Keys.SPACE, Keys.TAB)
    assert page.switch_to.active_element == find(page, "canvas")
    assert "Held by" in find(page, "#picked-square").text
    type_keys(page, Keys.HOME)
    for _ in range(20):
        type_keys(page, Keys.DOWN)
        if boxes(page, "#picked-square input") == [MONDAY, TUESDAY]:
            break
    type_keys(page, Keys.TAB, Keys.TAB, Keys.TAB, Keys.ENTER)
    assert boxes(page) == boxes(page, "#picked-square :checked") == [MONDAY, TUESDAY]


def test_what_is_shown_is_counted_after_sorting_and_back(sample_image, show):
    page = show(sample_image)
    for subvolume in (MONDAY, WEDNESDAY):
        control(page, subvolume).click()
    press(page, "Path")
    paths = texts(page, "#subvolumes bdi")
    assert paths == sorted(paths)
    press(page, "Path")
    assert texts(page, "#subvolumes bdi") == paths[::-1]
    press(page, "Exclusive")
    by_size = texts(page, "#subvolumes bdi")
    assert by_size[:2] == ["home", "experiment"]
    page.execute_script("window.wasKept = true")
    page.get("about:blank")
    page.back()
    assert page.execute_script("return window.wasKept") is None
    assert texts(page, "#subvolumes bdi") == by_size
    assert find(page, "[aria-sort=descending]").text == "Exclusive"
    control(page, TUESDAY).click()
    assert boxes(page) == [MONDAY, TUESDAY, WEDNESDAY]
    assert freed_on(page) == freed_by(sample_image, MONDAY, TUESDAY, WEDNESDAY)


def test_another_page_in_the_same_place_starts_afresh(sample_image, show, tmp_path):
    page = show(sample_image)
    control(page, MONDAY).click()
    run(PROGRAM, "map", sample_image, "--no-names", "--output", tmp_path / "map.html")
    page.refresh()
    assert boxes(page) == [] and freed_on(page) == [0, 0, 0]


def test_on_a_phone_the_sizes_are_in_view(sample_image, show, browser, request):
    phone = {"width": 340, "height": 640, "deviceScaleFactor": 2, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    request.addfinalizer(
        lambda: browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    )
    page = show(sample_image)
    before = control(page, TUESDAY).rect
    page.execute_script("arguments[0].scrollIntoView(false)", control(page, MONDAY))
    control(page, MONDAY).click()
    assert control(page, TUESDAY).rect == before
    assert page.execute_script("return document.documentElement.scrollWidth") == 340
    cells = page.find_elements(By.CSS_SELECTOR, "#subvolumes tr:nth-child(2) td")[1:]
    assert [cell.text for cell in cells if cell.is_displayed()] == ["7.77 MiB", "18.1 MiB"]
    assert max(cell.rect["x"] + cell.rect["width"] for cell in cells) < 340
    assert page.execute_script("return freed.getBoundingClientRect().bottom <= innerHeight")
    find(page, "canvas").send_keys(Keys.DOWN)
    assert find(page, ".cursor").rect["y"] < find(page, "#picked-square").rect["y"] - 12


@pytest.mark.root
def test_on_raid1_with_clones_all_is_as_reclaim_says(show, rng):
    with scratch_volume(512 * MIB, 2, mkfs=["-d", "raid1", "-m", "raid1"]) as pool:
        sources = [pool.create_subvolume("live")]
        for number in range(12):
            source = sources[number % len(sources)]
            for _ in range(4):
                pool.write(source / f"d{rng.randrange(2)}/{rng.randrange(3)}", rng.randbytes(MIB))
            pool.reflink(rng.choice(sorted(source.glob("d*/*"))), source / f"copy{number}")
            snapshot = pool.snapshot(source, f"s{number:02}")
            if number in (3, 7):
                sources.append(pool.snapshot(snapshot, f"clone{number}", writable=True))
        page = show(pool.top)
        ids = list(ids_of(pool.top).values())
        for _ in range(4):
            chosen = rng.sample(ids, rng.randrange(1, len(ids)))
            press(page, "Untick all")
            for subvolume in chosen:
                control(page, subvolume).send_keys(Keys.SPACE)
            assert freed_on(page) == freed_by(pool.top, *chosen)

        for path in ("live/d0", "live/d1", "live/copy0"):
            press(page, "Whole volume")
            tile(page, path + "/" * path.startswith("live/d")).send_keys(Keys.ENTER)
            holders = [row["subvolume"] for row in pool.query("reclaim", "--path", path)]
            assert boxes(page, "#picked-path input") == holders

        for rules in (["--keep", "s02", "--keep-last", "2"], ["--allow", "newest"], []):
            page = show(pool.top, *rules)
            press(page, "Tick all that may go")
            assert boxes(page) == proposed(pool.top, *rules)
        data, metadata, _ = freed_on(page)
        rows = pool.query("reclaim", "--need", data + metadata)
        assert commands(page) == [row["command"] for row in rows]
        before = pool.data_bytes()
        shell("sh", "-ec", "\n".join(commands(page)))
        pool.await_cleanup()
        assert before - pool.data_bytes() == data > 0


def test_what_must_stay_or_is_hidden_gets_no_command(aged, show):
    page, ids = show(aged.top), ids_of(aged.top)
    chosen = [ids[name] for name in ("", "clone", "s1", "s2", "s7")]
    for subvolume in chosen:
        control(page, subvolume).click()
    assert freed_on(page) == freed_by(aged.top, *chosen)
    assert find(page, "#freed").text.endswith(" 3 are spared.")
    assert sorted(texts(page, "#notes li")) == [
        "No command for (top level): btrfs cannot delete it.",
        "No command for clone: writable.",
        "No command for s7: the newest.",
    ]
    both = [f"btrfs subvolume delete --subvolid {ids[name]} {aged.top}" for name in ("s1", "s2")]
    assert commands(page) == both
    assert freed_on(page, "#commands-free") == freed_by(aged.top, "s1", "s2")

    find(page, "#filter").send_keys("S2")
    assert commands(page) == both[1:] and freed_on(page) == freed_by(aged.top, "s2")
    assert find(page, "#freed").text.endswith(" 4 ticks are hidden.")
    assert "no command: (top level), s1, s7, clone." in find(page, "#notes").text
    find(page, "#filter").send_keys("<b>")
    assert find(page, "#no-rows").text == 'No subvolume has "S2<b>" in its path.'
    press(page, "Clear the filter")
    assert commands(page) == both and not find(page, "#no-rows").text
    press(page, "Copy")
    assert page.execute_script("return getSelection().toString()").splitlines() == both


def test_what_timeshift_deletes_together_is_ticked_together(volume, show):
    folder = volume.top / "timeshift-btrfs/snapshots/2026-03-01_09-00-01"
    folder.mkdir(parents=True)
    pair = [
        subvolume_id(volume.snapshot(volume.create_subvolume(name), folder / name, writable=True))
        for name in ("@", "@home")
    ]
    page = show(volume.top)
    find(page, "#filter").send_keys("@home")
    control(page, pair[1]).click()
    assert boxes(page) == pair and freed_on(page) == freed_by(volume.top, *pair)
    assert commands(page) == [volume.query("reclaim", "--need", "1")[0]["command"]]


def test_names_stay_text(volume, show):
    names = ["<img src=x onerror=alert(1)>", "<!--<script>", "a<", "a</script>", "DATA_GOES_HERE"]
    for name in [*names, os.fsdecode(b"\xff\n")]:
        volume.write(volume.create_subvolume(name) / "<img src=y>", bytes(MIB))
    page = show(volume.top)
    assert texts(page, "#subvolumes bdi") == ["(top level)", *names, "\\xff\\n"]
    tile(page, f"{names[0]}/").send_keys(Keys.ENTER)
    type_keys(page, Keys.ENTER)
    assert texts(page, "#picked-path bdi") == [f"{names[0]}/<img src=y>", names[0]]
    find(page, "#picked-path input").click()
    assert names[0] in find(page, "#notes").text and names[0] in find(page, "#legend").text
    assert page.find_elements(By.TAG_NAME, "img") == []


@pytest.mark.parametrize("name", ["it's  $(echo no) </script> \\n", "two\nlines"])
def test_a_command_is_right_whatever_the_mount_point(volume, show, tmp_path, name):
    doomed = volume.snapshot(volume.create_subvolume("live"), "old")
    elsewhere = dataclasses.replace(volume, top=tmp_path / name)
    elsewhere.top.mkdir(parents=True)
    volume.unmount()
    elsewhere.mount()
    try:
        page = show(elsewhere.top, "--allow", "newest")
        press(page, "Tick all that may go")
        shell("bash", "-ec", "\n".join(commands(page)))
        assert not (elsewhere.top / doomed.name).exists()
    finally:
        elsewhere.unmount()


def test_no_names_leaves_out_every_name(volume, show, tmp_path):
    shell("btrfs", "filesystem", "label", volume.top, "secret-label")
    live = volume.create_subvolume("secret-live")
    volume.write(live / "secret-folder/secret-file", bytes(MIB))
    volume.write("secret-place/.snapshots/1/info.xml", b"<snapshot/>")
    for name in ("secret-old", "secret-place/.snapshots/1/snapshot"):
        volume.snapshot(live, name)
    (live / "secret-folder/secret-file").unlink()
    for path in ([], [live / "secret-folder"]):
        page = show(volume.top, *path, "--no-names", "--allow", "newest")
        text = (tmp_path / "map.html").read_text()
        assert "secret" not in text and str(volume.top) not in text
    assert texts(page, ".tile") == ["file 1 (deleted)  1.00 MiB"]
    press(page, "Tick all that may go")
    assert freed_on(page) == freed_by(volume.top, *boxes(page)) and freed_on(page)[0] == MIB
    assert "made with --no-names" in find(page, "#notes").text


def test_a_thousand_snapshots(volume, show, rng):
    volume.unmount()
    volume.mount("nobarrier")  # Each snapshot is a commit.
    live = volume.create_subvolume("live")
    volume.write(live / "constant", bytes(8 * MIB))
    for number in range(1000):
        volume.write(live / f"file{rng.randrange(100)}", bytes(4 * KIB))
        volume.snapshot(live, f"s{number:03}")
    page = show(volume.top)
    ids = [row["subvolume"] for row in query("usage", volume.top) if row["read_only"]]
    find(page, "#filter").send_keys("s3")
    press(page, "Tick all that may go")
    assert freed_on(page) == freed_by(volume.top, *ids[300:400])
    press(page, "Untick all")
    cells = page.find_elements(By.CSS_SELECTOR, "#subvolumes td:nth-child(4)")
    cells[2].click()
    ActionChains(page).key_down(Keys.SHIFT).click(cells[9]).key_up(Keys.SHIFT).perform()
    assert freed_on(page) == freed_by(volume.top, *ids[302:310])
    assert page.execute_script("return getSelection().toString()") == ""

    tile(page, "live/constant").click()
    press(page, "List the other 941")
    assert boxes(page, "#picked-path input") == [subvolume_id(live), *ids]
    press(page, "Tick the 999 that may go")
    assert boxes(page) == ids[:-1] and len(commands(page)) == 999


def test_the_file_is_private_and_replaces_only_a_map(sample_image, tmp_path):
    page = tmp_path / "map"
    for _ in range(2):
        run(PROGRAM, "map", sample_image, "--output", page)
    assert stat.S_IMODE(page.stat().st_mode) == 0o600
    assert page.read_text() == run(PROGRAM, "map", sample_image, "--output", "-").stdout
    for other in (tmp_path / "disk.img", tmp_path / "index.html"):
        other.write_text("<!DOCTYPE html>\nprecious")
        assert "not an earlier map" in refusal(PROGRAM, "map", sample_image, "--output", other)
        assert other.read_text() == "<!DOCTYPE html>\nprecious"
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
