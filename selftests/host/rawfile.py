# SPDX-License-Identifier: GPL-2.0-only
"""Writes raw files as docs/raw-format.md and docs/netlink.md define them."""
import struct

MS = 1000000
T0 = 5000 * MS  # CLOCK_MONOTONIC at the start
WALL = 1700000000

DESCRIPTION, BASELINE, START, DATAGRAM, FINAL, END, CLOCKS, TRIGGER = range(1, 9)
RESCTRL = 10
CPU, TASKS, THREAD, CGROUP, OTHER, EXITED, PROCESS = range(7)
OK, SCALED, NOT_COUNTED, ABSENT, STATE_GONE, UNSUPPORTED, ERROR = range(7)
TOGETHER, SPREAD, STALE, GONE, DETACHED, OVERFLOW = (1 << bit for bit in range(6))
PARTIAL, LIMIT, NO_MEMORY, QUIET, UNCOUNTED, THROTTLED, WRAPPED = (1 << bit for bit in range(6, 13))
SPREADS, TASK = 1 << 13, 1 << 14
STRATA, UP_TO_DATE = 1, 2
SPLIT_THREADS, SPLIT_CGROUPS, SPLIT_PROCESSES = 2, 3, 5
DURATION_TIME, USER_TIME, SYSTEM_TIME, LLC_OCCUPANCY, MBM_TOTAL_BYTES = 1, 2, 3, 4, 5
DELTAS, STREAMED = 1, 2
A_CHARGES, A_SUMMED_STEPS, A_TIMES = 20, 21, 22


def padded(data, size):
    return data + bytes(-len(data) % size)


def quote(word):
    word = word if isinstance(word, bytes) else word.encode()
    return "$'" + "".join(f"\\x{byte:02x}" for byte in word) + "'" if not word.isalnum() \
        else word.decode()


def event(name, unit="", scale=1, group=0, braced=0, level=0, uncore=0, tool=0):
    return f"event {quote(name)} {quote(unit)} {scale!r} {group} {braced} {level}" + \
        (f" 0 0 {uncore} {tool}" if uncore or tool else "")


def value(count, enabled=MS, running=None, scaled=None, state=OK):
    return (count, enabled, enabled if running is None else running,
            count if scaled is None else scaled, state)


def packed_spread(squares, weight, batches, flags=0, standstill=0):
    return struct.pack("=3QI2H", squares % 2**64, squares >> 64, weight, batches, flags, standstill)


def sample(values, tick=0, *, source=CPU, cpu=None, seq=None, time=None, flags=0, missed=0,
           key=0, tid=0, breaks=0, name=None, first_id=0, spreads=None, pid=None, ids=None):
    """A plain number among the values is a count that ran for all of the ticks so far.

    Each of the spreads is the arguments of packed_spread().
    """
    values = [value(one, tick * MS) if isinstance(one, int) else one for one in values]
    body = b"".join(struct.pack("=4Q2I", *(figure % 2**64 for figure in one), index)
                    for index, one in zip(ids or range(first_id, first_id + len(values)), values))
    if pid is not None:
        flags |= TASK
        body += struct.pack("=16s2I", name, pid, 0)
    elif name is not None:
        body += padded(name + b"\0", 8)
    if spreads:
        flags |= SPREADS
        body += b"".join(packed_spread(*spread) for spread in spreads)
    if flags & WRAPPED:
        body += b"".join(struct.pack("=4H", *(figure >> 64 for figure in one[:4]))
                         for one in values)
    cpu = cpu if cpu is not None else 0 if source == CPU else -1
    return struct.pack("=I2HIi5Q2I", 64 + len(body), source, len(values), flags, cpu,
                       T0 + tick * MS if time is None else time, tick,
                       tick if seq is None else seq, missed, key, tid, breaks) + body


def attribute(kind, payload):
    return padded(struct.pack("=2H", 4 + len(payload), kind) + payload, 4)


def attributes(data):
    """Their payloads, by kind."""
    found = {}
    while data:
        size, kind = struct.unpack_from("=2H", data)
        found[kind], data = data[4:size], data[size + -size % 4:]
    return found


def message(family, command, body):
    return struct.pack("=I2H2I2BH", 20 + len(body), family, 0, 0, 0, command, 1, 0) + body


def acknowledgement(error):
    return struct.pack("=I2H2Ii16x", 36, 2, 0, 0, 0, -error)


