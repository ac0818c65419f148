"""Profiles how many cores a command keeps busy, from the scheduler's record of its threads."""

import subprocess

from timing import Command


def serial_shares(command: Command) -> tuple[float, float]:
    """Returns the shares of a run, from its start to its exit, in which under two threads had work, and under two ran.

    They differ by the time that a thread waited for a core, as when the kernel or another program had it.
    """
    Command(f"perf record -q -e dummy --switch-events -o perf.data {command.shell}", command.prepare).run()
    script = ["perf", "script", "-i", "perf.data", "--ns", "--show-switch-events", "--show-task-events", "-F", "tid,time"]
    busy: set[str] = set()
    running: set[str] = set()
    last = total = few_busy = few_running = 0.0
    for line in subprocess.check_output(script, text=True).splitlines():
        thread, stamp, event = line.split(maxsplit=2)
        now = float(stamp.rstrip(":"))
        step, last = now - (last or now), now
        total += step
        few_busy += step * (len(busy) < 2)
        few_running += step * (len(running) < 2)
        if event.startswith(("PERF_RECORD_SWITCH IN", "PERF_RECORD_COMM exec")):
            busy.add(thread)
            running.add(thread)
        elif event.startswith(("PERF_RECORD_SWITCH OUT", "PERF_RECORD_EXIT")):
            running.discard(thread)
            if "preempt" not in event:
                busy.discard(thread)
    return few_busy / total, few_running / total
