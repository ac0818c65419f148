"""Times whole commands in turns, so that a slow minute hits all of them alike."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field


@dataclass
class Command:
    """A shell command and its measurements. The preparation is not timed."""

    shell: str
    prepare: str = ""
    seconds: list[float] = field(default_factory=list)
    user: list[float] = field(default_factory=list)  # CPU seconds, which show the work when the disk sets the pace
    cpu: list[float] = field(default_factory=list)  # with the system's share
    peak_mib: float = 0

    def run(self) -> None:
        subprocess.run(f"set -e\n{self.prepare}\nsync", shell=True, check=True)
        with tempfile.TemporaryFile() as errors:
            start = time.perf_counter()
            process = subprocess.Popen(f"exec {self.shell}", shell=True, stdout=subprocess.DEVNULL, stderr=errors)
            _, status, usage = os.wait4(process.pid, 0)
            self.seconds.append(time.perf_counter() - start)
            process.returncode = status
            if status != 0:
                errors.seek(0)
                sys.exit(f"{self.shell} failed:\n{errors.read().decode(errors='replace')}")
        self.user.append(usage.ru_utime)
        self.cpu.append(usage.ru_utime + usage.ru_stime)
        self.peak_mib = max(self.peak_mib, usage.ru_maxrss / 1024)

    def median(self) -> float:
        return statistics.median(self.seconds)

    def __str__(self) -> str:
        return f"{self.median():.3g} s ({statistics.median(self.user):.2g}), {self.peak_mib:.0f} MiB"

    def times(self, other: "Command") -> str:
        """Returns how many times as fast as other this is: the median over the rounds."""
        return f"{statistics.median(b / a for a, b in zip(self.seconds, other.seconds, strict=False)):.3g}x"


def race(rounds: int, *commands: Command | None) -> None:
    """Runs the commands in turns. Quick ones are noisy, and get more rounds."""
    present = [command for command in commands if command]
    start = time.monotonic()
    done = 0
    while done < rounds or (done < 5 * rounds and time.monotonic() - start < 5):
        for command in present:
            command.run()
        done += 1


def row(*cells: object) -> None:
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row("---", *["--:"] * (len(cells) - 1))
