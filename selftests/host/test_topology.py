# SPDX-License-Identifier: GPL-2.0-only
"""Rows for each socket, die, core and node."""
import csv
import io
import math
import random
from collections import Counter

import pmu_model as model
import rawfile as r
import sysfs
from harness import Case, pick
from rawfile import MS, Raw, event, sample, totals, value
from test_formats import read_prometheus

# Two sockets of two cores of two threads, which alternate. Socket 1 has two dies and two nodes.
MACHINE = ["topology 0,0,0,0 0,1,1,0 4,0,0,0 4,2,1,1 0,0,0,0 0,1,1,0 4,0,0,0 4,2,1,1"]
POWERS = totals(["a"], *([1 << cpu] for cpu in range(8)), lines=MACHINE)


def uncore():
    """A core event on every CPU, and two boxes that CPUs 0 and 1 read."""
    end = r.T0 + MS
    raw = Raw("a", event("mem", group=1, uncore=1), interval=0, lines=MACHINE,
              groups=["1 -1 0 0", "2 -1 0 0"]).start()
    raw.final(*(sample([10], cpu=cpu, time=end) for cpu in range(8)))
    return raw.final(*(sample([100 + cpu, 200], cpu=cpu, time=end, ids=[1, 1]) for cpu in (0, 1)),
                     group=2).end()


