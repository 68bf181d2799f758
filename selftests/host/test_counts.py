# SPDX-License-Identifier: GPL-2.0-only
"""perfgroup report: the values, states and metrics of rows."""
import rawfile as r
from harness import TROUBLE, Case, pick
from rawfile import MS, T0, Raw, event, sample, stream, totals, value


class Values(Case):
    def test_not_counted_is_not_zero(self):
        rows = self.rows(totals("ab", [value(0, 5000, 0, state=r.NOT_COUNTED), value(0, 0)]))
        self.assertEqual(pick(rows, "value status"), [(None, "not-counted"), (0, "ok")])
        self.assertRegex(self.notes, "a never got on the PMU.*NMI watchdog")

    def test_no_spike_after_time_off_the_pmu(self):
        rows = self.rows(stream("a", [value(0, 5000, 0)], [value(100, 10000, 5000, 200)],
                                [value(200, 15000, 10000, 300)]))
        self.assertEqual(pick(rows, "value raw status"),
                         [(100, 0, "scaled"), (100, 100, "ok"), (100, 100, "ok")])

    def test_no_delta_wraps(self):
        rows = self.rows(stream("a", [value(100, 40 * MS, 20 * MS, 200)],
                                [value(100, 41 * MS, 21 * MS, 200)],
                                [value(90, 42 * MS, 22 * MS, 150)]))
        self.assertEqual(pick(rows, "value"), [200, 0, 0])

    def test_each_part_is_scaled_before_the_sum(self):
        raw = totals("ab", [value(100, 1000, 500, 200), value(100, 1000, 250, 400)],
                     [value(10, 1000, 100, 100), value(10, 1000)])
        self.assertEqual(pick(self.rows(raw, "--metric", "m=a+b"), "value raw running_ns status"),
                         [(300, 110, 600, "scaled"), (410, 110, 1250, "scaled"),
                          (710, None, None, "scaled")])
        self.assertEqual(pick(self.rows(raw, "-A"), "cpu event value"),
                         [(0, "a", 200), (0, "b", 400), (1, "a", 100), (1, "b", 10)])

    def test_a_total_with_a_hole_is_partial(self):
        rows = self.rows(totals("a", [value(7)], [value(0, MS, 0)], [value(9, state=r.ABSENT)]))
        self.assertEqual(pick(rows, "value flags"), [(7, "partial")])

    def test_a_sysfs_scale_is_applied_once(self):
        rows = self.rows(totals([event("a", scale=4), event("b", "MiB", 6.103515625e-5)],
                                [value(10), value(16384)], [value(1), value(8192)]))
        self.assertEqual(pick(rows, "value unit raw"), [(44, None, 11), (1.5, "MiB", 24576)])

    def test_counts_keep_all_their_bits(self):
        self.assertEqual(pick(self.rows(totals("a", [value(2**63 + 1)])), "value"), [2**63 + 1])

    def test_a_level_is_no_delta(self):
        self.assertEqual(pick(self.rows(stream([event("a", level=1)], [50], [20])), "value"),
                         [50, 20])

    def test_a_late_level_is_not_added_to_the_next(self):
        raw = Raw(event("a", level=1)).start().send(sample([1], 1), passed=1)
        raw.send(sample([50], 1, cpu=1), sample([20], 2, cpu=1), sample([3], 2), passed=2).end()
        self.assertEqual(pick(self.rows(raw), "value"), [1, 23])

    def test_failed_members_have_no_value(self):
        raw = totals("ab", [value(5, state=r.ERROR), value(5, state=r.UNSUPPORTED)], [1, 1])
        self.assertEqual(pick(self.rows(raw, status=TROUBLE), "value status"),
                         [(None, "error"), (None, "not-supported")])
        self.assertIn("a is pinned", self.notes)

    def test_equal_running_times_are_not_together(self):
        def together(flags):
            raw = Raw(event("a", braced=1), event("b", braced=1), interval=0, groups=["1 -1 1 0"])
            raw.start().final(sample([value(1, 2, 1, 2)] * 2, flags=flags)).end()
            return pick(self.rows(raw), "together"), self.notes.count("--together")
        self.assertEqual(together(0), ([False, False], 1))
        self.assertEqual(together(r.TOGETHER), ([True, True], 0))

    def test_the_first_interval_starts_from_the_baseline(self):
        raw = Raw("a").baseline(sample([value(10**12, 70 * MS)], seq=70, time=T0 + 70 * MS))
        raw.start(tick=70).send(sample([10**12 - 5], 70),
                                sample([10**12 + 500], 71, time=T0 + 71 * MS + MS // 4)).end()
        self.assertEqual(pick(self.rows(raw, "--metric", "rate=a/seconds"), "tick time_ns value"),
                         [(1, 1250000, 500), (1, 1250000, 400000)])

    def test_a_hotplug_gap_is_flagged(self):
        raw = Raw("a").start().send(sample([5], 1), sample([9], 4, seq=2, missed=2, breaks=1))
        self.assertEqual(pick(self.rows(raw.end()), "value missed flags"),
                         [(5, 0, None), (4, 2, "gap")])


def cgroup(name, key, count, tick, **more):
    return sample([count], tick, source=r.CGROUP, key=key, name=name, **more)


class Accounts(Case):
    def test_a_cgroup_that_is_made_again_starts_at_zero(self):
        raw = Raw("a", split=r.SPLIT_CGROUPS, lines=["cgroups web"]).start()
        raw.send(cgroup(b"web", 7, 100, 1), cgroup(b"web", 7, 130, 2, flags=r.GONE),
                 cgroup(b"web", 8, 5, 3, seq=1), passed=3).end()
        self.assertEqual(pick(self.rows(raw), "tick cgroup value status"),
                         [(1, "web", 100, "ok"), (2, "web", 30, "gone"), (3, "web", 5, "ok")])
        self.assertEqual([line.split()[-1] for line in
                          self.report(raw, "--format", "prometheus").splitlines()
                          if line.startswith("perfgroup_events_total")], ["5"])

    def test_a_regex_matches_whole_paths(self):
        raw = Raw("a", split=r.SPLIT_CGROUPS, lines=["cgroup-regex 'a|a/b.'"]).start()
        names = [b"/", b"a", b"a/b", b"a/b1", b"ca", b"a/b12"]
        raw.send(*(cgroup(name, key, 1, 1) for key, name in enumerate(names, 1))).end()
        self.assertEqual(pick(self.rows(raw), "cgroup"), ["a", "a/b1"])

    def test_a_regex_that_would_take_all_memory_is_refused(self):
        def recording(pattern):
            return Raw("a", split=r.SPLIT_CGROUPS, lines=[f"cgroup-regex '{pattern}'"]).start()

        for pattern in r"(a*)\1", "((a{999}[)]){999}){999}", "a{1,30000}", "a" + "+" * 40:
            self.refused(["report", "-"], "too complex", data=bytes(recording(pattern).end()))
        usual = recording("pod[0-9a-f]{8}(-[0-9a-f]{4}){3}(/[^/]+)+|[0-9a-f]{64}")
        self.assertEqual(len(self.rows(usual.send(cgroup(b"f" * 64, 1, 1, 1)).end())), 1)

    def test_a_named_cgroup_prints_when_idle(self):
        raw = Raw("a", split=r.SPLIT_CGROUPS, lines=["cgroups /"]).start()
        raw.send(sample([9], 1), cgroup(b"/", 1, 9, 1), sample([9], 2), passed=2).end()
        self.assertEqual(pick(self.rows(raw), "tick cgroup value"), [(1, "/", 9), (2, "/", 0)])

    def test_the_last_part_of_an_interval_has_its_own_length(self):
        raw = Raw("a", split=r.SPLIT_CGROUPS, lines=["cgroups /"]).start()
        raw.send(sample([10], 1), cgroup(b"/", 1, 10, 1), passed=1).send(cgroup(b"/", 1, 11, 2))
        raw.final(sample([11], seq=1, time=r.T0 + MS + 100000), cgroup(b"/", 1, 11, 0, seq=2)).end()
        self.assertEqual(pick(self.rows(raw), "time_ns value flags"),
                         [(MS, 10, "attributed"), (MS + 100000, 1, "attributed")])

    def test_a_lost_last_sample_of_an_unseen_cgroup_is_reported(self):
        raw = Raw("a", interval=0, split=r.SPLIT_CGROUPS, lines=["cgroups /"]).start(r.STREAMED)
        raw.final(cgroup(b"/", 1, 11, 0), lost=2).end()
        self.assertEqual(pick(self.rows(raw), "value lost"), [(11, 2)])

    def test_exited_threads_without_a_row_share_one(self):
        raw = Raw("a", interval=0, split=r.SPLIT_THREADS).start(r.STREAMED)
        raw.send(sample([value(30)], seq=1, source=r.THREAD, key=5, tid=5, name=b"w", flags=r.GONE))
        raw.final(sample([value(4)], source=r.THREAD, key=6, tid=6, name=b"main"),
                  sample([value(42, 2 * MS)], source=r.EXITED)).end()
        self.assertEqual(pick(self.rows(raw), "comm tid value status"),
                         [("w", 5, 30, "gone"), ("main", 6, 4, "ok"), ("exited", None, 12, "ok")])
        self.assertEqual((self.rows(raw)[-1]["flags"], self.notes), ("attributed exited", ""))


class Metrics(Case):
    EVENTS = ["a", "b", "a-b", "cpu/x=1/", event("ms", scale=0.5), "idle"]
    RAW = totals(EVENTS, [*map(value, (12, 4, 100, 3, 10)), value(0, MS, 0)])

    def test_values(self):
        table = {
            "a/b": 3, "a + b*2": 20, "(a+b)*2": 32, "a/b/2": 1.5, "a - b - 1": 7, "a-b": 100,
            "-a*-.5": 6, "a/cpu/x=1/": 4, "1e2*ms": 500, "a/seconds": 6, "b-a": -8,
            "a/(b-4)": None, "a+idle": None, "1e308*a": None, "(" * 31 + "a" + ")" * 31: 12,
        }
        rows = self.rows(self.RAW, *(f"--metric=m={text}" for text in table))
        self.assertEqual(dict(zip(table, pick(rows[len(self.EVENTS):], "value"))), table)

    def test_errors(self):
        for text, phrase in {
            "a/b": "NAME=EXPRESSION", "=a": "NAME=EXPRESSION", "m=": "column 3: expected an",
            "m=(a": "column 5: expected ')'", "m=a b": "column 5", "m=1,5": "column 4",
            "m=a/secnods": "mean 'seconds'", "m=" + "(" * 99: "nested",
        }.items():
            self.refused(["report", "-", "--metric", text], phrase, data=bytes(self.RAW))
