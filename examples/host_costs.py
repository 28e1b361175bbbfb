#!/usr/bin/env python3
"""Prints what each host costs on a backup server, dearest first, as CSV with sizes in bytes.

A host's backups are the snapshots that descend from one source, however they are named or thinned.

  newest    the size of its newest backup
  cost      what deleting all of its backups would free
  history   what deleting all but the newest would free

Data that hosts share, as after deduplication, is in nobody's cost.
"""

import argparse
import csv
import sys
from collections import defaultdict

import backlog


def freed_by(volume: backlog.Volume, backups: list[backlog.rows.Subvolume]) -> int:
    return volume.reclaim(*(each.subvolume for each in backups)).one().total if backups else 0


def host_costs(volume: backlog.Volume) -> list[tuple[str, int, int, int, int]]:
    families = defaultdict(list)
    for row in volume.usage():  # In the order in which they were made.
        if row.role == "snapshot":
            families[row.origin].append(row)
    costs = []
    for backups in families.values():
        *older, newest = backups
        sizes = newest.referenced, freed_by(volume, backups), freed_by(volume, older)
        costs.append((newest.subvolume_path, len(backups), *sizes))
    return sorted(costs, key=lambda host: -host[3])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("source", help="the mount point, device or image of the backups")
    with backlog.open(parser.parse_args().source) as volume:
        costs = host_costs(volume)
    output = csv.writer(sys.stdout, lineterminator="\n")
    output.writerow(["newest_backup", "backups", "newest", "cost", "history"])
    # After ./ no spreadsheet takes a name for a formula.
    output.writerows((f"./{backlog.printable(host[0])}", *host[1:]) for host in costs)


if __name__ == "__main__":
    try:
        main()
    except backlog.Error as error:
        sys.exit(f"host_costs: {error}")
