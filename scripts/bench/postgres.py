"""A throwaway PostgreSQL server, which listens only on a Unix socket in its own folder."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

NOBODY = 65534


def find_programs() -> Path:
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))  # Debian keeps it off PATH
    initdb = found[-1] if found else shutil.which("initdb")
    if not initdb:
        sys.exit("PostgreSQL is not installed")
    return Path(initdb).parent


@contextmanager
def postgres() -> Iterator[str]:
    """Yields the URL of an empty database."""
    programs = find_programs()
    user = NOBODY if os.getuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory(prefix="logmill-pg") as folder:
        if user:
            os.chown(folder, user, user)

        def run(program: str, *arguments: str) -> None:
            command = [str(programs / program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, cwd=folder, user=user, group=user, stdout=subprocess.DEVNULL, check=True)

        run("initdb", "--no-sync", "-U", "logmill", "-A", "trust", "-E", "UTF8", "--locale", "C")
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", f"-c listen_addresses='' -k {folder}")
        try:
            yield f"postgres://logmill@/postgres?host={folder}"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
