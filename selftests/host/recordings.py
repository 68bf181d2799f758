# SPDX-License-Identifier: GPL-2.0-only
"""A small raw file of each kind, for test_golden.py."""
import rawfile as r
from rawfile import MS, T0, Raw, event, sample, value

CLOCK = event("cpu-clock", "msec", 1e-6)
ALL = "target 'all CPUs'"
TOPOLOGY = "topology 0 1 0,1,1 1"


def command():
    """The default events of a command, some of them multiplexed."""
    names = "context-switches page-faults cycles instructions branches branch-misses".split()
    events = [event("task-clock", "msec", 1e-6),
              *(event(name, group=index) for index, name in enumerate(names, 1)),
              event("user_time", "ns", group=7, tool=r.USER_TIME)]
    time = 125000
    values = [value(time, time), value(3, time), value(1250, time), value(250000, time),
              value(300000, time, time // 2, 600000, r.SCALED), value(40000, time),
              value(0, time, 0, 0, r.NOT_COUNTED)]
    return Raw(*events, interval=0, lines=["target \"'make'\"", "command make -j 'a b'"]) \
        .start(flags=4).final(sample(values, source=r.TASKS, time=T0 + 2 * MS)).end(90000, 35000)


def ratios():
    """Events that may, and may not, be divided by each other."""
    names = [("cycles", 0, 1), ("cs", 0, 1), ("instructions", 1, 0), ("cpu_core/cycles/", 2, 0),
             ("cpu_core/instructions/", 3, 0), ("cycles:k", 4, 0), ("instructions:k", 5, 0),
             ("L1-dcache-loads", 6, 0), ("L1-dcache-load-misses", 7, 0),
             ("stalled-cycles-frontend:k", 8, 0)]
    arguments = "arguments -e '{cycles,cs}:u," + ",".join(name for name, *_ in names[2:]) + "'"
    return r.totals([event(name, group=group, braced=braced) for name, group, braced in names],
                    [value(1000 * count) for count in (10, 1, 25, 20, 30, 8, 2, 50, 3, 4)],
                    lines=[ALL, arguments])


def cpus():
    """Four CPUs, with steps, a level and a package's event."""
    raw = Raw(CLOCK, event("cs", group=1), event("heat", "C", 0.5, 2, level=1, uncore=1),
              groups=("1 -1 0 0", "2 -1 0 0"), lines=[ALL, TOPOLOGY, "present 4"]).start()
    for cpu in range(4):
        raw.send(sample([MS, 10 * cpu], 1, cpu=cpu), r.steps((MS, MS, MS, 5 * cpu)))
    raw.send(passed=2)
    for tick in 1, 2:
        raw.send(*(sample([80 + cpu - tick], tick, cpu=cpu, first_id=2) for cpu in (0, 2)),
                 passed=tick, group=2)
    return raw.end()


def lossy():
    """A missed tick, a lost sample, a gap and a CPU that goes."""
    raw = Raw(CLOCK, event("faults", group=1), lines=[ALL]).start()
    for tick, cpu, more in ((1, 0, {}), (1, 1, {}), (2, 0, {}), (3, 0, {"seq": 4}),
                            (3, 1, {"seq": 2, "missed": 1}), (4, 0, {"seq": 5, "breaks": 1}),
                            (4, 1, {"seq": 3, "missed": 1, "flags": r.GONE})):
        raw.send(sample([tick * MS, 100 * tick], tick, cpu=cpu, **more), passed=tick - 1)
    return raw.end()


def multiplexed():
    """An event that has no turn in one tick, and one that has none at all."""
    raw = Raw("cycles", "instructions", "branches", lines=[ALL]).start()
    for tick, running in enumerate((1, 1, 2, 3), 1):
        raw.send(sample([value(2000 * tick, tick * MS),
                         value(1500 * running, tick * MS, running * MS // 2, 3000 * tick, r.SCALED),
                         value(0, tick * MS, 0, 0, r.NOT_COUNTED)], tick,
                        spreads=[(0, 0, 0), (900 * tick, tick * MS, 8 * tick), (0, 0, 0)]),
                 passed=tick)
    return raw.end()


def threads():
    """As 0.1.0 wrote them: without pids. One is renamed, and one ends."""
    def thread(key, name, tick, count, **more):
        return sample([value(count * 1000, count * 1000), value(count, count * 1000)], tick,
                      source=r.THREAD, key=key, tid=70 + key, name=name, **more)
    return Raw(CLOCK, event("cs", group=1), split=r.SPLIT_THREADS, lines=[ALL]).start() \
        .send(sample([MS, 30], 1), thread(1, b"sh", 1, 200), thread(2, b'a "b",\x1b', 1, 125),
              passed=1) \
        .send(sample([2 * MS, 60], 2), thread(1, b"make", 2, 500),
              thread(2, b'a "b",\x1b', 2, 130, flags=r.GONE),
              sample([value(7000, 7000), value(1, 7000)], 2, seq=1, source=r.OTHER, flags=r.LIMIT),
              passed=2).end()


def cgroups():
    """The compact form, with a stored metric and a cgroup that is idle in one tick."""
    def cgroup(key, name):
        return sample([value(0, 0)] * 2, 1, source=r.CGROUP, key=key, name=name, time=T0 + 1)

    def charges(keys, tick, cpu, time, count):
        return r.charges(keys, T0 + tick * MS + cpu, r.charge(tick, cpu, time, time, count),
                         nr_values=2)
    raw = Raw(CLOCK, event("faults", group=1), split=r.SPLIT_CGROUPS,
              lines=[ALL, "compact 1", "cgroups db", "cgroup-regex 'web.*'", "name box",
                     "metric 'heavy=faults/cpu-clock;1per ms'", TOPOLOGY]).start()
    raw.send(cgroup(1, b"web"), cgroup(2, b"web/=a"), cgroup(3, b"db"))
    for tick, work in enumerate(([([2, 1], 0, 400000, 8), ([3], 1, 100000, 1)],
                                 [([1], 1, 250000, 0)]), 1):
        raw.send(*(sample([tick * MS, 9], tick, cpu=cpu) for cpu in (0, 1)),
                 *(charges(keys, tick, *rest) for keys, *rest in work), passed=tick)
    return raw.end()


def overflows():
    return Raw(event("faults/period=100/", braced=1), event("cs", braced=1), interval=0,
               groups=("1 -1 1 1",), lines=["target 'thread 7'"]).start(flags=r.STREAMED) \
        .send(sample([value(100), value(2)], seq=1, source=r.TASKS, time=T0 + MS, key=0x401000,
                     flags=r.OVERFLOW | r.TOGETHER),
              r.overflow_steps((0xffffffff81000000, MS, MS, 100, 1)), passed=T0 + 3 * MS).end()
