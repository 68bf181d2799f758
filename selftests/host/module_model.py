# SPDX-License-Identifier: GPL-2.0-only
"""A group's samples and streams for some Work, as docs/netlink.md defines them."""
import collections
import struct
from dataclasses import dataclass

import rawfile as r
from work import CLOCKS, FOR_EVER

TARGET_CPUS, TARGET_THREADS = 0, 1
OPTION_PER_CPU = 1


@dataclass(eq=False)
class Source:
    kind: int
    threads: list
    key: int = 0
    cpu: int = -1
    tid: int = 0
    pid: int = None
    name: str = None
    end: int = FOR_EVER


class Group:
    def __init__(self, work, number, events, target, split, pids, cpus, interval, options, history):
        self.work, self.number, self.events, self.split = work, number, events, split
        self.interval, self.history_ns, self.cpus = interval, history, cpus
        self.threads = [thread for thread in work.threads if target == TARGET_CPUS or
                        (thread.tid if target == TARGET_THREADS else thread.pid) in pids]
        self.end = max(thread.end for thread in self.threads) if pids else FOR_EVER
        self.sources = list(self.make_sources(target, options))
        self.enabled = []  # [from, to]
        self.origin = 0
        self.kept_at = None
        self.slept = lambda: 0
        self.ticks = collections.defaultdict(set)  # by source: those in which it had a sample
        self.streams = {}  # by (every, is_compact)
        self.history = []
        if history:
            self.stream(1, True, 0).takers.append(self.history.append)

    def make_sources(self, target, options):
        if self.split or target == TARGET_CPUS:
            yield from (Source(r.CPU, self.work.threads, cpu=cpu) for cpu in self.cpus)
        if target != TARGET_CPUS and self.split < r.SPLIT_THREADS:
            yield Source(r.TASKS, self.threads, end=self.end)
        for key, thread in enumerate(self.threads, 1):
            family = [one for one in self.threads if one.pid == thread.pid]
            if self.split == r.SPLIT_THREADS:
                yield Source(r.THREAD, [thread], key, -1, thread.tid, thread.pid, thread.comm,
                             thread.end)
            elif self.split == r.SPLIT_PROCESSES and thread is family[0]:
                yield Source(r.PROCESS, family, key, -1, thread.pid, thread.pid, thread.comm,
                             max(one.end for one in family))
        for key, path in enumerate(self.work.cgroups() * (self.split == r.SPLIT_CGROUPS), 1):
            for cpu in self.cpus if options & OPTION_PER_CPU else [-1]:
                yield Source(r.CGROUP, [one for one in self.threads if one.is_in(path)], key, cpu,
                             name=path, end=self.work.removals.get(path, FOR_EVER))

    def is_enabled(self):
        return bool(self.enabled) and self.enabled[-1][1] == FOR_EVER

    def enable(self, now):
        if not self.is_enabled():
            self.enabled.append([now, FOR_EVER])

    def disable(self, now):
        if not self.is_enabled():
            return
        self.enabled[-1][1] = now
        for stream in self.streams.values():
            if self.kept_at is not None and self.interval and stream.takers:
                stream.close_tick(now)

    def paused(self):
        """The length of the pauses that have ended."""
        ends = [self.kept_at, *(end for _, end in self.enabled)]
        return sum(start - end for (start, _), end in zip(self.enabled, ends) if end is not None)

    def spans(self, since, until):
        return [(max(start, since), min(end, until)) for start, end in self.enabled
                if start < until and end > since]

    def values(self, source, until, since=0, cpu=None):
        """Its time, and then its counts."""
        spans = self.spans(since, until)
        cpus = [cpu] if cpu is not None else self.cpus if source.cpu < 0 else [source.cpu]
        time = sum(end - start for start, end in spans) if source.kind == r.CPU else \
            sum(thread.time(spans, cpus) for thread in source.threads)
        return time, *(time if event in CLOCKS else
                       sum(thread.count(event, spans, cpus) for thread in source.threads)
                       for event, _ in self.events)

    def sample(self, source, now, tick, seq, totals_at=None, stamp=None):
        time, *counts = self.values(source, now if totals_at is None else totals_at)
        return r.sample([r.value(count, time) for count in counts], tick, source=source.kind,
                        cpu=source.cpu, seq=seq, time=stamp or now, key=source.key, tid=source.tid,
                        pid=source.pid, name=source.name and source.name.encode(),
                        flags=r.TOGETHER | (r.GONE if source.end <= now else 0),
                        ids=[index for _, index in self.events])

    def read(self, now):
        for stream in self.streams.values():
            stream.flush(now)
        ended = [source for source in self.sources if source.name and source.end <= now]
        sources = [source for source in self.sources if source not in ended and
                   (not source.name or self.values(source, now)[0])]
        if self.split in (r.SPLIT_THREADS, r.SPLIT_PROCESSES):
            sources.append(Source(r.EXITED, [one for source in ended for one in source.threads]))
        stopped = min(now, self.enabled[-1][1]) if self.enabled else now
        return b"".join(self.sample(source, now, 0, len(self.ticks[source]),
                                    stamp=now if self.split and source.kind != r.CPU else stopped)
                        for source in sources)

    def stream(self, every, is_compact, now):
        key = every, is_compact and every == 1
        if key not in self.streams or not self.streams[key].takers or every > 1:
            self.streams[key] = Stream(self, *key, now)
        return self.streams[key]


