# SPDX-License-Identifier: GPL-2.0-only
"""perfgroup report on the compact stream: charges, summed steps, and choosing CPUs."""
import struct

import rawfile as r
from harness import Case, pick
from rawfile import MS, T0, Raw, charge, charges, sample, steps, summed_steps

PATHS = {1: b"a", 2: b"a/x", 3: b"a/y"}


def cgroup(key, count, stamp, tick=1, **more):
    return sample([r.value(count, count * 1000)], tick, source=r.CGROUP, key=key, name=PATHS[key],
                  time=T0 + stamp, seq=0, **more)


def cpus(tick):
    return [sample([0], tick, cpu=cpu) for cpu in range(2)]


def recording(interval=MS):
    """At the baseline, a/x has 5, and so has its parent."""
    raw = Raw("n", split=r.SPLIT_CGROUPS, interval=interval,
              lines=["compact 1", "cgroup-regex .*", "topology 0 1,1,1"])
    return raw.baseline(cgroup(1, 5, 10, 0), cgroup(2, 5, 11, 0)).start()


def ran(keys, stamp, *each):
    """Each is (tick, cpu, count)."""
    return charges(keys, T0 + stamp, *(charge(tick, cpu, count * 1000, count)
                                       for tick, cpu, count in each))


def two_ticks(interval=MS):
    return recording(interval).send(
        *cpus(1), *cpus(2), ran([2, 1], 20, (1, 0, 10), (2, 0, 1), (1, 1, 20)),
        cgroup(3, 0, 21), ran([3, 1], 22, (2, 1, 300)), passed=2)


