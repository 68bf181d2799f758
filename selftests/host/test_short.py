# SPDX-License-Identifier: GPL-2.0-only
"""perfgroup report: counts that are short, recovered after a loss, or beyond 64 bits."""
import rawfile as r
from harness import Case, json_lines, pick, strict_json
from rawfile import MS, T0, Raw, event, roll_call, sample, steps, stream, totals, value
from test_formats import read_csv, read_prometheus


def cgroups(*lines, **more):
    return Raw("a", split=r.SPLIT_CGROUPS, lines=["cgroup-regex '[a-w].*'", *lines], **more)


def cgroup(name, key, count, tick=0, **more):
    return sample([value(count, count)], tick, source=r.CGROUP, key=key, name=name, **more)


class Reader(Case):
    def series(self, raw, family, *args, label="cgroup"):
        text = self.report(raw, "--format", "prometheus", *args)
        return [(one.labels.get(label), one.value) for one in read_prometheus(text, family)]

    def one_note(self, phrase):
        self.assertEqual([phrase in line for line in self.notes.splitlines()], [True], self.notes)


class PerCpu(Reader):
    def test_a_cgroup_is_summed_or_divided(self):
        raw = cgroups("per-cpu 1").start().send(
            cgroup(b"a", 7, 5, 1, cpu=0), cgroup(b"a", 7, 6, 1, cpu=1),
            cgroup(b"a", 7, 6, 2, cpu=0, flags=r.GONE),
            cgroup(b"a", 7, 9, 3, cpu=1, seq=2, flags=r.GONE), passed=3).end()
        self.assertEqual(pick(self.rows(raw), "tick cpu value status"),
                         [(1, None, 11, "ok"), (2, None, 1, "ok"), (3, None, 3, "gone")])
        self.assertEqual(pick(self.rows(raw, "-A"), "tick cpu value status"),
                         [(1, 0, 5, "ok"), (1, 1, 6, "ok"), (2, 0, 1, "gone"), (3, 1, 3, "gone")])

    def test_a_removed_cgroup_has_one_total_over_many_cpus(self):
        raw = cgroups("per-cpu 1", interval=0).start(r.STREAMED)
        for cpu in range(300):
            raw.send(cgroup(b"a", 7, 1, cpu=cpu, seq=1, flags=r.GONE))
        self.assertEqual(pick(self.rows(raw.end()), "value status"), [(300, "gone")])

    def test_a_group_for_each_cpu_still_opens(self):
        raw = cgroups(groups=["1 0 0 0", "2 1 0 0"]).start()
        raw.send(cgroup(b"a", 7, 5, 1)).send(cgroup(b"a", 7, 6, 1), group=2).end()
        self.assertEqual(pick(self.rows(raw, "-A"), "cpu value"), [(0, 5), (1, 6)])

    def test_only_a_cpu_that_is_not_quiet_is_missed(self):
        raw = cgroups("cgroups a").baseline(
            *(sample([0], cpu=cpu) for cpu in range(3)), cgroup(b"a", 7, 0)).start()
        raw.send(*(sample([0], tick) for tick in range(1, 7)), sample([0], 1, cpu=1, flags=r.QUIET),
                 sample([0], 4, cpu=1, seq=2), sample([0], 6, cpu=1, seq=3), passed=6).end()
        self.assertEqual([row["tick"] for row in self.rows(raw) if "partial" in row["flags"]], [5])

    def test_cpus_of_all_kinds_add_up_as_their_own_rows_do(self):
        kinds = [lambda n: [n, 2 * n], lambda n: [3 * n, value(0, 0, state=r.ABSENT)],
                 lambda n: [value(n, 4 * n, n, 4 * n), 5 * n]]
        raw = Raw("a", "b").start()
        for cpu, kind in enumerate([0, 0, 1, 1, 0, 2, 2, 0]):
            raw.send(*(sample(kinds[kind](tick), tick, cpu=cpu, time=T0 + tick * MS + cpu % 5,
                              missed=tick) for tick in (1, 2)))
        rows, parts = self.rows(raw.end()), self.rows(raw, "-A")
        self.assertEqual(pick(rows, "time_ns missed flags"),
                         [(tick * MS + 4, 8, None) for tick in (1, 1, 2, 2)])
        for row in rows:
            own = [one for one in parts if pick([one], "tick event") == pick([row], "tick event")]
            for key in "value", "raw", "enabled_ns", "running_ns":
                self.assertEqual(row[key], sum(pick(own, key)))