def datagram(*items, passed=None, group=1):
    """An item is a sample, or a list of finished attributes."""
    body = attribute(2, struct.pack("=I", group))
    for item in items:
        body += b"".join(item) if isinstance(item, list) else attribute(10, item)
    if passed is not None:
        body += attribute(12, struct.pack("=Q", passed))
    return message(30, 4, body)


def steps(*each):
    """Each is (time, running, count, ...). Goes into Raw.send() after its sample."""
    return [attribute(11, b"".join(struct.pack(f"={len(one)}I", *one) for one in each))]


def overflow_steps(*each):
    """Each is (ip, time, running, count, ...). Likewise."""
    return [attribute(19, b"".join(struct.pack(f"={len(one) + 1}I", one[0] % 2**32, one[0] >> 32,
                                               *one[1:]) for one in each))]


def summed_steps(nr, *sums):
    """The sums are of time, running and each count; each step's time may follow. Likewise."""
    return [attribute(A_SUMMED_STEPS, struct.pack(f"={1 + len(sums)}I", nr, *sums))]


def charge(tick, cpu, *words, ticks=1, wide=(), each=False):
    """The words are running and each count; or each of @wide is (count, enabled, running)."""
    return struct.pack(f"=ih2B{len(words)}I", tick, cpu, ticks, bool(wide) | each << 2,
                       *words) + \
        b"".join(struct.pack("=3Q", *one) for one in wide)


def times(paused, realtime, boottime, closed=0):
    return [attribute(A_TIMES, struct.pack("=4Q", paused, realtime, boottime, closed))]


def charges(keys, time, *each, source=CGROUP, cpu=-1, nr_values=1):
    """Each is from charge(). Goes into Raw.send()."""
    return [attribute(A_CHARGES, struct.pack(f"=2Qi4HI{len(keys)}Q", time, 0, cpu, source,
                                             nr_values, len(keys), 0, 0, *keys) + b"".join(each))]


def roll_call(lost=None):
    """Its start, or with @lost its end. Goes into Raw.send()."""
    return [attribute(13, b"") if lost is None else attribute(14, struct.pack("=I", lost))]


def record(kind, payload=b""):
    return struct.pack("=2I", kind, len(payload)) + padded(payload, 8)


class Raw:
    """A file's records. Each method adds one, and returns the file."""

    def __init__(self, *events, interval=MS, split=0, groups=("1 -1 0 0",), lines=()):
        events = [one if one.startswith("event ") else event(one, group=index)
                  for index, one in enumerate(events)]
        text = ["perfgroup-description 1", "target all", f"split {split}", f"interval {interval}",
                *events, *(f"group {group}" for group in groups), *lines, ""]
        self.flags = DELTAS | STREAMED if interval else 0
        self.parts = [b"PERFGRP\n" + struct.pack("=2I", 0x01020304, 1)]
        self.add(DESCRIPTION, "\n".join(text).encode())

    def __bytes__(self):
        return b"".join(self.parts)

    def add(self, kind, payload=b""):
        self.parts.append(record(kind, payload))
        return self

    def baseline(self, *samples, group=1):
        return self.add(BASELINE, struct.pack("=2I", group, 0) + b"".join(samples))

    def start(self, flags=None, tick=0, limit=0, run=0, lost=0):
        return self.add(START, struct.pack(
            "=2I7Q", self.flags if flags is None else flags, run, T0 + tick * MS, WALL * 10**9,
            T0, tick, tick, limit, lost))

    def send(self, *items, **more):
        return self.add(DATAGRAM, datagram(*items, **more))

    def final(self, *samples, group=1, lost=0):
        return self.add(FINAL, struct.pack("=2I", group, lost) + b"".join(samples))

    def end(self, *times):
        """@times are a command's user and system time."""
        return self.add(END, struct.pack(f"={len(times)}Q", *times))


def totals(events, *cpus, **layout):
    """What two seconds of "stat -a" write, from each CPU's values."""
    samples = [sample(values, cpu=cpu, time=T0 + 2000 * MS) for cpu, values in enumerate(cpus)]
    return Raw(*events, interval=0, **layout).start().final(*samples).end()


def stream(events, *ticks):
    """One CPU's cumulative values at ticks 1, 2 and so on."""
    raw = Raw(*events).start()
    for tick, values in enumerate(ticks, 1):
        raw.send(sample(values, tick), passed=tick)
    return raw.end()
