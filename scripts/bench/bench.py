"""Prints logmill's speed as ratios to its peers, in Markdown.

It needs what .ci/install installs, perf, and up to 55 GB for its inputs, which it keeps; 100m takes 26 GB.
"""

import argparse
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from cores import serial_shares
from inputs import INPUTS, ZIP, Input
from junk import time_junk
from nights import time_nights
from peers import COLUMNS, DUCKDB_SQL, DUCKDB_WITH_REQUESTS, count_differences, count_differing
from postgres import postgres
from questions import time_questions
from timing import Command, heading, race, row
from views import time_pages, time_readers

HERE = Path(__file__).resolve().parent
BIN = HERE.parent.parent / "bin"
CORE = "--jobs status,crawlers"
PEERS = {"duckdb": "DuckDB", "clickhouse": "ClickHouse", "polars": "Polars", "goaccess": "GoAccess"}
# Go clears only the flags that are named, and the assembly here and in the libraries tests several.
NO_AVX512 = ",".join(f"cpu.avx512{flag}=off" for flag in ["f", "bw", "vl", "dq", "cd"])


class Bench:
    def __init__(self, data: Path, rounds: int, peers: list[str]) -> None:
        self.data, self.rounds, self.peers = data, rounds, peers

    def logs(self, name: str) -> str:
        return shlex.quote(str(INPUTS[name].folder(self.data, BIN / "genlog")))

    def warm(self, name: str) -> None:
        """Reads an input into the page cache."""
        subprocess.run(f"cat {self.logs(name)}/* >/dev/null", shell=True, check=True)

    def run(self, name: str, flags: str = "", out: str = "out") -> Command:
        return Command(f"logmill run {self.logs(name)} -o {out} {flags}", f"rm -rf {out}")

    def peers_for(self, log: Input, with_requests: bool) -> dict[str, Command]:
        """Returns the chosen peers that can read an input. Each writes into a folder of its name, but DuckDB into ref."""
        logs, combined = self.logs(log.name), log.format == "combined"
        Path("tables.sql").write_text(DUCKDB_WITH_REQUESTS if with_requests else DUCKDB_SQL[log.format])
        peers = {"duckdb": Command(f"env LOG={logs}/'*' duckdb -f tables.sql", "rm -rf ref; mkdir ref")}

        def script(name: str, flags: str = "") -> None:
            peers[name] = Command(
                f"{sys.executable} {HERE}/{name}_tables.py {logs}/'*' {name} {flags}", f"rm -rf {name}; mkdir {name}"
            )

        if combined:
            script("clickhouse", "--requests" if with_requests else "")
        if combined and not with_requests and log.lines <= 10_000_000:  # it holds every request in memory
            script("polars")
        if not with_requests and log.lines <= 1_000_000:
            peers["goaccess"] = Command(f"goaccess {logs}/* --log-format=COMBINED --no-progress -o goaccess.json")
        return {name: peer for name, peer in peers.items() if name == "duckdb" or name in self.peers}

    @staticmethod
    def check_tables(log: Input, ours: str, peers: dict[str, Command]) -> None:
        """Stops unless the peers made the same tables. They know only the generator's crawlers."""
        tables = [table for table in COLUMNS if not log.real or table.startswith("status")]
        for name in peers.keys() - {"goaccess"}:
            sql = count_differences(ours, "ref" if name == "duckdb" else name, tables)
            if differing := int(subprocess.check_output(["duckdb", "-list", "-noheader", "-c", sql])):
                sys.exit(f"{log.name}: {differing} rows differ from those of {name}")

    def tables_row(self, log: Input) -> None:
        """Sets the core tables and the default run against peers that make the four tables."""
        core, full, peers = self.run(log.name, CORE, "core"), self.run(log.name), self.peers_for(log, with_requests=False)
        floor = None if log.gzip else Command(f"wc -l {self.logs(log.name)}/*")
        self.warm(log.name)
        race(self.rounds, floor, core, full, *peers.values())
        self.check_tables(log, "core", peers)
        ratios = [core.times(peer) if peer else "" for peer in [*map(peers.get, PEERS), floor]]
        row(log.name, core, peers["duckdb"], *ratios, full, full.times(peers["duckdb"]))

    def requests_row(self, log: Input) -> None:
        """Sets the default run against peers that also keep the requests."""
        full, peers = self.run(log.name), self.peers_for(log, with_requests=True)
        self.warm(log.name)
        race(self.rounds, full, *peers.values())
        self.check_tables(log, "out", peers)
        row(log.name, full, peers["duckdb"], peers.get("clickhouse", ""), full.times(min(peers.values(), key=Command.median)))

    def limits(self) -> None:
        heading("Run", "logmill", "Against", "Ratio")
        self.warm("10m")
        one, two = self.run("10m", f"{CORE} --workers 1"), self.run("10m", f"{CORE} --workers 2")
        race(self.rounds, one, two)
        row("10m, core: two workers against one", two, one, two.times(one))
        self.warm("wide")
        for jobs, flags in [("core", CORE), ("all", "")]:
            tight, free = self.run("wide", f"{flags} --memory 128MiB"), self.run("wide", flags)
            race(self.rounds, tight, free)
            row(f"wide, {jobs}: `--memory 128MiB` against the default", tight, free, tight.times(free))
        piped = Command(f"sh -c 'cat \"$0\"/* | logmill run - -o out {CORE}' {self.logs('10m')}", "rm -rf out")
        named = self.run("10m", CORE)
        self.warm("10m")
        race(self.rounds, piped, named)
        row("10m, core: from a pipe against a file", piped, named, piped.times(named))

    def growth(self) -> None:
        """Sets 100M lines against 10M. Both come from the disk, since the larger may not fit the page cache."""
        heading("From the disk, at `--memory 1GiB`", "10m", "100m", "Time a line")
        for jobs, flags in [("Core tables", CORE), ("All jobs", "")]:
            small, large = runs = [self.run(name, f"{flags} --memory 1GiB") for name in ["10m", "100m"]]
            for name, run in zip(["10m", "100m"], runs, strict=True):
                run.prepare += f'; for log in {self.logs(name)}/*; do dd if="$log" iflag=nocache count=0 status=none; done'
            race(self.rounds, small, large)
            growth = statistics.median(b / a / 10 - 1 for a, b in zip(small.seconds, large.seconds, strict=True))
            row(jobs, small, large, f"{growth:+.0%}")

    def zip(self) -> None:
        heading("Run", "zip", "gzip", "Ratio")
        zipped = Command(f"logmill run {shlex.quote(str(ZIP.folder(self.data, BIN / 'genlog')))} -o out {CORE}", "rm -rf out")
        gzipped = self.run("gzip", CORE)
        race(self.rounds, zipped, gzipped)
        row("10m, core", zipped, gzipped, zipped.times(gzipped))

    def cores(self) -> None:
        heading("Run, on 10m", "Under two threads had work", "Under two ran")
        self.warm("10m")
        for jobs, flags in [("Core tables", CORE), ("All jobs", "")]:
            profiles = [serial_shares(self.run("10m", flags)) for _ in range(3 * self.rounds)]
            row(jobs, *[f"{statistics.median(shares):.1%}" for shares in zip(*profiles, strict=True)])

    def nightly(self, name: str) -> None:
        """Adds the last day of the last week, which is the dearest day to add, and then another server's log of that day."""
        logs, lines = self.logs(name), 10_000_000 // 56
        Command(f"sh -c 'cat \"$0\"/* | head -n -{lines} | logmill run - -o before' {logs}", "rm -rf before").run()
        other_sizes = r"""sed -E 's/" ([0-9]{3}) [0-9-]+ /" \1 7 /'"""  # or else they would be known already
        subprocess.run(f"tail -q -n {lines} {logs}/* | {other_sizes} >day.log", shell=True, check=True)
        day = Command(f"logmill run {logs} -o night", "rm -rf night; cp -a before night")
        other = Command(f"logmill run {logs} day.log -o night")
        idle = Command(f"logmill run {logs} day.log -o night")
        race(self.rounds, day, other, idle)
        row(name, day, other, idle)

    def commands(self, match: str) -> None:
        self.run("10m").run()
        heading("Command, on the 10m folder", "logmill", "DuckDB", "Ratio")
        clients, urls = "'out/tables/status_clients/*.parquet'", "'out/tables/urls/*.parquet'"
        top = "SELECT {0}, sum(requests) AS n, {1}, count(*) OVER () FROM {2} GROUP BY 1 ORDER BY n DESC LIMIT 20"
        of_urls = "sum(redirects), sum(errors), min(first_seen), max(last_seen)"  # the columns that show prints
        fields = "client, stamp, zone, line, status, size, referrer, agent"
        reference = DUCKDB_SQL["combined"]
        lines = reference[reference.index("read_csv") : reference.index("}));") + 2]
        requests, hour = "'out/requests/**/*.parquet'", "2026-03-10T14"
        by = (  # the columns that show prints, where no response time is logged
            "SELECT {0}, count(*) AS n, sum(bytes), min(time), max(time), count(*) OVER () "
            f"FROM {requests} WHERE {{1}} GROUP BY 1 ORDER BY n DESC LIMIT 20"
        )
        client = subprocess.check_output(f"cat {self.logs('10m')}/* | head -n 1", shell=True, text=True).split()[0]
        for arguments, sql in [
            ("stats out", ""),
            ("report out", ""),
            (
                "show out status_clients --status 401 --by client",
                top.format("client", "sum(bytes)", clients + " WHERE status = 401"),
            ),
            ("show out status_clients --by client", top.format("client", "sum(bytes)", clients)),
            ("show out urls --by url", top.format("url", of_urls, urls)),
            (
                f"show out requests --client {client}",
                f"SELECT *, count(*) OVER () FROM {requests} WHERE client = '{client}' ORDER BY time LIMIT 20",
            ),
            (
                f"show out requests --by client --since {hour}:00 --until {hour}:59",
                by.format("client", f"time BETWEEN '{hour}:00:00Z' AND '{hour}:59:59Z'"),
            ),
            ("show out requests --by url", by.format("url", "true")),
            ("show out requests --by client", by.format("client", "true")),
            ("show out requests --by section", by.format("regexp_extract(url, '^/[^/?]+/|^/')", "true")),
            (
                "extract out --status 404 -o made.parquet",
                f"COPY (FROM {requests} WHERE status = 404 ORDER BY time) TO 'made.parquet'",
            ),
            ("export out --to csv --tables status_clients -o made", f"COPY (FROM {clients}) TO 'made'"),
            ("export out --to jsonl --tables status_clients -o made", f"COPY (FROM {clients}) TO 'made' (FORMAT json)"),
            ("export out --to xlsx --tables status_clients -o made.xlsx", ""),
            (
                f"extract {self.logs('10m')} --status 404 -o made.parquet",
                f"COPY (SELECT {fields} FROM {lines} WHERE status = 404) TO 'made.parquet'",
            ),
        ]:
            if match not in arguments:
                continue
            ours = Command(f"logmill {arguments}", "rm -rf made*")
            peer = Command(f"env LOG={self.logs('10m')}/'*' duckdb -c {shlex.quote(sql)}", "rm -rf made*") if sql else None
            race(self.rounds, ours, peer)
            shown = arguments.replace(self.logs("10m"), "LOG").partition(" -o ")[0]
            row(f"`{shown}`", ours, peer or "", ours.times(peer) if peer else "")
        if match in "export out --to postgres":
            with postgres() as url:
                self.postgres_row(url, clients)

    def postgres_row(self, url: str, clients: str) -> None:
        """Loads an empty database. The peer pipes CSV into a table of the same columns."""
        psql = f"psql -XAtq -v ON_ERROR_STOP=1 {shlex.quote(url)}"
        ours = Command(
            f"logmill export out --to {shlex.quote(url)} --tables status_clients --schema ours",
            f"{psql} -c 'SET client_min_messages = warning; DROP SCHEMA IF EXISTS ours CASCADE' -c CHECKPOINT",
        )
        copy = shlex.quote(f"COPY (FROM {clients}) TO '/dev/stdout' (FORMAT csv, HEADER false)")
        load = "-1 -c 'CREATE TABLE theirs (LIKE ours.status_clients)' -c 'COPY theirs FROM STDIN (FORMAT csv, FREEZE)'"
        peer = Command(
            "sh -c " + shlex.quote(f"duckdb -c {copy} | {psql} {load}"),
            f"{psql} -c 'SET client_min_messages = warning; DROP TABLE IF EXISTS theirs' -c CHECKPOINT",
        )
        race(self.rounds, ours, peer)
        differing = count_differing("SELECT * FROM ours.status_clients", "SELECT * FROM theirs")
        if count := int(subprocess.check_output(f"{psql} -c 'SELECT {differing}'", shell=True)):
            sys.exit(f"{count} rows in PostgreSQL differ from the peer's")
        row("`export out --to postgres://... --tables status_clients`", ours, peer, ours.times(peer))


