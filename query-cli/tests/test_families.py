"""Roles and families on volumes laid out by snapper, btrbk, Timeshift and containers."""

import os
import re
import subprocess
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import pytest
from harness import KIB, MIB, query, refusal, run, scratch_volume, shell


def groups(volume):
    """The paths of each family, by its leader's."""
    rows = volume.query("usage")
    paths = {row["subvolume"]: row["subvolume_path"] for row in rows}
    found = {}
    for row in rows[1:]:
        found.setdefault(paths[row["origin"]], []).append(row["subvolume_path"])
    return found


def offered(volume, *options):
    rows = volume.query("reclaim", "--need", "1T", *options, ok=(1,))
    return [row["subvolume_path"] for row in rows]


def rewrite(volume, name, rng, size=MIB):
    (volume.top / name).unlink(missing_ok=True)
    volume.write(name, rng.randbytes(size))


def send(snapshot, folder, parent=None):
    folder.mkdir(parents=True, exist_ok=True)
    stream = shell("btrfs", "send", "-q", *(["-p", parent] if parent else []), snapshot)
    subprocess.run(["btrfs", "-q", "receive", folder], input=os.fsencode(stream), check=True)


def test_each_subvolume_has_its_role_and_its_identity(volume):
    volume.create_subvolume("home")
    send(volume.snapshot("home", "snapshot"), volume.top / "inbox")
    volume.snapshot("snapshot", "layer", writable=True)
    rows = {row["subvolume_path"]: row for row in volume.query("usage")}
    assert {path: row["role"] for path, row in rows.items()} == {
        "": "live",
        "home": "live",
        "snapshot": "snapshot",
        "inbox/snapshot": "snapshot",
        "layer": "clone",
    }
    assert rows["snapshot"]["uuid"] in shell("btrfs", "subvolume", "show", volume.top / "snapshot")
    assert rows["inbox/snapshot"]["received_uuid"] == rows["snapshot"]["uuid"]
    assert rows["home"]["received_uuid"] is None
    age = datetime.now(UTC) - datetime.fromisoformat(rows["home"]["created"])
    assert 0 <= age.total_seconds() < 3600
    assert groups(volume) == {
        "home": ["home", "snapshot"],
        "inbox/snapshot": ["inbox/snapshot"],
        "layer": ["layer"],
    }


@pytest.mark.parametrize("cloned", [False, True], ids=["apart", "from one image"])
@pytest.mark.parametrize(
    "name", ["{host}/home.2026030{day}", "all/{host}.2026030{day}", "{host}/{day}/snapshot"]
)
def test_thinned_backups_are_a_family_for_each_host(volume, rng, name, cloned):
    hosts = ("laptop", "desktop")
    with scratch_volume() as client:
        client.write(client.create_subvolume("image") / "system", rng.randbytes(MIB))
        base = client.snapshot("image", "base") if cloned else None
        if cloned:
            send(base, volume.top / "seed")
        parents = dict.fromkeys(hosts, base)
        for host in hosts:
            client.snapshot(base, host, writable=True) if cloned else client.create_subvolume(host)
        for day in range(1, 7):
            for host in hosts:
                rewrite(client, f"{host}/mailbox", rng)
                path = Path(name.format(host=host, day=day))
                (client.top / "out" / path.parent).mkdir(parents=True, exist_ok=True)
                taken = client.snapshot(host, "out" / path)
                send(taken, volume.top / path.parent, parents[host])
                parents[host] = taken
    left = {host: [name.format(host=host, day=day) for day in (1, 4, 6)] for host in hosts}
    doomed = [name.format(host=host, day=day) for host in hosts for day in (2, 3, 5)]
    volume.delete_subvolumes(*doomed, *(["seed/base"] if cloned else []))
    assert groups(volume) == {paths[-1]: paths for paths in left.values()}
    assert sorted(offered(volume)) == sorted(left["laptop"][:2] + left["desktop"][:2])
    rows = volume.query("reclaim", "--path", f"{left['laptop'][0]}/mailbox")
    assert [row["subvolume_path"] for row in rows] == left["laptop"]


