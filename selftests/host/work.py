# SPDX-License-Identifier: GPL-2.0-only
"""A known truth: which thread runs on which CPU and when, and what it counts meanwhile."""
from dataclasses import dataclass, field

US = 1000
FOR_EVER = 2**62
SOFTWARE = 1
CLOCKS = ((SOFTWARE, 0), (SOFTWARE, 1))


@dataclass(eq=False)
class Thread:
    tid: int
    pid: int
    comm: str
    cgroup: str
    rate: int = 1
    end: int = FOR_EVER
    runs: list = field(default_factory=list)  # of (CPU, from, to)

    def run(self, cpu, start, length):
        self.runs.append((cpu, start, start + length))
        return self

    def is_in(self, cgroup):
        return cgroup in ("/", self.cgroup) or self.cgroup.startswith(cgroup + "/")

    def time(self, spans, cpus=None):
        """For how long it has run within the spans."""
        return sum(max(0, min(to, end) - max(since, start)) for cpu, since, to in self.runs
                   if cpus is None or cpu in cpus for start, end in spans)

    def count(self, event, spans, cpus=None):
        """An event is perf's (type, config). Each one but the clocks has a rate of its own."""
        time = self.time(spans, cpus)
        return time if event in CLOCKS else time // US * self.rate * (1 + sum(event) % 5)


class Work:
    def __init__(self, nr_cpus=2):
        self.cpus = range(nr_cpus)
        self.threads = []
        self.removals = {}  # the time at which a cgroup is removed
        self.items_in_a_datagram = 1000

    def thread(self, *args, **more):
        self.threads.append(Thread(*args, **more))
        return self.threads[-1]

    def cgroups(self):
        parts = [thread.cgroup.split("/") for thread in self.threads]
        return ["/", *sorted({"/".join(one[:depth + 1]) for one in parts
                              for depth in range(len(one))})]
