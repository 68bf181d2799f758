# SPDX-License-Identifier: GPL-2.0-only
"""perfgroup report under multiplexing, against a simulated PMU with a known truth."""
import math
import os
import re
import select
import statistics
import subprocess

import pmu_model as model
import rawfile as r
from harness import OUT, TOP, Case, json_lines, pick
from pmu_model import Load, Pmu
from rawfile import MS, T0, Raw, event, sample, stream, value
from test_formats import read_prometheus

SECOND = 1000 * MS
BATCHES = 3000
FLOOR = float(re.search(r"define MARGIN_FLOOR (\S+)",
                        (TOP / "helper/rows/margin.h").read_text())[1])


def spread(variance, batches=BATCHES):
    return variance * batches * 4 * MS, batches * 4 * MS, batches


def half(count):
    """Two seconds, of which one was counted."""
    return value(count, 2 * SECOND, SECOND, 2 * count, r.SCALED)


def expected(variance, count, t=1.961):
    """The margin of half(count)."""
    return math.hypot(t * math.sqrt(variance * 4 * SECOND), FLOOR * count)


def total(events, *samples, **layout):
    return Raw(*events, interval=0, **layout).start().final(*samples).end()


def noisy(*counts, variance=10000, batches=BATCHES, **more):
    return sample([half(count) for count in counts], time=T0 + 2 * SECOND,
                  spreads=[spread(variance, batches)] * len(counts), **more)