class Charges(Case):
    def test_parents_are_the_readers_sums(self):
        self.assertEqual(pick(self.rows(two_ticks().end()), "tick cgroup value status"),
                         [(1, "a", 30, "ok"), (1, "a/x", 30, "ok"),
                          (2, "a", 301, "ok"), (2, "a/x", 1, "ok"), (2, "a/y", 300, "ok")])

    def test_rows_for_each_cpu_and_for_some(self):
        raw = two_ticks().end()
        self.assertEqual(pick(self.rows(raw, "-A", "-G", "a"), "tick cpu value"),
                         [(1, 0, 10), (1, 1, 20), (2, 0, 1), (2, 1, 300)])
        self.assertEqual(pick(self.rows(raw, "-C", "0"), "tick cgroup value flags"),
                         [(tick, path, count, "attributed")
                          for tick, count in ((1, 10), (2, 1)) for path in ("a", "a/x")])
        self.assertEqual(pick(self.rows(raw, "--per-socket", "-G", "a", "-I", "2"), "socket value"),
                         [("S0", 11), ("S1", 320)])

    def test_without_ticks(self):
        raw = two_ticks(0).final(cgroup(1, 336, 30, 0), cgroup(2, 36, 31, 0),
                                 cgroup(3, 300, 32, 0)).end()
        self.assertEqual(pick(self.rows(raw), "cgroup value"),
                         [("a", 331), ("a/x", 31), ("a/y", 300)])
        self.assertEqual(pick(self.rows(raw, "-A"), "cgroup cpu value"),
                         [("a", 0, 11), ("a", 1, 320), ("a/x", 0, 11), ("a/x", 1, 20),
                          ("a/y", 1, 300)])

    def test_a_total_is_scaled_once_for_each_cpu(self):
        pieces = [(0, (0, 1000, 0)), (1, (30, 3000, 1000)), (0, (10, 2000, 1000)),
                  (1, (0, 1000, 0)), (0, (0, 1000, 0))]
        raw = recording(0).send(*(charges([1], T0 + 20 + n, charge(0, cpu, wide=[piece]))
                                  for n, (cpu, piece) in enumerate(pieces)))
        raw.final(sample([r.value(45, 13000, 7000)], source=r.CGROUP, key=1, name=b"a",
                         time=T0 + 30, seq=0), cgroup(2, 5, 31, 0)).end()
        for options, expected in (["-A"], [40, 120]), (["-C", "0,1"], [160]):
            rows = [row for row in self.rows(raw, *options) if row["cgroup"] == "a"]
            self.assertEqual([(row["value"], row["flags"]) for row in rows],
                             [(value, "attributed") for value in expected])

    def test_what_the_baseline_has_is_not_counted_again(self):
        raw = recording().send(*cpus(1), ran([2, 1], 5, (1, 0, 5)), cgroup(3, 0, 6),
                               ran([3, 1], 7, (1, 0, 4)), ran([2, 1], 20, (1, 0, 2)), passed=1)
        self.assertEqual(pick(self.rows(raw.end()), "cgroup value"), [("a", 2), ("a/x", 2)])

    def test_lost_charges_come_with_a_sample_but_without_their_cpu(self):
        raw = two_ticks().send(*cpus(3), cgroup(1, 343, 30, 3), cgroup(2, 43, 31, 3),
                               cgroup(3, 300, 32, 3), passed=3).end()
        for options, count, flags in ([], 7, []), (["-A"], 7, []), (["-C", "1"], 0, ["partial"]):
            last = [row for row in self.rows(raw, *options) if row["tick"] == 3]
            self.assertEqual([(*pick([row], "cgroup cpu value lost")[0],
                               sorted(row["flags"].split())) for row in last],
                             [(path, None, count, 1, ["attributed", *flags])
                              for path in ("a", "a/x")])

    def test_a_cgroup_ends_on_its_last_cpu(self):
        raw = two_ticks().send(*cpus(3), cgroup(3, 300, 30, 3, flags=r.GONE), passed=3).end()
        self.assertEqual(pick(self.rows(raw, "-A"), "tick cgroup cpu value status")[-1],
                         (3, "a/y", 1, 0, "gone"))

    def test_a_wide_charge_is_scaled(self):
        raw = recording().send(*cpus(1), charges([1], T0 + 20, charge(1, 0, wide=[(2**33, 8, 2)])),
                               passed=1).end()
        self.assertEqual(pick(self.rows(raw), "raw enabled_ns running_ns value status"),
                         [(2**33, 8, 2, 2**35, "scaled")])

    def test_a_kept_groups_counters_by_cpu_have_the_time_off_the_pmu(self):
        raw = Raw("n", split=r.SPLIT_CGROUPS, lines=["name kept", "compact 1", "cgroup-regex .*"])
        raw.baseline(cgroup(1, 0, 10, 0)).start()
        for tick in range(1, 9):
            ran_for = tick % 2 * MS
            raw.send(*cpus(tick), charges([1], T0 + 20 + tick, charge(
                tick, 0, wide=[(ran_for // 1000, MS, ran_for)])), passed=tick)
        self.assertRegex(self.report(raw.end(), "-A", "--format", "prometheus"),
                         r'perfgroup_events_total{.*cpu="0".*} 8000\n')

    def test_idle_ticks_are_shared_out_to_the_last_count(self):
        raw = recording().send(sample([0], 1), summed_steps(3, 3 * MS, 3 * MS, 0),
                               charges([1], T0 + 20, charge(2, 0, 3 * MS, 11, ticks=3)), passed=4)
        self.assertEqual(pick(self.rows(raw.end()), "tick value running_ns"),
                         [(2, 4, MS), (3, 4, MS), (4, 3, MS)])

    def test_summed_steps_among_steps(self):
        raw = Raw("n").start().send(
            sample([1], 1), steps((MS, MS, 2)), summed_steps(4, 4 * MS, 4 * MS, 12),
            steps((MS, MS, 9)), passed=7)
        self.assertEqual(pick(self.rows(raw.end()), "tick time_ns value"),
                         [(tick, tick * MS, count)
                          for tick, count in enumerate([1, 2, 3, 3, 3, 3, 9], 1)])

    def test_ticks_in_a_row_with_the_times_of_their_cpu(self):
        raw = recording().send(
            sample([0], 1), summed_steps(3, 3 * MS, 3 * MS, 0, MS + 7, MS - 7, MS),
            charges([2, 1], T0 + 20, charge(2, 0, 100, 1, 200, 2, 300, 3, ticks=3, each=True)),
            passed=4)
        self.assertEqual(pick(self.rows(raw.end(), "-G", "a"), "time_ns value running_ns"),
                         [(MS, 0, 0), (2 * MS + 7, 1, 100), (3 * MS, 2, 200), (4 * MS, 3, 300)])

    def test_damage(self):
        head = struct.pack("=2Qi4HI", T0 + 20, 0, -1, r.CGROUP, 1, 9, 0, 0)
        for item in ([r.attribute(r.A_CHARGES, head)], [r.attribute(r.A_CHARGES, head[:8])],
                     charges([1], T0 + 20, charge(1, 0, 1, 1)[:-4]),
                     charges([1], T0 + 20, charge(1, -2, 1, 1)),
                     charges([1], T0 + 20, charge(1, 0, 1, 1, ticks=0)),
                     charges([2, 1], T0 + 20, charge(1, 0, 1, 1, ticks=2)),
                     charges([1], T0 + 20, charge(1, 0, 1, 1, 1), nr_values=2),
                     summed_steps(256, 1, 1, 1), summed_steps(4, 1, 1),
                     summed_steps(4, 1, 1, 1, 1),
                     charges([1], T0 + 20, charge(1, 0, 1, 1, ticks=2, each=True))):
            self.refused(["report", "-"], "damaged",
                         data=bytes(recording().send(*cpus(1), item).end()))


class ChosenCpus(Case):
    def plain(self, target):
        raw = Raw("n", lines=[f"target {r.quote(target)}", "topology 0 1 2"]).start()
        return raw.send(*(sample([10**cpu], 1, cpu=cpu) for cpu in range(3)), passed=1).end()

    def test_of_a_plain_recording(self):
        self.assertEqual(pick(self.rows(self.plain("all CPUs"), "-C", "0,2"), "value flags"),
                         [(101, None)])

    def test_what_cannot_be_chosen(self):
        by_cgroup = Raw("n", split=r.SPLIT_CGROUPS).start().end()
        for raw, cpu, phrase in ((self.plain("all CPUs"), "3", "CPU 3 is not among"),
                                 (self.plain("CPUs 0-1"), "1-2", "CPU 2 is not among"),
                                 (self.plain("process 1"), "0", "over all CPUs"),
                                 (by_cgroup, "0", "over all CPUs")):
            self.refused(["report", "-", "-C", cpu], phrase, data=bytes(raw))