class Short(Reader):
    def test_a_late_account_is_partial_from_zero(self):
        raw = cgroups().start().send(
            sample([4], 1, source=r.OTHER, flags=r.LIMIT), cgroup(b"a", 7, 5, 1),
            *(cgroup(b"b", 8, tick, tick, flags=r.PARTIAL) for tick in (1, 2))).end()
        self.assertEqual(pick(self.rows(raw), "cgroup flags"), [
            ("a", "attributed"), ("b", "partial attributed"), ("other", "attributed other"),
            ("b", "attributed")])
        self.one_note("max_cgroups")
        self.assertEqual(self.series(raw, "partial"), [("b", 1)])

    def test_a_late_account_in_the_baseline_is_partial_only_as_a_total(self):
        raw = cgroups().baseline(sample([4], source=r.OTHER, flags=r.NO_MEMORY),
                                 cgroup(b"b", 8, 1, flags=r.PARTIAL)).start()
        raw.send(cgroup(b"b", 8, 2, 1, flags=r.PARTIAL)).end()
        self.assertEqual((pick(self.rows(raw), "flags"), self.notes), (["attributed"], ""))
        self.assertEqual(self.series(raw, "partial"), [("b", 1)])
        self.one_note("max_memory_mb")

    def test_the_note_names_the_limit_of_threads(self):
        for flags, phrase in (0, "pid namespace"), (r.LIMIT, "max_threads"):
            raw = Raw("a", interval=0, split=r.SPLIT_THREADS).start()
            self.rows(raw.final(sample([value(4)], source=r.OTHER, flags=flags)).end())
            self.one_note(phrase)

    def test_an_uncounted_cpu_makes_sums_partial_until_it_is_back(self):
        raw = Raw("a").start().send(
            *(sample([tick], tick) for tick in range(1, 6)), sample([1], 1, cpu=1),
            sample([2], 2, cpu=1, flags=r.GONE | r.UNCOUNTED),
            sample([3], 4, cpu=1, seq=3), sample([4], 5, cpu=1, seq=4), passed=5).end()
        self.assertEqual(pick(self.rows(raw), "flags"), [None, *["partial"] * 3, None])
        self.one_note("lost its events")
        self.assertEqual(pick([row for row in self.rows(raw, "-A") if row["flags"]], "tick cpu"),
                         [(2, 1)])
        self.assertEqual(self.series(raw, "partial", label="event"), [("a", 1)])

    def test_an_uncounted_cpu_in_a_read(self):
        cpus = sample([1]), sample([value(2, state=r.STATE_GONE)], cpu=1,
                                   flags=r.GONE | r.UNCOUNTED)
        total = Raw("a", interval=0).start().final(*cpus).end()
        watch = Raw("a").baseline(*cpus).start().send(sample([2], 1), sample([3], 2)).end()
        split = cgroups(interval=0).start(r.STREAMED).send(
            cgroup(b"a", 7, 5, seq=1, flags=r.GONE)).final(*cpus, cgroup(b"b", 8, 5)).end()
        for raw, nr in (total, 1), (watch, 2), (split, 2):
            self.assertEqual(["partial" in row["flags"] for row in self.rows(raw)], [True] * nr)
            self.one_note("lost its events")

    def test_a_group_that_comes_back_apart_is_not_together(self):
        raw = Raw(event("a", braced=1), event("b", braced=1), groups=["1 -1 1 0"]).start()
        raw.send(sample([value(1, 2, 1, 2)] * 2, 1, flags=r.TOGETHER),
                 sample([value(2, 4, 2, 4)] * 2, 2, breaks=1),
                 sample([value(3, 5, 3, 5), value(2, 4, 2, 4, r.STATE_GONE)], 3, breaks=1,
                        flags=r.UNCOUNTED)).end()
        self.assertEqual(pick(self.rows(raw), "together"), [True] * 2 + [False] * 4)

    def test_a_throttled_trigger(self):
        raw = Raw(event("a", braced=1), event("b", braced=1), interval=0, groups=["1 -1 1 1"])
        raw.start(r.STREAMED).send(
            sample([value(5)] * 2, seq=1, time=T0 + 1, flags=r.OVERFLOW | r.TOGETHER),
            sample([value(10), value(20)], seq=2, time=T0 + 2, flags=r.OVERFLOW | r.THROTTLED))
        raw.end()
        self.assertEqual(pick(self.rows(raw, "--metric", "m=b/a"), "flags together"), [
            *[(None, True)] * 3, ("partial throttled", False), ("throttled", False),
            ("partial throttled", False)])
        self.one_note("kernel.perf_event_max_sample_rate")
        self.assertIn(",partial throttled not-together ip=", self.report(raw, "-x,"))

    def test_an_event_that_no_counted_cpu_has(self):
        for raw in (totals("ab", [1, value(0, 0, state=r.ABSENT)]),
                    stream(["a", event("b") + " 1"], [1])):
            self.assertEqual(pick(self.rows(raw), "event value status"),
                             [("a", 1, "ok"), ("b", None, "not-supported")])
            self.one_note("b was not counted: none of the counted CPUs")


