# SPDX-License-Identifier: GPL-2.0-only
"""perfgroup report: time order, steps, and samples that are late or lost."""
import random

import rawfile as r
from harness import Case, pick
from rawfile import MS, T0, Raw, sample, steps

CPUS, GROUPS, TICKS = 3, 2, 60


def interleaved(rng, loss):
    """Every group's CPUs in random bursts. Returns the file, and each count by tick, CPU, event."""
    raw = Raw("a", "b", groups=["1 -1 0 0", "2 -1 0 0"]).start()
    counts = {(tick, cpu, name): rng.randrange(1000)
              for tick in range(1, TICKS + 1) for cpu in range(CPUS) for name in "ab"}
    sent = {(group, cpu): 0 for group in range(GROUPS) for cpu in range(CPUS)}
    total = dict(sent)
    while waiting := [source for source in sent if sent[source] < TICKS]:
        group, cpu = source = rng.choice(waiting)
        burst = []
        for tick in range(sent[source] + 1, min(sent[source] + rng.randint(1, 9), TICKS) + 1):
            total[source] += counts[tick, cpu, "ab"[group]]
            sent[source] = tick
            burst.append(sample([total[source]], tick, cpu=cpu, first_id=group,
                                time=T0 + tick * MS + rng.randrange(5000)))
        if rng.random() >= loss:
            raw.send(*burst, group=group + 1, passed=min(sent[group, n] for n in range(CPUS)))
    for group in range(GROUPS if loss else 0):
        raw.final(*(sample([r.value(total[group, cpu], TICKS * MS)], cpu=cpu, seq=TICKS,
                           first_id=group) for cpu in range(CPUS)), group=group + 1)
    return raw.end(), counts


