#!/usr/bin/env python3
# Dask has functions without annotations.
# mypy: allow-untyped-calls
"""Runs coeface's enroll, match or dedupe in shards on a Dask cluster, and merges the results.

Every worker needs coeface, and must see the files under the same paths as this machine does.
Options that the script does not know go to coeface. Rows are written as JSON lines, in order of
id. The exit status is that of coeface. Needs `pip install dask distributed`.

    run_on_dask.py --scheduler tcp://HOST:8786 --shards 64 enroll all.db faces --model sample.db
    run_on_dask.py --scheduler tcp://HOST:8786 --shards 64 match all.db probes --top 3
    run_on_dask.py --local 2 --shards 4 dedupe all.db --same photo
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from distributed import Client, LocalCluster

Row = dict[str, Any]
FAILURE = 2


def run_in(folder: str, command: list[str]) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)


@dataclass
class Cluster:
    client: Client
    coeface: str
    shards: list[str]
    status: int = 0

    def run(self, jobs: list[list[str]]) -> list[Row]:
        """Runs coeface once for each job and returns all rows. If any job fails, it exits."""
        commands = [[self.coeface, *job, "--format", "jsonl"] for job in jobs]
        folders = [os.getcwd()] * len(jobs)
        rows: list[Row] = []
        for done in self.client.gather(self.client.map(run_in, folders, commands, pure=False)):
            sys.stderr.write(done.stderr)
            self.status = max(self.status, done.returncode if done.returncode >= 0 else FAILURE)
            rows += [json.loads(line) for line in done.stdout.split("\n")[:-1]]
        if self.status >= FAILURE:
            sys.exit(FAILURE)
        return rows

    def run_shards(self, job: list[str]) -> list[Row]:
        return self.run([[*job, "--shard", shard] for shard in self.shards])


def enroll(cluster: Cluster, gallery: str, rest: list[str], in_parts: bool) -> None:
    folder = Path(gallery if in_parts else f"{gallery}-parts")
    folder.mkdir(mode=0o700, exist_ok=True)
    parts = {shard: str(folder / f"{shard.replace('/', '-of-')}.db") for shard in cluster.shards}
    if set(map(str, folder.glob("*.db"))) - set(parts.values()):
        fail(f"{folder} was begun with another number of shards")
    cluster.run([["enroll", part, *rest, "--shard", shard] for shard, part in parts.items()])
    if not in_parts:
        cluster.run([["merge", gallery, *parts.values()]])
        # A face that is later removed from the gallery must not live on in a part.
        shutil.rmtree(folder)


def match(cluster: Cluster, gallery: str, rest: list[str], in_parts: bool, top: int) -> list[Row]:
    rest = [*rest, "--top", str(top)]
    if in_parts:
        parts = cluster.run([["inspect", str(part)] for part in Path(gallery).glob("*.db")])
        if len({part["model"] for part in parts}) != 1:
            fail(f"{gallery} must hold parts with one model; enrol them with --model")
        size = ["--gallery-size", str(sum(part["faces"] for part in parts))]
        rows = cluster.run([["match", it["gallery"], *rest, *size] for it in parts if it["faces"]])
    else:
        rows = cluster.run_shards(["match", gallery, *rest])
    rows.sort(key=lambda row: (row["probe"], row["distance"], row["candidate"]))
    return [
        {**row, "rank": rank}
        for _, candidates in groupby(rows, key=lambda row: row["probe"])
        for rank, row in enumerate(islice(candidates, top), 1)
    ]


def dedupe(cluster: Cluster, gallery: str, rest: list[str]) -> list[Row]:
    pairs = cluster.run_shards(["dedupe", gallery, *rest])
    return sorted(pairs, key=lambda pair: (pair["a"], pair["b"]))


def fail(message: str) -> None:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(FAILURE)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument("--scheduler", metavar="ADDRESS", help="the cluster's scheduler")
    where.add_argument("--local", type=int, metavar="N", help="start N workers on this machine")
    parser.add_argument("--shards", type=int, default=16, help="parts of the job (default 16)")
    parser.add_argument("--coeface", default="coeface", help="the command on the workers")
    parser.add_argument("--parts", action="store_true", help="GALLERY is a folder of parts")
    parser.add_argument("--top", type=int, default=5, help="candidates for each probe")
    parser.add_argument("command", choices=["enroll", "match", "dedupe"])
    parser.add_argument("gallery", metavar="GALLERY")
    options, rest = parser.parse_known_args()
    if options.shards < 1 or (options.parts and options.command == "dedupe"):
        parser.error("--shards must be 1 or more, and dedupe needs one gallery and not --parts")

    address = options.scheduler or LocalCluster(
        n_workers=1,
        threads_per_worker=options.local,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
    )
    with Client(address) as client:
        shards = [f"{number}/{options.shards}" for number in range(1, options.shards + 1)]
        cluster = Cluster(client, options.coeface, shards)
        rows: list[Row] = []
        if options.command == "enroll":
            enroll(cluster, options.gallery, rest, options.parts)
        elif options.command == "match":
            rows = match(cluster, options.gallery, rest, options.parts, options.top)
        else:
            rows = dedupe(cluster, options.gallery, rest)
    for row in rows:
        print(json.dumps(row))
    return cluster.status


if __name__ == "__main__":
    sys.exit(main())
