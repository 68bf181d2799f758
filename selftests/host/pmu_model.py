# SPDX-License-Identifier: GPL-2.0-only
"""A multiplexed PMU under a known load, and the samples that the module makes of it."""
import bisect
import random

import rawfile as r
from rawfile import MS, T0

BATCH_ROTATIONS = 16


class Load:
    """Counts at one rate after another. Each phase is (nanoseconds, counts a nanosecond)."""

    def __init__(self, phases):
        self.starts, self.rates, self.sums = [0], [], [0]
        for length, rate in phases:
            self.starts.append(self.starts[-1] + length)
            self.rates.append(rate)
            self.sums.append(self.sums[-1] + length * rate)

    def until(self, time):
        phase = min(bisect.bisect_right(self.starts, time), len(self.rates)) - 1
        return int(self.sums[phase] + (time - self.starts[phase]) * self.rates[phase])


def steady(rate=1):
    return Load([(MS, rate)])


def periodic(busy, period, length):
    return Load([(busy, 1), (period - busy, 0.001)] * (length // period + 1))


def bursts(seed, mean, length):
    draw = random.Random(seed).expovariate
    return Load((int(draw(1 / mean) * times) + 1, rate) for _ in range(length // mean)
                for times, rate in ((1, 1), (3, 0.001)))


class Member:
    def __init__(self):
        self.count = self.enabled = self.running = 0
        self.missed = self.covered = self.seen = 0
        self.mark = self.previous = None
        self.spread = (0, 0, 0)

    def end_batch(self):
        """The sums of struct perfgroup_spread."""
        now = self.count, self.enabled, self.running
        count, enabled, running = (a - b for a, b in zip(now, self.mark or now))
        if self.mark and not 0 < running < enabled:
            return
        if self.previous and self.previous[1]:
            before, earlier = self.previous
            both = running + earlier
            squares, weight, batches = self.spread
            self.spread = (squares + ((count * earlier - before * running) // both) ** 2,
                           weight + running * earlier // both, batches + 1)
        self.mark, self.previous = now, (count, running)

    def value(self):
        """As in the module, time off the PMU is scaled only once the member has run again."""
        off = self.enabled - self.running
        if self.running != self.seen:
            self.missed += (off - self.covered) * self.count // self.running
            self.covered, self.seen = off, self.running
        state = r.OK if not off else r.SCALED if self.running else r.NOT_COUNTED
        return r.value(self.count, self.enabled, self.running, self.count + self.missed, state)


class Pmu:
    """@events take turns on @counters, at random times or, without a seed, every 4 ms."""

    def __init__(self, load, events=14, counters=7, seed=None, mean=MS):
        self.load, self.counters, self.mean = load, counters, mean
        self.members = [Member() for _ in range(events)]
        self.random = None if seed is None else random.Random(seed)
        self.time = self.turn = 0
        self.rotation, self.look = self.slice(), MS

    def slice(self):
        return int(self.mean * self.random.uniform(0.1, 1.9)) if self.random else 4 * MS

    def run_until(self, end):
        while self.time < end:
            stop = min(end, self.rotation, self.look)
            count = self.load.until(stop) - self.load.until(self.time)
            for index, member in enumerate(self.members):
                member.enabled += stop - self.time
                if (index + self.turn) % len(self.members) < self.counters:
                    member.count += count
                    member.running += stop - self.time
            self.time = stop
            if stop == self.rotation:
                self.turn += 1
                self.rotation += self.slice()
            if stop == self.look:
                self.look += BATCH_ROTATIONS * self.mean + self.slice() // 4
                for member in self.members:
                    member.end_batch()

    def sample(self, time, tick=0, **more):
        self.run_until(time)
        spreads = [member.spread for member in self.members] if self.random else None
        return r.sample([member.value() for member in self.members], tick, time=T0 + time,
                        spreads=spreads, **more)


def names(pmu):
    return [f"e{index}" for index in range(len(pmu.members))]


def total(length, *cpus):
    """What "stat -a" records."""
    samples = (pmu.sample(length, cpu=cpu) for cpu, pmu in enumerate(cpus))
    return r.Raw(*names(cpus[0]), interval=0).start().final(*samples).end()


def stream(interval, ticks, *cpus, **layout):
    """What "stat -a -I" records, without its end."""
    raw = r.Raw(*names(cpus[0]), interval=interval, **layout).start()
    for tick in range(1, ticks + 1):
        raw.send(*(pmu.sample(tick * interval, tick, cpu=cpu) for cpu, pmu in enumerate(cpus)),
                 passed=tick)
    return raw
