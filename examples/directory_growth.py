#!/usr/bin/env python3
"""Prints how each directory of a subvolume grew from one snapshot to the next, as CSV.

`added` is the bytes that only the later one holds, and `removed` those that only the earlier one
does. Those stay on the disk for as long as it is kept. The last step is to the subvolume itself.
"""

import argparse
import csv
import itertools
import sys

import backlog


def history_of(volume: backlog.Volume, name: str) -> list[backlog.rows.Subvolume]:
    """The family's snapshots from the oldest on, and then its source if that is on the volume."""
    subvolumes = list(volume.usage())
    named = [row for row in subvolumes if name in (row.subvolume_path, str(row.subvolume))]
    origin, *others = {row.origin for row in named or volume.usage(name)}
    if others:
        sys.exit(f"directory_growth: {name!r} has snapshots of several subvolumes; name one")
    snapshots = [row for row in subvolumes if row.origin == origin and row.role == "snapshot"]
    return snapshots + [r for r in subvolumes if r.subvolume == origin and r.role != "snapshot"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="a mount point, device or image")
    parser.add_argument("subvolume", help="its id or path, or the directory of a host's backups")
    parser.add_argument("--depth", type=int, default=1, help="how many levels down to look")
    options = parser.parse_args()

    with backlog.open(options.source) as volume:
        history = history_of(volume, options.subvolume)
        output = csv.writer(sys.stdout, lineterminator="\n")
        output.writerow(["from", "to", "directory", "added", "removed", "growth"])
        for old, new in itertools.pairwise(history):
            for row in volume.diff(old.subvolume, new.subvolume, depth=options.depth):
                if row.kind == "directory":
                    # After ./ no spreadsheet takes a name for a formula.
                    paths = old.subvolume_path, new.subvolume_path, row.path
                    names = [f"./{backlog.printable(path)}" for path in paths]
                    output.writerow([*names, row.added, row.removed, row.added - row.removed])


if __name__ == "__main__":
    try:
        main()
    except backlog.Error as error:
        sys.exit(f"directory_growth: {error}")