def with_runs(rng, as_steps):
    """Runs of samples that steps can express. The first of each has news of some kind."""
    raw = Raw("a", r.event("b", level=int(rng.random() < 0.2))).start(tick=3)
    ticks, counts = [0] * CPUS, [2**64 - 2**33] * CPUS
    while waiting := [cpu for cpu in range(CPUS) if ticks[cpu] < TICKS]:
        cpu = rng.choice(waiting)
        ticks[cpu] += rng.choice([0, 0, 2])
        off = ticks[cpu] * rng.choice([0, 0, 100])
        news = dict(flags=rng.choice([0, 0, r.TOGETHER, r.STALE, r.UNCOUNTED, r.WRAPPED]),
                    breaks=ticks[cpu] // 20, missed=ticks[cpu] // 10)
        run, each = [], []
        for _ in range(rng.randint(1, 9)):
            each.append((MS, MS, rng.randrange(2**30), 1))
            ticks[cpu] += 1
            counts[cpu] += each[-1][2]
            run.append(sample([r.value(count, ticks[cpu] * MS + off, ticks[cpu] * MS)
                               for count in (counts[cpu], ticks[cpu])],
                              ticks[cpu], cpu=cpu, **news))
        raw.send(*([run[0], steps(*each[1:])] if as_steps else run),
                 passed=min(ticks) + rng.choice([0, 0, 0, 3]))
    return raw.end()


class Order(Case):
    def test_any_interleaving_prints_in_time_order(self):
        for seed in range(15):
            raw, counts = interleaved(random.Random(seed), 0)
            rows = self.rows(raw, "-A")
            self.assertEqual(pick(rows, "tick cpu event value flags"),
                             [(*key, count, None) for key, count in counts.items()], seed)
            self.assertEqual(pick(rows, "time_ns"), sorted(pick(rows, "time_ns")), seed)

    def test_loss_is_shown_and_totals_stay_exact(self):
        for seed in range(15):
            raw, counts = interleaved(random.Random(seed), 0.3)
            rows = self.rows(raw)
            for name in "ab":
                self.assertEqual(sum(row["value"] for row in rows if row["event"] == name),
                                 sum(counts[key] for key in counts if key[2] == name), seed)
            self.assertEqual(pick(rows, "tick"), sorted(pick(rows, "tick")), seed)
            self.assertRegex(self.notes, "[1-9][0-9]* samples lost")

    def test_a_jump_in_seq_is_counted(self):
        raw = Raw("a").start().send(sample([1], 1), sample([9], 5), sample([9], 5)).end()
        self.assertEqual(pick(self.rows(raw), "tick value lost"), [(1, 1, 0), (5, 8, 3)])

    def test_a_straggler_is_flagged_and_still_counted(self):
        raw = Raw("a").baseline(sample([0], cpu=0), sample([0], cpu=1)).start()
        raw.send(sample([1], 1), sample([2], 2000, seq=2), passed=0)
        raw.send(sample([50], 1, cpu=1), passed=1).end()
        rows = self.rows(raw)
        self.assertEqual(pick(rows, "value flags"),
                         [(1, "partial"), (50, "partial late"), (1, "partial")])
        self.assertEqual(pick(rows, "time_ns"), sorted(pick(rows, "time_ns")))

    def test_steps_give_the_rows_of_whole_samples(self):
        whole = Raw("a", "b").start().send(
            sample([5, 6], 1), sample([6, 2**32 + 5], 2), sample([9, 2**32 + 5], 3)).end()
        short = Raw("a", "b").start().send(
            sample([5, 6], 1), steps((MS, MS, 1, 2**32 - 1), (MS, MS, 3, 0))).end()
        self.assertEqual(pick(self.rows(short), "value"), [5, 6, 1, 2**32 - 1, 3, 0])
        self.assertEqual(self.rows(short), self.rows(whole))

    def test_steps_give_the_rows_of_whole_samples_whatever_came_before(self):
        for seed in range(12):
            whole, short = (with_runs(random.Random(seed), as_steps) for as_steps in (False, True))
            for args in [], ["-A"]:
                rows = self.rows(whole, "--metric", "m=a/seconds", *args)
                self.assertGreater(len(rows), TICKS)
                self.assertEqual(self.rows(short, "--metric", "m=a/seconds", *args), rows, seed)

    def test_overflows_merge_by_time(self):
        def overflow(cpu, seq, time, ip):
            return sample([r.value(100 * seq)], cpu=cpu, seq=seq, time=T0 + time, key=ip,
                          flags=r.OVERFLOW)
        raw = Raw("a", interval=0, groups=["1 -1 1 1"]).start(r.STREAMED)
        raw.send(overflow(0, 1, 10, 1), overflow(0, 2, 30, 2**64 - 1), passed=T0 + 5)
        raw.send(overflow(1, 1, 20, 16), overflow(1, 2, 40, 3), overflow(1, 3, 40, 4),
                 passed=T0 + 50).end()
        self.assertEqual(pick(self.rows(raw), "time_ns cpu ip value"), [
            (10, 0, "0x1", 100), (20, 1, "0x10", 100), (30, 0, "0xffffffffffffffff", 200),
            (40, 1, "0x3", 200), (40, 1, "0x4", 300)])

    def test_an_overflow_step_has_its_own_address(self):
        raw = Raw("a", interval=0, groups=["1 -1 1 1"]).start(r.STREAMED)
        raw.send(sample([r.value(100)], seq=1, time=T0 + 10, key=1, flags=r.OVERFLOW),
                 r.overflow_steps((2**64 - 2, 5, 5, 100), (16, 7, 7, 101)), passed=T0 + 50).end()
        self.assertEqual(pick(self.rows(raw), "time_ns ip value lost"), [
            (10, "0x1", 100, 0), (15, "0xfffffffffffffffe", 200, 0), (22, "0x10", 301, 0)])

    def test_the_lower_interval_count_wins(self):
        raw = Raw("a").start(limit=3).send(*(sample([n], n) for n in range(1, 9))).end()
        for args, ticks in ([], 3), (["--interval-count=2"], 2), (["--interval-count=5"], 3):
            self.assertEqual(len(self.rows(raw, *args)), ticks)

    def test_the_last_row_of_a_process_has_all_that_is_left(self):
        def tasks(count, tick, group, **more):
            return sample([r.value(count, 9 * MS)], tick, source=r.TASKS, first_id=group, **more)

        raw = Raw("a", "b", groups=["1 -1 0 0", "2 -1 0 0"]).start()
        raw.send(tasks(5, 1, 1), tasks(7, 2, 1), tasks(8, 3, 1), group=2, passed=3)
        raw.send(tasks(10, 1, 0), tasks(30, 2, 0, flags=r.GONE), tasks(70, 3, 0, flags=r.GONE),
                 passed=3)
        self.assertEqual(pick(self.rows(raw), "raw"), [10, 5, 60, 3], "cut off here")
        for group, count in enumerate((100, 9)):
            raw.final(tasks(count, 0, group, seq=3, time=T0 + 4 * MS, flags=r.GONE),
                      group=group + 1)
        self.assertEqual(pick(self.rows(raw.end()), "tick event raw status lost"),
                         [(1, "a", 10, "ok", 0), (1, "b", 5, "ok", 0),
                          (2, "a", 90, "gone", 0), (2, "b", 4, "gone", 0)])