class Recovery(Reader):
    def test_a_roll_call_ends_who_does_not_answer(self):
        raw = cgroups().start().send(*(cgroup(name, key, 5, 1) for key, name in
                                       enumerate([b"idle", b"busy", b"gone"], 1)), passed=1)
        raw.send(roll_call(), cgroup(b"gone", 3, 5, 2, seq=1))
        raw.send(roll_call(), cgroup(b"idle", 1, 5, 2, seq=1), cgroup(b"busy", 2, 9, 4))
        raw.send(roll_call(3), passed=4).end()
        self.assertEqual(pick(self.rows(raw)[3:], "tick cgroup value status flags lost"), [
            (4, "busy", 4, "ok", "attributed", 4), (4, "gone", 0, "gone", "partial attributed", 3)])
        self.one_note("5 samples lost")
        self.assertEqual(self.series(raw, "events_total"), [("idle", 5), ("busy", 9), ("gone", 5)])
        self.assertEqual(self.series(raw, "partial"), [("gone", 1)])
        self.assertEqual(self.series(raw, "lost_samples_total"), [(None, 5)])

    def test_steps_of_a_source_that_a_roll_call_has_ended(self):
        raw = cgroups().start().send(cgroup(b"a", 7, 5, 1), roll_call(), roll_call(1),
                                     steps((MS, 1, 1))).end()
        self.assertEqual(pick(self.rows(raw), "tick status"), [(1, "gone")])

    def test_one_series_for_a_path_in_either_order(self):
        for old_tick, new_tick in (1, 2), (2, 1), (1, 1):
            raw = cgroups().start().send(cgroup(b"a", 7, 20, old_tick, seq=1),
                                         cgroup(b"a", 9, 3, new_tick, seq=1), passed=2)
            self.assertEqual(self.series(raw, "events_total"), [("a", 3)])
            raw.send(cgroup(b"a", 7, 25, 3, seq=2, flags=r.GONE)).end()
            self.assertEqual(self.series(raw, "events_total"), [("a", 3)])

    def test_a_tid_that_is_used_again(self):
        def thread(key, tick, **more):
            return sample([value(key)], tick, source=r.THREAD, key=key, tid=4, name=b"w", seq=1,
                          **more)
        raw = Raw("a", split=r.SPLIT_THREADS).start().send(thread(9, 1), thread(7, 2)).end()
        self.assertEqual(self.series(raw, "events_total", label="id"), [(None, 7)])
        raw = Raw("a", interval=0, split=r.SPLIT_THREADS).start(r.STREAMED)
        raw.send(thread(9, 0, flags=r.GONE)).final(thread(7, 0)).end()
        self.assertEqual(self.series(raw, "events_total", label="id"), [(None, 7), ("9", 9)])

    def test_every_loss_is_counted_once(self):
        raw = cgroups().baseline(cgroup(b"a", 7, 1, 5), cgroup(b"x", 8, 1, 5)).start(tick=8)
        raw.send(cgroup(b"before", 6, 50, 4, seq=40, flags=r.GONE), cgroup(b"a", 7, 2, 8),
                 cgroup(b"x", 8, 2, 9), cgroup(b"a", 7, 3, 9)).end()
        self.assertEqual(self.series(raw, "lost_samples_total"), [(None, 5)])
        self.rows(raw)
        self.one_note("5 samples lost")
        read = Raw("a", interval=0).start(lost=6).final(sample([1])).end()
        self.assertEqual(self.series(read, "lost_samples_total"), [(None, 6)])