def main() -> None:
    with_requests = {f"{name}+requests": INPUTS[name] for name in ["10k", "1m", "10m", "busy", "million", "real"]}
    parts = [*INPUTS, *with_requests, "limits", "growth", "zip", "cores", "nightly", "nightly80", "nights", "junk", "commands"]
    parts += ["questions", "views"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {' '.join(parts)} (default: all)")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peers", default=",".join(PEERS), help="to time besides DuckDB (default: %(default)s)")
    parser.add_argument("--no-avx512", action="store_true", help="keep logmill, but not its peers, from using AVX-512")
    parser.add_argument("--match", default="", help="of commands and questions, time only those that hold this text")
    parser.add_argument("--data", type=Path, default=Path(tempfile.gettempdir()) / "logmill-bench")
    options = parser.parse_args()
    chosen = options.parts or parts
    if unknown := set(chosen) - set(parts):
        parser.error(f"no such part: {' '.join(unknown)}")
    if unknown := set(options.peers.split(",")) - set(PEERS):
        parser.error(f"no such peer: {' '.join(unknown)}")
    if options.no_avx512:
        os.environ["GODEBUG"] = NO_AVX512

    bench = Bench(options.data.resolve(), options.rounds, options.peers.split(","))
    work = bench.data / "work"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    os.chdir(work)
    os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    if logs := [log for log in INPUTS.values() if log.name in chosen]:
        heading(
            "Input", "Core tables", "DuckDB", *[f"vs {peer}" for peer in [*PEERS.values(), "`wc -l`"]], "All jobs", "vs DuckDB"
        )
        for log in logs:
            bench.tables_row(log)
    if logs := [log for part, log in with_requests.items() if part in chosen]:
        heading("Input", "All jobs", "DuckDB, with requests", "ClickHouse, with requests", "vs the faster")
        for log in logs:
            bench.requests_row(log)
    if "limits" in chosen:
        bench.limits()
    if "growth" in chosen:
        bench.growth()
    if "zip" in chosen:
        bench.zip()
    if "cores" in chosen:
        bench.cores()
    if stored := [name for part, name in [("nightly", "10m"), ("nightly80", "100m")] if part in chosen]:
        heading("Stored", "One more day", "Another server's day", "Nothing new")
        for name in stored:
            bench.nightly(name)
    if "junk" in chosen:
        time_junk(options.rounds)
    if "nights" in chosen:
        time_nights(options.rounds)
    if "commands" in chosen:
        bench.commands(options.match)
    if "questions" in chosen:
        time_questions(bench.logs("timed"), options.rounds, options.match)
    if "views" in chosen:
        bench.run("10m").run()
        time_pages("out")
        time_readers("out")
    shutil.rmtree(work)


if __name__ == "__main__":
    main()
