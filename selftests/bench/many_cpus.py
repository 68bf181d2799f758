#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""many_cpus.py CPUS TICKS: prints the raw file that so many CPUs would give at 100 us.

Each CPU counts one switch a tick. As from the module, 40 ms of one CPU come before the next CPU's.
"""
import os
import sys

sys.dont_write_bytecode = True
sys.path.insert(0, os.path.join(os.path.dirname(__file__), "..", "host"))
import rawfile  # noqa: E402

INTERVAL = 100000
BATCH = 400
EACH_TICK = (INTERVAL, 1, 0, 3)


def run_of(cpu, first, last):
    values = [rawfile.value(count * first, first * INTERVAL) for count in EACH_TICK]
    head = rawfile.sample(values, first, cpu=cpu, time=rawfile.T0 + first * INTERVAL,
                          flags=rawfile.TOGETHER)
    return head, rawfile.steps(*[(INTERVAL, INTERVAL, *EACH_TICK)] * (last - first))


def main(cpus, ticks):
    events = [rawfile.event("cpu-clock", "msec", 1e-6, braced=1),
              *(rawfile.event(name, braced=1) for name in ("cs", "migrations", "faults"))]
    raw = rawfile.Raw(*events, interval=INTERVAL, groups=("1 -1 1 0",))
    raw.baseline(*(rawfile.sample([0] * len(events), cpu=cpu) for cpu in range(cpus))).start()
    for first in range(1, ticks + 1, BATCH):
        last = min(first + BATCH - 1, ticks)
        for cpu in range(cpus):
            raw.send(*run_of(cpu, first, last), passed=last if cpu == cpus - 1 else None)
    sys.stdout.buffer.write(bytes(raw.end()))


main(*map(int, sys.argv[1:]))