class Stream:
    def __init__(self, group, every, is_compact, now):
        self.group, self.every, self.is_compact = group, every, is_compact
        self.ticks = group.ticks if every == 1 else collections.defaultdict(set)
        self.takers = []  # each is called with a datagram
        self.sent = {}  # by source: the time up to which its counts have been sent
        self.began = self.time = now
        self.passed = 0
        self.times = None  # as of that tick
        self.sending = set()  # the sources that are in the coming datagram
        self.behind = {}  # by taker: the sources of which it has missed something

    def next_tick(self):
        """Its number and its time."""
        group = self.group
        if not (group.interval and group.is_enabled() and self.takers):
            return 0, FOR_EVER
        interval = group.interval * self.every
        tick = max(self.passed,
                   (max(self.time, group.enabled[-1][0]) - group.origin) // interval) + 1
        return tick, group.origin + tick * interval

    def send(self, items, passed=None):
        """A taker returns False if its socket is full, and then has to catch up."""
        most = self.group.work.items_in_a_datagram
        for first in range(0, len(items) or 1, most):
            datagram = self.datagram(items[first:first + most],
                                     passed if first + most >= len(items) else None)
            for take in self.takers:
                if take in self.behind or take(datagram) is False:
                    self.behind.setdefault(take, set()).update(self.sending)
        self.sending.clear()

    def datagram(self, items, passed):
        return r.datagram(*items, *[self.times] * bool(passed), passed=passed,
                          group=self.group.number)

    def catch_up(self, take):
        """The latest sample of each thread or cgroup that it has missed."""
        items = [self.group.sample(source, self.time, min(self.passed, max(self.ticks[source])),
                                   len(self.ticks[source]), stamp=self.time + 1)
                 for source in self.group.sources
                 if self.group.split and source.kind != r.CPU and source in self.behind[take]]
        if take(self.datagram(items, self.passed)) is not False:
            del self.behind[take]

    def next_sample(self, source, now, tick, **more):
        self.ticks[source].add(tick or now)
        self.sending.add(source)
        return self.group.sample(source, now, tick, len(self.ticks[source]), **more)

    def charges(self, source, since, now, tick):
        """Those of a source that has run, with a sample before its first and after its last."""
        group = self.group
        now = min(now, source.end - 1)
        self.ticks[source].add(tick or now)
        self.sending.add(source)
        if source not in self.sent:
            yield self.next_sample(source, now - 1, tick, totals_at=since)
        each = [(cpu, group.values(source, now + (now == source.end - 1), since, cpu))
                for cpu in group.cpus if source.cpu in (-1, cpu)]
        yield r.charges([source.key], now, *(r.charge(tick, cpu, *words) for cpu, words in each
                                             if words[0]),
                        source=source.kind, cpu=source.cpu, nr_values=len(group.events))

    def news(self, source, now, tick):
        since = self.sent.get(source, self.began)
        has_run = self.group.values(source, now, since)[0]
        has_ended = since < source.end <= now and self.group.values(source, now)[0]
        if source.kind != r.CPU and self.group.split and self.is_compact:
            if has_run:
                yield from self.charges(source, since, now, tick)
            if has_ended:
                yield self.next_sample(source, now, tick)
        elif has_run or has_ended or (not source.name and since < source.end):
            yield self.next_sample(source, now, tick)
        if has_run or has_ended:
            self.sent[source] = now

    def take_tick(self):
        self.take(*self.next_tick())

    def close_tick(self, now):
        coming = (now - self.group.origin) // (self.group.interval * self.every) + 1
        if coming > self.passed and now > self.time:
            self.take(coming, now)

    def take(self, tick, now):
        self.passed, self.time, slept = tick, now, self.group.slept()
        self.times = r.times(self.group.paused(), r.WALL * 10**9 - r.T0 + slept, slept,
                             0 if self.group.is_enabled() else now)
        self.send([item for source in self.group.sources
                   for item in self.news(source, now, tick)], tick)
        for take in set(self.behind) & set(self.takers):
            self.catch_up(take)

    def flush(self, now):
        """A read sends the last samples of what has ended, since it lacks those."""
        for take in set(self.behind) & set(self.takers):
            self.catch_up(take)
        items = [item for source in self.group.sources if source.name and source.end <= now
                 for item in self.news(source, now, self.passed + 1 if self.group.interval else 0)]
        if items:
            self.send(items)


def members_of(data, size):
    """Each as ((type, config), id)."""
    each = (struct.unpack_from("=2I5QI", data, at) for at in range(0, len(data), size))
    return [((one[0], one[2]), one[7]) for one in each]