class Wide(Reader):
    def test_differences_are_modulo_64_bits(self):
        raw = Raw("a").baseline(sample([2**64 - 5])).start().send(
            sample([2**64 - 2], 1), steps((MS, MS, 4)), sample([2**64 + 7], 3),
            sample([2**65 - 1], 4, flags=r.WRAPPED), steps((MS, MS, 6))).end()
        self.assertEqual(pick(self.rows(raw), "value status"),
                         [(count, "ok") for count in (3, 4, 5, 2**64 - 8, 6)])
        self.assertEqual(self.series(raw, "events_total"), [(None, 2.0**65)])

    def test_totals_in_every_format(self):
        each = 37 * 2**64 + 2**63 + 12345
        raw = Raw("a", event("j", "Joules", 2**-32), interval=0).start().final(
            *(sample([value(each, each)] * 2, cpu=cpu, flags=r.WRAPPED) for cpu in (0, 1))).end()
        row, joules = self.rows(raw)
        self.assertEqual(pick([row], "value raw enabled_ns running_ns status"),
                         [(*[2 * each] * 4, "ok")])
        self.assertEqual((round(joules["value"]), self.notes), (75 * 2**32, ""))
        self.assertEqual(read_csv(self.report(raw, "--format", "csv"))[1][9], str(2 * each))
        self.assertIn(f"{2 * each},,a,{2 * each},100.00,", self.report(raw, "-x,"))
        self.assertIn(f"{2 * each} ", self.report(raw))
        self.assertEqual(pick(json_lines(self.report(raw, "-j")), "counter-value event-runtime")[0],
                         (f"{2 * each}.000000", 2 * each))
        trace = strict_json(self.report(raw, "--format", "trace"))
        self.assertEqual(trace["traceEvents"][1]["args"], {"value": 2 * each})
        self.assertEqual(self.series(raw, "events_total", label="event"),
                         [("a", 75 * 2.0**64), ("j", 75 * 2.0**32)])

    def test_a_sum_of_cpus_passes_64_bits(self):
        self.assertEqual(pick(self.rows(totals("a", *[[2**63 + 1]] * 4)), "value status"),
                         [(2**65 + 4, "ok")])

    def test_a_large_series_still_takes_small_counts(self):
        raw = Raw("a").baseline(sample([2**53])).start()
        raw.send(sample([2**53 + 1], 1), steps(*[(MS, MS, 1)] * 9)).end()
        self.assertEqual(self.series(raw, "events_total"), [(None, 2**53 + 10)])