@pytest.mark.parametrize("old_root", ["deleted", "kept"])
def test_a_rollback_leaves_one_family(volume, rng, old_root):
    (volume.top / "snaps").mkdir()
    volume.create_subvolume("root")
    names = [f"snaps/root.2026030{day}" for day in range(1, 6)]
    for name in names:
        if name == names[3]:
            (volume.top / "root").rename(volume.top / "root.old")
            volume.snapshot(names[1], "root", writable=True)
        rewrite(volume, "root/cache", rng)
        volume.snapshot("root", name)
    volume.delete_subvolumes(names.pop(1), *(["root.old"] if old_root == "deleted" else []))
    assert list(groups(volume)) == ["root"]
    assert offered(volume) == names[:-1]
    rows = volume.query("reclaim", "--path", "root/cache")
    assert [row["subvolume_path"] for row in rows if row["read_only"]] == names


def test_writable_copies_are_never_proposed(volume, rng):
    volume.write(volume.create_subvolume("base") / "file", rng.randbytes(MIB))
    (volume.top / "docker/btrfs/subvolumes").mkdir(parents=True)
    for name in ("docker/btrfs/subvolumes/3f2a", "base.20260301"):
        rewrite(volume, volume.snapshot("base", name, writable=True) / "file", rng)
    for name in (
        "containerd/io.containerd.snapshotter.v1.btrfs/snapshots/1",
        "containers-snapshots/web/snap0",
    ):
        (volume.top / name).parent.mkdir(parents=True)
        volume.snapshot("base", name)
    assert offered(volume, "--allow", "newest,important") == []


def test_each_living_source_keeps_its_own_newest(volume):
    volume.create_subvolume("template")
    (volume.top / "snaps").mkdir()
    for source in ("web", "db"):
        volume.snapshot("template", source, writable=True)
    for day in (1, 2):
        for source in ("web", "db"):
            volume.snapshot(source, f"snaps/2026-03-0{day}_{source}")
    volume.snapshot("snaps/2026-03-01_web", "snaps/2026-03-01_web.audit")
    assert offered(volume) == ["snaps/2026-03-01_web", "snaps/2026-03-01_db"]
    assert offered(volume, "--of", "web") == ["snaps/2026-03-01_web"]


def test_of_takes_a_subvolume_that_is_a_folder_of_snapshots(volume):
    for name in ("home", "@snapshots", "idle"):
        volume.create_subvolume(name)
    (volume.top / "idle/store").mkdir()
    for folder in ("@snapshots", "idle/store"):
        for day in (1, 2):
            volume.snapshot("home", f"{folder}/home.2026030{day}")
    assert offered(volume, "--of", "@snapshots") == ["@snapshots/home.20260301"]
    asked = ("reclaim", volume.top, "--need", "1", "--db", volume.db, "--of", "idle")
    assert "no snapshot is of idle" in refusal("backref-query", *asked)


def test_a_full_backup_goes_on_from_the_chain_before_it(volume, rng):
    with scratch_volume() as client:
        client.create_subvolume("home")
        parent = None
        for day in range(1, 5):
            rewrite(client, "home/mailbox", rng)
            taken = client.snapshot("home", f"home.2026030{day}")
            send(taken, volume.top / "laptop", parent if day != 3 else None)
            parent = taken
    names = [f"laptop/home.2026030{day}" for day in range(1, 5)]
    assert groups(volume) == {names[-1]: names} and offered(volume) == names[:-1]


def test_timeshift_deletes_a_root_and_a_home_together(volume, rng):
    def take(name, *sources):
        (volume.top / f"timeshift-btrfs/snapshots/{name}").mkdir(parents=True)
        return [
            str(
                volume.snapshot(
                    source, f"timeshift-btrfs/snapshots/{name}/{source}", writable=True
                ).relative_to(volume.top)
            )
            for source in sources
        ]

    for source in ("@", "@home"):
        volume.write(volume.create_subvolume(source) / "file", rng.randbytes(MIB))
    first = take("2026-03-01_09-00-01", "@", "@home")
    rewrite(volume, "@home/file", rng)
    second = take("2026-03-02_09-00-01", "@", "@home")
    rows = volume.query("reclaim", "--need", "1M")
    assert [row["subvolume_path"] for row in rows] == first
    assert {row["command"] for row in rows} == {
        f"timeshift --delete --snapshot 2026-03-01_09-00-01 --snapshot-device {volume.devices[0]}"
    }
    assert offered(volume, "--keep", first[0]) == second

    # A restore moves the root that was in use among the snapshots.
    take("2026-03-03_09-00-01", "@home")
    (volume.top / "@").rename(volume.top / "timeshift-btrfs/snapshots/2026-03-03_09-00-01/@")
    volume.snapshot(first[0], "@", writable=True)
    assert offered(volume) == first + second
    assert list(groups(volume)) == ["@", "@home"]
    said = run("backref-query", "reclaim", volume.top, "--need", "1", "--db", volume.db).stdout
    assert "Spared (writable): timeshift-btrfs/snapshots/2026-03-03_09-00-01/@, which" in said

    # So does the next, after which the snapshot that this root came from goes.
    fourth = take("2026-03-04_09-00-01", "@")
    take("2026-03-05_09-00-01")
    (volume.top / "@").rename(volume.top / "timeshift-btrfs/snapshots/2026-03-05_09-00-01/@")
    volume.delete_subvolumes(*first)
    assert offered(volume) == second + fourth


