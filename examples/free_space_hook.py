#!/usr/bin/env python3
"""Makes room before a volume fills: for cron, or to run before each backup.

If less than --room GiB can be written, it prints the commands that delete the fewest snapshots to
get there. It runs them only with --delete. It spares what `backref-query reclaim` spares. The exit
status is 1 if room is short and deleting would not be enough, and then nothing is deleted.
"""

import argparse
import shlex
import subprocess
import sys

import backlog


def bytes_lacking(volume: backlog.Volume, room: int) -> int:
    portions = list(volume.overview())
    if portions[0].writable is None:
        sys.exit("free_space_hook: how much can be written is not known")
    # btrfs frees a deleted snapshot slowly. Without this, a second run would delete more.
    coming = sum(each.size or 0 for each in portions if each.kind == "awaiting_cleanup")
    return room - portions[0].writable - coming


def deletions_for(volume: backlog.Volume, data: int, older_than: str) -> list[str]:
    """`need` counts metadata too, and no data can go where that was. So this asks for more."""
    need = data
    while True:
        plan = volume.reclaim(need=need, older_than=older_than)
        rows = list(plan)
        if plan.negative:
            sys.exit("free_space_hook: deleting snapshots would not make enough room")
        if rows[-1].data >= data:
            break
        need = data + rows[-1].metadata
    if not all(row.command for row in rows):
        sys.exit(f"free_space_hook: {plan.notices[-1]}")
    # Timeshift deletes two snapshots with one command.
    return list(dict.fromkeys(row.command for row in rows if row.command))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mount_point")
    parser.add_argument("--room", type=float, required=True, metavar="GIB")
    parser.add_argument("--older-than", default="7d", metavar="AGE", help="default: 7d")
    parser.add_argument("--delete", action="store_true", help="run the commands")
    options = parser.parse_args()
    # While a disk is not mounted, its directory would stand for the volume around it.
    if subprocess.run(["mountpoint", "--quiet", "--", options.mount_point]).returncode != 0:
        sys.exit(f"free_space_hook: nothing is mounted at {options.mount_point}")

    with backlog.open(options.mount_point) as volume:
        lacking = bytes_lacking(volume, int(options.room * 2**30))
        commands = deletions_for(volume, lacking, options.older_than) if lacking > 0 else []
    for command in commands:
        print(command, flush=True)
        if options.delete:
            subprocess.run(shlex.split(command), check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    try:
        main()
    except (backlog.Error, subprocess.CalledProcessError) as error:
        sys.exit(f"free_space_hook: {error}")