class Sums(Case):
    def test_each_level(self):
        self.assertEqual(pick(self.rows(POWERS, "--per-socket"), "socket cpus value cpu"),
                         [("S0", 4, 0x55, None), ("S1", 4, 0xaa, None)])
        self.assertEqual(pick(self.rows(POWERS, "--per-die"), "socket die cpus value"), [
            ("S0", "S0-D0", 4, 0x55), ("S1", "S1-D0", 2, 0x22), ("S1", "S1-D1", 2, 0x88)])
        self.assertEqual(pick(self.rows(POWERS, "--per-core"), "core cpus value"), [
            ("S0-D0-C0", 2, 0x11), ("S0-D0-C4", 2, 0x44), ("S1-D0-C0", 2, 0x22),
            ("S1-D1-C4", 2, 0x88)])
        self.assertEqual(pick(self.rows(POWERS, "--per-node"), "node cpus value"),
                         [("N0", 4, 0x55), ("N1", 2, 0x22), ("N2", 2, 0x88)])

    def test_new_keys_follow_the_others_and_only_where_they_apply(self):
        plain = list(self.rows(POWERS)[0])
        self.assertEqual([plain.pop(), plain[-1]], ["span_ns", "margin"])
        self.assertEqual(list(self.rows(POWERS, "--per-die")[0]),
                         plain + ["socket", "die", "cpus", "span_ns"])
        table = list(csv.reader(io.StringIO(self.report(POWERS, "--format", "csv", "--per-node"))))
        self.assertEqual(table[0], plain + ["socket", "node", "cpus", "span_ns"])
        self.assertEqual([line[len(plain):-1] for line in table[1:]],
                         [["", "N0", "4"], ["", "N1", "2"], ["", "N2", "2"]])

    def test_prometheus(self):
        text = self.report(POWERS, "--format", "prometheus", "--per-core")
        self.assertIn('perfgroup_events_total{event="a",socket="S1",die="S1-D1",'
                      'core="S1-D1-C4"} 136\n', text)
        self.assertEqual(len(read_prometheus(text, "events_total")), 4)
        self.assertIn('perfgroup_events_total{event="mem",cpu="1"} 301\n',
                      self.report(uncore(), "--format", "prometheus", "-A"))

    def test_uncore_rows_name_their_package_unless_the_unit_is_all_of_it(self):
        def memory(option, keys):
            return pick([row for row in self.rows(uncore(), option) if row["event"] == "mem"], keys)
        self.assertEqual(memory("--per-core", "socket core cpus value"),
                         [("S0", None, 1, 300), ("S1", None, 1, 301)])
        self.assertCountEqual(memory("--per-die", "socket die"), [("S0", "S0-D0"), ("S1", None)])
        self.assertCountEqual(memory("--per-node", "socket node"), [(None, "N0"), ("S1", None)])
        self.assertEqual(memory("-A", "cpu socket"), [(0, "S0"), (1, "S1")])
        self.assertEqual(pick(self.rows(uncore(), "--per-socket", "--metric", "m=mem/a"),
                              "event cpus value")[:3],
                         [("a", 4, 40), ("mem", 1, 300), ("m", 4, 7.5)])

    def test_a_pmu_with_a_counter_in_each_unit_has_a_row_for_each(self):
        raw = totals([event("c6", uncore=1) + " 0 8"], [1], [2], [4], [8], lines=MACHINE)
        self.assertEqual(pick(self.rows(raw, "--per-core"), "core value"),
                         [("S0-D0-C0", 1), ("S0-D0-C4", 4), ("S1-D0-C0", 2), ("S1-D1-C4", 8)])
        self.assertIn(("S1", None, 10), pick(self.rows(raw, "--per-die"), "socket die value"))

    def test_a_cpu_counts_once_and_only_for_the_events_that_it_has(self):
        lacking = value(0, 0, state=r.ABSENT)
        raw = Raw("a", "b", lines=MACHINE).start()
        raw.send(sample([1, 1], 1), passed=1)
        raw.send(sample([1, lacking], 1, cpu=2), sample([3, lacking], 2, cpu=2),
                 sample([2, 2], 2), passed=2)
        self.assertEqual(pick(self.rows(raw.end(), "--per-socket"), "tick event cpus value"),
                         [(1, "a", 1, 1), (1, "b", 1, 1), (2, "a", 2, 4), (2, "b", 1, 1)])

    def test_a_cpu_that_was_offline_is_not_guessed(self):
        raw = totals(["a"], [1], [2], [4], [8], lines=["topology 0 - 1"])
        self.assertEqual(pick(self.rows(raw, "--per-core"), "core cpus value"),
                         [("S0-D0-C0", 1, 1), ("S0-D0-C1", 1, 4), ("S?-D?-C?", 2, 10)])
        self.assertIn("were offline", self.notes)

    def test_cgroups(self):
        raw = Raw("a", interval=0, split=r.SPLIT_CGROUPS,
                  lines=[*MACHINE, "per-cpu 1", "cgroups web db"]).start()
        raw.final(*(sample([key << cpu], source=r.CGROUP, cpu=cpu, key=key, name=name)
                    for key, name in ((1, b"web"), (3, b"db")) for cpu in range(4)),
                  sample([7], source=r.OTHER)).end()
        self.assertEqual(pick(self.rows(raw, "--per-socket"), "cgroup socket value"), [
            ("web", "S0", 5), ("web", "S1", 10), ("db", "S0", 15), ("db", "S1", 30),
            ("other", None, 7)])
        text = self.report(raw, "--per-socket", "--format", "prometheus")
        self.assertEqual(len(read_prometheus(text, "events_total")), 5)

    def test_a_large_machine_with_losses_adds_up(self):
        rng = random.Random(1)
        places = [(cpu % 4, cpu // 4 % 64) for cpu in range(512)]
        raw = Raw("a", lines=["topology " + " ".join(f"{c},{s},{s}" for s, c in places)]).start()
        counts, truth, seen = [0] * 512, Counter(), Counter()
        for tick in range(1, 9):
            counts = [count + rng.randrange(1000) for count in counts]
            cpus = [cpu for cpu in range(512) if tick == 8 or rng.random() < 0.9]
            rng.shuffle(cpus)
            raw.send(*(sample([counts[cpu]], tick, cpu=cpu) for cpu in cpus), passed=tick)
        for (socket, core), count in zip(places, counts):
            truth[f"S{socket}-D0-C{core}"] += count
        for row in self.rows(raw.end(), "--per-core"):
            seen[row["core"]] += row["value"]
        self.assertEqual(seen, truth)

    def test_refusals(self):
        def refused(raw, phrase):
            self.refused(["report", "-", "--per-core"], phrase, data=bytes(raw))
        refused(totals(["a"], [1]), "topology is unknown")
        for source, split in (r.TASKS, 0), (r.THREAD, r.SPLIT_THREADS), (r.CGROUP, r.SPLIT_CGROUPS):
            refused(Raw("a", interval=0, split=split, lines=MACHINE).start()
                    .final(sample([1], source=source, name=b"x")).end(), "for each CPU")
        for words in "x", "0,1048576", "-1", "0 " * 8193:
            refused(totals(["a"], [1], lines=["topology " + words]), "'topology' line")


class Honesty(Case):
    """CPUs 0 and 1 share a core, and so do 2 and 3."""
    PAIRS = ["topology 0 0 1 1"]

    def ticks(self, *each):
        """Each tick is {cpu: flags}. A CPU counts one in each tick, whether or not it takes it."""
        raw, seqs = Raw("a", lines=self.PAIRS).start(), Counter()
        for tick, cpus in enumerate(each, 1):
            seqs.update(cpus.keys())
            raw.send(*(sample([tick], tick, cpu=cpu, seq=seqs[cpu], flags=flags)
                       for cpu, flags in cpus.items()), passed=tick)
        return raw.end()

    def test_only_the_core_that_lacks_a_cpu_is_partial(self):
        whole = dict.fromkeys(range(4), 0)
        raw = self.ticks(whole, {0: 0, 1: 0, 2: 0}, whole, whole)
        self.assertEqual(pick(self.rows(raw, "--per-core")[2:6], "cpus value flags margin"), [
            (2, 2, None, 0), (1, 1, "partial", None), (2, 2, None, 0), (2, 3, None, 0)])
        self.assertEqual(pick(self.rows(raw, "--per-core", "-I", "2ms"), "value flags"),
                         [(4, None), (3, "partial"), (4, None), (5, None)])
        self.assertEqual(
            pick(self.rows(raw, "--per-core", "--summary")[-2:], "statistic core cpus value flags"),
            [("summary", "S0-D0-C0", 2, 8, None), ("summary", "S0-D0-C1", 2, 8, None)])

    def test_a_core_is_gone_with_its_last_cpu(self):
        raw = self.ticks({0: 0, 1: 0}, {0: 0, 1: r.GONE}, {0: 0}, {0: r.GONE})
        self.assertEqual(pick(self.rows(raw, "--per-core"), "cpus status flags"), [
            (2, "ok", None), (2, "ok", None), (1, "ok", None), (1, "gone", None)])

    def test_a_cpu_that_is_not_counted_taints_only_its_core(self):
        raw = self.ticks({0: 0, 1: 0, 2: 0, 3: r.GONE | r.UNCOUNTED}, {0: 0, 1: 0, 2: 0})
        self.assertEqual(pick(self.rows(raw, "--per-core"), "flags"), [None, "partial"] * 2)

    def test_estimates_and_margins_are_those_of_its_cpus(self):
        length = 500 * MS
        cpus = [model.Pmu(model.bursts(cpu, MS, length), 4, 2, seed=cpu) for cpu in range(4)]
        raw = model.stream(length, 1, *cpus, lines=self.PAIRS).end()
        each, cores = self.rows(raw, "-A"), self.rows(raw, "--per-core")
        self.assertEqual(len(cores), 8)
        for index, row in enumerate(cores):
            first, second = each[index // 4 * 8 + index % 4::4][:2]
            self.assertEqual((row["status"], row["value"]),
                             ("scaled", first["value"] + second["value"]))
            self.assertAlmostEqual(row["margin"] / math.hypot(first["margin"], second["margin"]),
                                   1, delta=0.05)


class Recording(Case):
    def recorded(self, cpus, nodes):
        """The topology line of a machine with these (package, die, cluster, core, siblings)."""
        names = "physical_package_id die_id cluster_id core_id thread_siblings_list".split()
        sysfs.write(self.sys / "devices/system", {
            "cpu/online": ",".join(map(str, cpus)), "node/possible": 0,
            **{f"node/node{node}/cpulist": members for node, members in nodes.items()},
            **{f"cpu/cpu{cpu}/topology/{name}": one for cpu, ids in cpus.items()
               for name, one in zip(names, ids) if one is not None}})
        self.env["FAKE_DEVICE"] = "working"
        self.call("stat", "-a", "-e", "cs", "--format", "raw", "-o", "out", "--", "/bin/true")
        return [line.decode() for line in (self.dir / "out").read_bytes().split(b"\n")
                if line.startswith(b"topology")]

    def test_threads_nodes_and_an_offline_cpu(self):
        cpus = {0: (0, 0, 0, 5, "0,3"), 1: (1, 2, 0, 5, "1,4"), 3: (0, 0, 0, 5, "0,3"),
                4: (1, 2, 0, 5, "1,4"), 5: (1, 2, 0, 6, "5")}
        self.assertEqual(self.recorded(cpus, {0: "0,3", 1: "", 10: "1,4-5"}),
                         ["topology 5 5,10,1,2 - 5,0,0,0 5,10,1,2 6"])

    def test_the_units_that_an_uncore_pmu_tells_apart(self):
        self.recorded({cpu: (0, 0, 0, cpu // 2, f"{cpu & 6}-{cpu | 1}") for cpu in range(8)},
                      {0: "0-3", 1: "4-7"})
        die, core, node = 1 << 2, 1 << 3, 1 << 4
        for mask, levels in {"0": die, "0,2": die, "0,4": die | node,
                             "0,2,5,7": die | core | node}.items():
            sysfs.pmu(self.sys, "box", 20, {**sysfs.BOX, "cpumask": mask})
            self.call("stat", "-a", "-e", "cas_read", "--format", "raw", "-o", "out", "/bin/true")
            self.assertRegex((self.dir / "out").read_bytes(), b"\nevent .* 1 0 0 %d\n" % levels)

    def test_clusters_that_number_their_cores_alike_stay_apart(self):
        cpus = {cpu: (-1, None, cpu // 2, cpu % 2, cpu) for cpu in range(4)}
        self.assertEqual(self.recorded(cpus, {}), ["topology 0 1 2 3"])