@pytest.fixture
def snapper(volume):
    """Makes a subvolume with a config of its own, and returns the command that manages it."""
    with ExitStack() as stack:

        def manage(name):
            command = ["snapper", "--no-dbus", "-c", f"backlog-test-{os.getpid()}-{name}"]
            shell(*command, "create-config", volume.create_subvolume(name))
            stack.callback(subprocess.run, [*command, "delete-config"], capture_output=True)
            return command

        yield manage


def test_snapper_deletes_its_own_and_stays_consistent(volume, snapper, rng):
    managers = {name: snapper(name) for name in ("root", "home")}
    for name, manage in managers.items():
        for number in range(1, 5):
            rewrite(volume, f"{name}/cache", rng, number * MIB)
            shell(*manage, "create", "--userdata", f"important={'yes' if number == 3 else 'no'}")
        rewrite(volume, f"{name}/cache", rng)
    assert len(offered(volume)) == 4 and len(offered(volume, "--allow", "important")) == 6
    rows = volume.query("reclaim", "--need", "4M")
    table = run("backref-query", "reclaim", volume.top, "--need", "4M", "--db", volume.db).stdout
    assert re.findall(r"^snapper .*", table, re.MULTILINE) == [row["command"] for row in rows]
    assert "Spared (important)" in table
    before = volume.data_bytes()
    for row in rows:
        shell("sh", "-c", row["command"].replace("snapper", "snapper --no-dbus", 1))
    volume.await_cleanup()
    assert before - volume.data_bytes() == rows[-1]["data"] == 4 * MIB
    for name, manage in managers.items():
        assert shell(*manage, "--csvout", "list", "--columns", "number").split()[2:] == [
            "1",
            "3",
            "4",
        ]
        assert sorted(os.listdir(volume.top / name / ".snapshots")) == ["1", "3", "4"]

    copy = volume.db.with_name("copy.img")
    shell("cp", "--sparse=always", volume.images[0], copy)
    rows = query("reclaim", copy, "--need", 1, "--order", "oldest", "--of", "home")
    assert [(row["subvolume_path"], row["command"]) for row in rows] == [
        ("home/.snapshots/1/snapshot", None)
    ]
    assert len(query("reclaim", copy, "--need", "1T", ok=(1,))) == 2


def test_snappers_records_without_a_config_get_no_command(volume):
    volume.create_subvolume("root")
    for number in (1, 2):
        volume.write(f"root/.snapshots/{number}/info.xml", b"<snapshot/>")
        volume.snapshot("root", f"root/.snapshots/{number}/snapshot")
    said = run("backref-query", "reclaim", volume.top, "--need", 1, "--db", volume.db).stdout
    assert "no config on this machine" in said and "btrfs sub" not in said


def test_btrbks_next_backup_is_incremental_after_the_commands(volume, rng, tmp_path):
    volume.write(volume.create_subvolume("home") / "archive", rng.randbytes(8 * MIB))
    (volume.top / "snaps").mkdir()
    with scratch_volume() as target:
        (tmp_path / "conf").write_text(
            f"timestamp_format long\nsnapshot_preserve_min all\nvolume {volume.top}\n"
            f" snapshot_dir snaps\n subvolume home\n  target {target.top}\n"
        )

        def back_up():
            rewrite(volume, "home/mailbox", rng)
            before = target.data_bytes()
            shell("btrbk", "--quiet", "--config", tmp_path / "conf", "run")
            target.commit()
            return target.data_bytes() - before

        assert [back_up() for _ in range(4)] == [9 * MIB, MIB, MIB, MIB]
        for side in (volume, target):
            most = side.query("reclaim", "--need", "1T", ok=(1,))[-1]["total"]
            rows = side.query("reclaim", "--need", most)
            before = side.data_bytes()
            for row in rows:
                shell("sh", "-c", row["command"])
            side.await_cleanup()
            assert len(rows) == 3 and before - side.data_bytes() == rows[-1]["data"] == 3 * MIB
        assert back_up() < MIB + 64 * KIB