def loads(length):
    return [model.steady(), Load([(length // 2, 1), (length, 0.2)]), model.bursts(1, MS, length),
            *(model.periodic(period * MS // 4, period * MS, length) for period in (1, 4, 16, 25))]


class Margins(Case):
    def near(self, got, wanted):
        self.assertAlmostEqual(got / wanted, 1, delta=0.01)

    def margins(self, raw, *args):
        return pick(self.rows(raw, *args), "margin")

    def judge(self, rows, truths):
        errors = [abs(row["value"] - truth) for row, truth in zip(rows, truths, strict=True)]
        margins = pick(rows, "margin")
        self.assertGreaterEqual(len(rows), 200)
        self.assertGreaterEqual(statistics.mean(a <= b for a, b in zip(errors, margins)), 0.9)
        self.assertLessEqual(statistics.median(margins),
                             3 * math.sqrt(statistics.mean(error**2 for error in errors)))

    def test_totals_are_covered(self):
        for events, counters in (14, 7), (8, 7), (4, 1):
            rows, truths = [], []
            for seed, load in enumerate(loads(SECOND) * 8):
                rows += self.rows(model.total(SECOND, Pmu(load, events, counters, seed)))
                truths += [load.until(SECOND)] * events
            self.judge(rows, truths)

    def test_intervals_are_covered(self):
        for interval in MS, 10 * MS, 100 * MS:
            rows, truths = [], []
            for seed, load in enumerate(loads(SECOND)):
                raw = model.stream(interval, 600 * MS // interval, Pmu(load, seed=seed)).end()
                more = [row for row in self.rows(raw)
                        if row["time_ns"] > 200 * MS and row["status"] == "scaled"]
                rows += more
                truths += [load.until(time) - load.until(time - interval)
                           for time in pick(more, "time_ns")]
            self.judge(rows, truths)

    def test_the_formula(self):
        self.near(*self.margins(total("a", noisy(10**8))), expected(10000, 10**8))
        self.near(*self.margins(total([event("a", scale=0.5)], noisy(10**8))),
                  expected(10000, 10**8) / 2)

    def test_a_steady_load_has_the_floor(self):
        self.near(*self.margins(total("a", noisy(10**10, variance=0))), FLOOR * 10**10)

    def test_a_rare_event_is_as_noisy_as_chance(self):
        self.near(*self.margins(total("a", noisy(99, variance=0))), 40)

    def test_few_batches_widen_it(self):
        self.near(*self.margins(total("a", noisy(10**8, batches=4))), expected(10000, 10**8, 3.22))

    def test_variances_of_cpus_add(self):
        raw = total("a", noisy(10**6), noisy(10**6, cpu=1, variance=30000), sample([5], cpu=2))
        self.near(*self.margins(raw), expected(40000, 2 * 10**6))
        self.assertEqual(self.margins(raw, "-A")[2], 0)

    def test_spreads_lie_between_the_name_and_the_wraps(self):
        for split, source in (r.SPLIT_THREADS, r.THREAD), (r.SPLIT_CGROUPS, r.CGROUP):
            one = noisy(10**8, source=source, key=3, name=b"web", flags=r.WRAPPED,
                        variance=10**12)
            self.near(*self.margins(total("a", one, split=split, lines=["cgroups web"])),
                      expected(10**12, 10**8))

    def test_a_sample_without_room_for_its_spreads_is_damaged(self):
        self.refused(["report", "-"], "damaged",
                     data=bytes(total("a", sample([half(5)], flags=r.SPREADS))))

    def test_unknown_is_never_small(self):
        never = sample([value(0, SECOND, 0)], cpu=1)
        for samples in ([sample([half(9)])], [noisy(9, batches=0)], [noisy(9, batches=3)],
                        [noisy(0, variance=0)], [never], [noisy(9), never],
                        [noisy(9), sample([half(9)], cpu=1)]):
            self.assertEqual(self.margins(total("a", *samples), "--metric", "m=2*a"), [None] * 2)

    def test_a_stream_that_returns_to_the_grid_loses_its_margins(self):
        raw = Raw("a", interval=SECOND).start()
        for tick, batches in enumerate((60, 120, 120), 1):
            raw.send(sample([value(tick * 1000, tick * SECOND, tick * SECOND // 2)], tick,
                            spreads=[spread(1, batches)]), passed=tick)
        self.assertEqual([one is None for one in self.margins(raw.end())], [False, False, True])

    def test_an_interval_forgets_old_noise(self):
        load = Load([(2 * MS, 1), (14 * MS, 0)] * 60 + [(MS, 1)])
        rows = self.rows(model.stream(100 * MS, 25, Pmu(load, seed=1)).end())
        self.assertGreater(rows[8 * 14]["margin"], 0.05 * rows[8 * 14]["value"])
        self.assertLess(rows[-1]["margin"], 0.02 * rows[-1]["value"])

    def test_metrics(self):
        def margins(flags):
            raw = total([event("a", braced=1), event("b", braced=1)],
                        noisy(10**8, 10**8, flags=flags), groups=["1 -1 1 0"])
            return self.margins(raw, *(f"--metric=m={text}" for text in
                                       ("a/b", "a+b", "a/seconds", "a-a", "7")))[2:]
        one = expected(10000, 10**8)
        for flags, ratio, both in (0, 2, 2), (r.TOGETHER, math.sqrt(0.2), math.sqrt(3.8)):
            got = margins(flags)
            for index, wanted in enumerate((ratio * one / (2 * 10**8), both * one, one / 2)):
                self.near(got[index], wanted)
            self.assertEqual(got[3:], [0, 0])

    def test_each_format(self):
        raw = total("abc", sample([half(125 * 10**6), half(7), value(7)],
                                  spreads=[spread(10000), (0, 0, 0), (0, 0, 0)]))
        margin = self.margins(raw)[0]
        self.assertEqual([line.split("%", 1)[1] for line in self.report(raw).splitlines()[4:7]],
                         [f"  ± {expected(10000, 125 * 10**6) / 2.5e6:.1f}%", "  ± ?", ""])
        self.assertEqual([line.split(",")[-2] for line in
                          self.report(raw, "--format", "csv").splitlines()],
                         ["margin", str(margin), "", "0"])
        known, unknown = read_prometheus(self.report(raw, "--format", "prometheus"), "margin")
        self.near(known.value, margin)
        self.assertTrue(math.isnan(unknown.value))

    def test_a_counter_has_the_margin_of_its_total(self):
        load = model.periodic(MS, 4 * MS, SECOND)
        whole = self.margins(model.total(SECOND, Pmu(load, seed=1)))
        text = self.report(model.stream(10 * MS, 100, Pmu(load, seed=1)).end(),
                           "--format", "prometheus")
        for series, margin in zip(read_prometheus(text, "margin"), whole, strict=True):
            self.near(series.value, margin)


class Rows(Case):
    def sums(self, rows):
        return [sum(row["value"] for row in rows if row["event"] == name)
                for name in dict.fromkeys(pick(rows, "event"))]

    def test_each_row_of_a_steady_load_is_its_interval(self):
        for interval, seed in (MS, None), (MS, 1), (MS // 10, 2), (10 * MS, None), (50 * MS, 3):
            pmu = Pmu(model.steady(), seed=seed)
            rows = self.rows(model.stream(interval, 200, pmu).end())
            self.assertEqual(pick(rows, "value"), [interval] * 200 * 14)
            self.assertEqual(sum(pick(rows, "raw")), sum(one.count for one in pmu.members))
            self.assertEqual(sum(pick(rows, "running_ns")), 7 * 200 * interval)
            self.assertEqual(pick(rows, "flags"), [None if running else "interpolated"
                                                   for running in pick(rows, "running_ns")])

    def test_every_ending_has_the_last_rows(self):
        def recording():
            return model.stream(MS, 90, Pmu(model.steady(), seed=1))
        pmu = Pmu(model.steady(), seed=1)
        read = model.stream(MS, 90, pmu).final(pmu.sample(90 * MS + 5000, seq=90)).end()
        for raw, args, length in ((recording(), [], 90 * MS), (read, [], 90 * MS + 5000),
                                  (recording().end(), ["--interval-count", "70"], 70 * MS)):
            self.assertEqual(self.sums(self.rows(raw, *args)), [length] * 14)

    def test_a_thread_that_ends_off_the_pmu(self):
        raw = Raw("a", split=r.SPLIT_THREADS).start()
        for tick, flags in (1, 0), (2, 0), (3, r.GONE):
            raw.send(sample([value(500, tick * MS, MS)], tick, source=r.THREAD, key=3, name=b"t",
                            flags=flags), passed=tick)
        self.assertEqual(pick(self.rows(raw.end()), "value status"),
                         [(500, "ok"), (500, "scaled"), (500, "gone")])

    def test_cpus_keep_their_own_rates(self):
        cpus = [Pmu(model.steady(rate), 2, 1, seed=rate) for rate in (1, 10, 100)]
        rows = self.rows(model.stream(MS, 100, *cpus).end())
        self.assertEqual(set(pick(rows, "value")), {111 * MS})

    def test_a_change_of_load_stays_where_it_was(self):
        load = Load([(200 * MS, 0), (200 * MS, 1), (MS, 0)])
        rows = self.rows(model.stream(MS, 600, Pmu(load, seed=1)).end())
        for tick, count in pick(rows, "tick value"):
            self.assertLessEqual(count, MS)
            if min(abs(tick - 200), abs(tick - 400)) > 20:
                self.assertEqual(count, MS if 200 < tick < 400 else 0)
        self.assertAlmostEqual(statistics.mean(self.sums(rows)) / (200 * MS), 1, delta=0.01)

    def test_a_hole_takes_from_both_sides(self):
        rows = self.rows(stream("a", [value(0, 9 * MS, 8 * MS)], [value(0, 10 * MS, 8 * MS)],
                                [value(800, 18 * MS, 16 * MS)]))
        self.assertEqual(pick(rows, "value"), [0, 50, 800])

    def test_fractions_of_a_count_add_up(self):
        rows = self.rows(model.stream(MS // 10, 4000, Pmu(model.steady(2e-6), 2, 1, 1)).end())
        self.assertAlmostEqual(sum(self.sums(rows)) / 1600, 1, delta=0.03)

    def test_an_event_that_has_not_run_for_long_is_not_counted(self):
        def running(tick):
            return (min(tick, 10) + max(tick - 900, 0)) * MS
        ticks = ([value(running(tick), tick * MS, running(tick))] for tick in range(1, 911))
        rows = self.rows(stream("a", *ticks))
        self.assertEqual(pick(rows, "value"), [MS] * 260 + [None] * 390 + [MS] * 260)
        self.assertEqual(pick(rows, "status flags margin")[400], ("not-counted", None, None))

    def test_a_sum_with_a_hole_is_partial(self):
        raw = Raw("a").start().send(sample([5], 1), sample([value(0, MS, 0)], 1, cpu=1)).end()
        self.assertEqual(pick(self.rows(raw), "value flags margin"), [(5, "partial", None)])

    def test_rows_do_not_wait_for_ever(self):
        ticks = ([value(0, tick * MS, 0), tick] for tick in range(1, 1001))
        with subprocess.Popen([OUT / "perfgroup", "report", "-", "--format", "json"], env=self.env,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as report:
            os.write(report.stdin.fileno(), b"".join(stream("ab", *ticks).parts[:-600]))
            came = select.select([report.stdout], [], [], 20)[0]
            self.assertEqual(len(json_lines(report.communicate()[0].decode())), 2 * 401)
        self.assertTrue(came)

    def test_datagrams_do_not_change_rows(self):
        load = model.bursts(1, MS, SECOND)
        pmu = Pmu(load, seed=1)
        raw = Raw(*model.names(pmu)).start()
        for first in range(1, 301, 30):
            raw.send(*(pmu.sample(tick * MS, tick) for tick in range(first, first + 30)),
                     passed=first + 29)
        self.assertEqual(self.rows(raw.end()),
                         self.rows(model.stream(MS, 300, Pmu(load, seed=1)).end()))

    def test_metrics_use_the_rows(self):
        raw = model.stream(MS, 50, Pmu(model.steady(), 2, 1)).end()
        rows = self.rows(raw, "--metric", "m=e0/e1")[2::3]
        self.assertEqual(set(pick(rows, "value flags together")), {(1, "interpolated", False)})

    def test_the_totals_of_a_kept_group_are_the_modules(self):
        pmu = Pmu(model.bursts(1, MS, SECOND), seed=1)
        raw = model.stream(MS, 100, pmu, lines=["name n"]).end()
        series = read_prometheus(self.report(raw, "--format", "prometheus"), "events_total")
        self.assertEqual([one.value for one in series], [one.value()[3] for one in pmu.members])


class Strata(Case):
    def test_rows_take_the_modules_estimate_between_samples_that_are_up_to_date(self):
        raw = Raw("e", interval=MS).start()
        # The event runs for half of each tick and counts 100. The module knows of a burst in each.
        for tick, is_up_to_date in enumerate([1, 1, 0, 1, 1], 1):
            counts = value(100 * tick, MS * tick, MS // 2 * tick, 1000 * tick, r.SCALED)
            flags = r.STRATA | r.UP_TO_DATE * is_up_to_date
            raw.send(sample([counts], tick, spreads=[(0, 0, 0, flags)]), passed=tick)
        self.assertEqual(pick(self.rows(raw), "value"), [1000, 1000, 200, 200, 1000])

    def test_a_metric_follows_the_estimate(self):
        counts = value(100, 2 * SECOND, SECOND, 5000, r.SCALED)
        raw = total(["e"], sample([counts], time=T0 + 2 * SECOND, spreads=[(0, 0, 0, r.STRATA)]))
        self.assertEqual(pick(self.rows(raw, "--metric", "twice=2*e"), "value"), [5000, 10000])

    def test_a_standstill_is_not_a_slower_cpu(self):
        values = [value(2 * SECOND, 2 * SECOND), half(15 * SECOND // 8)]
        raw = total([event("task-clock", unit="msec", scale=1e-6), "cycles"],
                    sample(values, time=T0 + 2 * SECOND,
                           spreads=[(0, 0, 0), (*spread(1), 0, 2**16 // 16)]))
        self.assertRegex(self.report(raw), r"3750000000 .* ~2\.000 GHz")


class Groups(Case):
    def metric(self, text, running):
        def group(number, first, *counts):
            values = [value(count, 2 * MS, running, count * 2 * MS // running) for count in counts]
            raw.final(sample(values, flags=r.TOGETHER, first_id=first), group=number)
        raw = Raw(*(event(name, group=index // 2, braced=1) for index, name in enumerate("abac")),
                  interval=0, groups=["1 -1 1 0", "2 -1 1 0"]).start()
        group(1, 0, 10, 20)
        group(2, 2, 40, 40)
        return pick(self.rows(raw.end(), "--metric", f"m={text}"), "value together")[-1]

    def test_a_metric_prefers_one_group(self):
        self.assertEqual(self.metric("c/a", MS), (1, True))
        self.assertEqual(self.metric("b/a", MS), (2, True))

    def test_a_metric_across_groups_is_together_only_if_all_ran_all_the_time(self):
        self.assertEqual(self.metric("c/b", MS), (2, False))
        self.assertEqual(self.metric("c/b", 2 * MS), (2, True))

    def test_waiting_is_advised_only_after_a_brief_count(self):
        for enabled, is_advised in (5 * MS, True), (SECOND, False):
            self.rows(r.totals("a", [value(0, enabled, 0)]))
            self.assertIn("fewer events", self.notes)
            self.assertEqual("for longer" in self.notes, is_advised)
