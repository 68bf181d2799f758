# SPDX-License-Identifier: GPL-2.0-only
"""The grammar of metrics, and -M: on small tables of our own."""
import json

import sysfs
from counting import Counting
from harness import Case, pick
from rawfile import MS, Raw, sample, totals, value


def arguments(definitions):
    return [f"--metric={text}" for text in definitions]


class Grammar(Case):
    EVENTS = ["a", "b", "a-b", "cpu/x=1,y/", "idle"]
    RAW = totals(EVENTS, [*map(value, (12, 4, 100, 3)), value(0, MS, 0)])

    def metrics(self, *definitions, keys="value"):
        return pick(self.rows(self.RAW, *arguments(definitions))[len(self.EVENTS):], keys)

    def test_values(self):
        table = {
            "min(a, b)": 4, "max(a,b+9)": 13, "d_ratio(a, b)": 3, "d_ratio(a, b - 4)": 0,
            "a % 5": 2, "a % 0": None, "a > b": 1, "a<b": 0, "a >= 12": 1, "a <= 11": 0,
            "a == 12": 1, "a != 12": 0, "!a": 0, "a > 1 & b > 9": 0, "a > 1 && b > 1": 1,
            "0 | b": 1, "a ^ b": 0, "1 | 1 ^ 1": 1, "1 ^ 1 & 0": 1, "a > b + 9": 0,
            "a if b > 3 else 7": 12, "1 if a < 0 else 2 if b < 0 else 3": 3,
            "a if b else idle": 12, "a if idle else b": None, "max(a, idle)": None,
            "a | idle": 1, "a / 0 > 1 | -b": 1, "!a | idle": None, "idle | idle": None,
            "idle & !a": 0, "!a & idle": 0, "a & idle": None, "a ^ idle": None,
            "a if 1 else nothing": 12, "a / duration_time": 6, "0x10 + 1e1": 26,
            r"a\-b": 100, r"cpu@x\=1\,y@": 3, "cpu/x=1,y/*2": 6, "$1(a + b) * $1": 256,
        }
        self.assertEqual(dict(zip(table, self.metrics(*(f"m={text}" for text in table)))), table)

    def test_references_and_scales(self):
        self.assertEqual(
            self.metrics("x=y*2", "y=b/8;100%", "y-z=5; apples", "w=y-z", "a=a*2", "v=a",
                         keys="value unit"),
            [(1, None), (50, "%"), (5, "apples"), (5, None), (24, None), (12, None)])

    def test_a_name_changes_no_released_expression(self):
        self.assertEqual(self.metrics("a/b=1", "2=3", "seconds=5", "m=a/b*2*seconds")[-1], 12)

    def test_stored_metrics_come_first_and_can_be_replaced(self):
        raw = totals(["a"], [value(3)], lines=["metric x=a*2", "metric y=x+1"])
        self.assertEqual(pick(self.rows(raw, "--metric=z=y*2")[1:], "event value"),
                         [("x", 6), ("y", 7), ("z", 14)])
        self.assertEqual(pick(self.rows(raw, "--metric=x =a")[1:], "event value"),
                         [("y", 4), ("x", 3)])

    def test_errors_and_limits(self):
        def fan(name, below):
            return f"{name}=" + f"{below} if c else " * 30 + below

        for definitions, phrase in (
            (["m=min(a)"], "column 8: expected ','"), (["m=a if b"], "expected 'else'"),
            (["m=a if b else nothing"], "'nothing'"), (["m=$2"], "no part has this label"),
            (["m=a/#num_cpus"], "#num_cpus, which was not recorded"),
            (["m=a/#smt_on"], "'#smt_on'; facts about the machine"),
            (["x=y", "y=x+1"], "in a circle"), (["m=" + "a if b else " * 40 + "a"], "nested"),
            ([f"m{i}=m{i + 1}" for i in range(20)] + ["m20=a"], "16 deep"),
            (["m=a" + "+a" * 5000], "8192 terms"), (["m=a" + " " * 70000], "65536 bytes"),
            (["m=a"] * 1025, "1024 metrics"), (["x=a" + " " * 60000] + ["m=x"] * 9, "in all"),
            (["c=1", "n9=c"] + [fan(f"n{i}", f"n{i + 1}") for i in range(9)], "65536 bytes"),
        ):
            self.refused(["report", "-", *arguments(definitions)], phrase, data=bytes(self.RAW))


class Named(Counting):
    METRICS = {
        "pair": "A / B", "share": {"MetricExpr": "B / (A + B)", "ScaleUnit": "100%"},
        "five": "A + B + C + D + E", "other": "C / D", "far": "E / F", "twice": "2 * share",
        "apart": {"MetricExpr": "A / C", "MetricConstraint": "NO_GROUP_EVENTS"},
        "lines": {"MetricExpr": r"imc@cas_read@ / source_count(imc@cas_read@)",
                  "MetricGroup": "Memory;Mixed"},
        "lacking": {"MetricExpr": "A / NO.SUCH", "MetricGroup": "Mixed;Hopeless"},
        "guarded": {"MetricExpr": "NO.SUCH if has_event(NO.SUCH) else A", "MetricGroup": "Mixed"},
        "broken": "A +", "constant": "#num_cores",
    }

    def tables(self, metrics):
        entries = [{"EventName": name, "EventCode": str(code), "Unit": unit}
                   for code, name in enumerate("ABCDEF", 1) for unit in self.cores]
        entries += [{"MetricName": name, **({"MetricExpr": one} if isinstance(one, str) else one)}
                    for name, one in metrics]
        sysfs.write(self.dir / "tables/x86", {"mapfile.csv": "Test-1-1,v1,model,core",
                                              "model/all.json": json.dumps(entries)})
        self.env.update(PERF_CPUID="Test-1-1")

    def setUp(self):
        super().setUp()
        self.cores = ["cpu"]
        sysfs.server(self.sys)
        self.tables(self.METRICS.items())

    def test_metrics_share_groups(self):
        for names, groups in {
            "pair": ["A,B"], "PAIR, share,pair": ["A,B"], "pair,other": ["A,B,C,D"],
            "pair,other,far": ["A,B,C,D", "E,F"], "pair,five,far": ["A,B,C,D,E", "E,F"],
            "apart": ["A", "C"], "apart,pair": ["A,B", "C"], "constant": ["duration_time"],
        }.items():
            self.assertEqual(self.groups("-M", names), groups)
        self.assertEqual(self.groups("-e", "{B,A},C", "-M", "pair,apart"), ["B,A", "C"])
        self.assertEqual(self.groups("--together", "-e", "E,F", "-M", "pair"), ["E,F", "A,B"])

    def test_a_group_is_real_only_if_it_fits(self):
        self.env.update(FAKE_COUNTERS="4 0", FAKE_LOG=str(self.dir / "log"))
        self.record("-a", "-M", "five,far")
        self.assertEqual([one[4] for one in self.events], [0] * 5 + [1] * 2)
        self.assertEqual(self.notes, "")

    def test_values_need_no_tables_once_recorded(self):
        self.record("-a", "-M", "share,twice,Memory", "--metric", "own=twice+B")
        counts = {"A": 30, "B": 10, "imc/cas_read/": 3000}
        rows = self.compute(counts.get)
        self.assertEqual([(*pick([row], "event unit")[0], round(row["value"], 6)) for row in rows],
                         [("share", "%", 25), ("twice", None, 0.5), ("lines", None, 1000),
                          ("own", None, 10.5)])

    def test_a_group_of_metrics_loses_what_cannot_be_counted(self):
        self.assertEqual(self.groups("-a", "-M", "Mixed"), ["imc/cas_read/", "A"])
        self.assertIn("1 of the 3 metrics cannot be counted: lacking needs NO.SUCH", self.notes)
        self.assertEqual(self.groups("-M", "Mixed"), ["A"])
        self.assertIn("2 of the 3", self.notes)
        self.assertEqual(self.groups("-M", "Memory"), ["imc/cas_read/"])

    def test_refusals(self):
        for line, phrase in {
            "-M shaer": "did you mean 'share'", "-M pair,Memroy": "column 6: unknown metric",
            "-M ,": "unknown metric ''", "-M pair,lacking": "count lacking: it needs NO.SUCH",
            "-M Hopeless": "needs NO.SUCH", "-M broken": "'A +', column 4",
            "-M pair,lines": "only with -a", "-a -M lines --no-merge": "the sum of imc/cas_read/",
            "-e {A,B}:u -M pair": "modifiers of its braces", "-e A --metric m=#slots": "'#slots'",
        }.items():
            self.refused(["stat", *line.split(), "--", "/bin/true"], phrase)
        self.refused(["create", "name", "-a", "-e", "A", "--metric", "m=A/B"], "unknown name")

    def test_facts(self):
        table = {"#num_cpus": 10, "#num_cpus_online": 8, "#num_cores": 4, "#num_dies": 2,
                 "#num_packages": 2, "#smt_on": 1, "#core_wide": 1, "#has_pmem": 0,
                 "#target_cpu": 1,
                 "has_event(A)": 1, r"has_event ( cpu@event\=1@ )": 1, "has_event(Z)": 0,
                 "source_count(imc/cas_read/)": 3, "strcmp_cpuid_str(Test-1-1)": 1,
                 "strcmp_cpuid_str(Test-1-2)": 0}
        self.record("-a", "-e", "A", *arguments(f"m={text}" for text in table))
        self.assertEqual(dict(zip(table, pick(self.compute(len), "value"))), table)

    FACTS = [f"{name}=0 * A + #{name}" for name in
             "num_cpus num_cpus_online num_cores num_dies num_packages core_wide".split()]

    def by_part(self, cpus, *args):
        """The metrics' values in each row, if each of the CPUs has counted 1 of each event."""
        raw = Raw(*self.lines("event"), interval=0,
                  lines=self.lines("target", "split", "metric", "present", "topology"))
        raw.start().final(*(sample([value(1)] * len(self.events), cpu=cpu) for cpu in cpus))
        values = pick(self.rows(raw.end(), *args), "value")
        width = len(self.events) + len(self.stored) + sum("--metric" in arg for arg in args)
        return [tuple(values[first:first + width][len(self.events):])
                for first in range(0, len(values), width)]

    def test_facts_are_those_of_the_row(self):
        self.record("-a", "-e", "A", *arguments(self.FACTS))
        for args, rows in {"": [(10, 8, 4, 2, 2, 1)], "-A": [(1, 1, 1, 1, 1, 0)] * 8,
                           "--per-core": [(2, 2, 1, 1, 1, 1)] * 4,
                           "--per-die": [(4, 4, 2, 1, 1, 1)] * 2,
                           "--per-socket": [(4, 4, 2, 1, 1, 1)] * 2,
                           "--per-node": [(8, 8, 4, 2, 2, 1)]}.items():
            self.assertEqual(self.by_part(range(8), *args.split()), rows, args)
        self.assertEqual(self.by_part(range(8), "--per-socket", "--metric=m=#num_cores")[0][-1], 2)

    def test_facts_are_of_the_counted_cpus(self):
        self.record("-C", "2-4,9", "-e", "A", *arguments(self.FACTS))
        self.assertEqual(self.by_part([2, 3, 4]), [(3, 3, 2, 2, 2, 0)])
        self.assertEqual([row[:5] for row in self.by_part([2, 3, 4], "--per-socket")],
                         [(2, 2, 1, 1, 1), (1, 1, 1, 1, 1)])
        self.record("-C", "2-5", "-e", "A", *arguments(self.FACTS))
        self.assertEqual(self.by_part([2, 3, 4, 5]), [(4, 4, 2, 2, 2, 1)])
        self.record("-e", "A", *arguments(self.FACTS))
        self.assertEqual(self.by_part([0]), [(10, 8, 4, 2, 2, 0)])

    def test_an_event_of_a_package_has_the_facts_of_its_package(self):
        sysfs.write(self.sys / sysfs.DEVICES, {"uncore_imc_0/cpumask": "0,4"})
        self.record("-a", "-e", "uncore_imc_0/cas_read/,A", "--metric=own=0 * A + #num_cores",
                    "--metric=box=0 * uncore_imc_0/cas_read/ + #num_cores")
        self.assertEqual(self.by_part([0, 4], "-A"), [(1, 2)] * 2)
        self.assertEqual(self.by_part([0, 4]), [(4, 4)])

    def test_a_formula_for_whole_cores_is_not_used_for_one_thread(self):
        self.tables([("inner", "A if #core_wide < 1 else B"), ("clks", "5 * inner")])
        for target, event_name in {"-a": "B", "-a --per-core": "B", "-C 2-5": "B", "-C 2-4": "A",
                                   "-a -A": "A", "": "A"}.items():
            self.assertEqual(self.groups(*target.split(), "-M", "clks"), [event_name], target)
        self.record("-a", "-M", "clks")
        self.assertEqual(self.by_part([0, 1], "--per-core"), [(10,)])
        self.assertEqual(self.by_part([0, 1], "-A"), [(None,)] * 2)
        sysfs.write(self.sys, {"devices/system/cpu/smt/active": 0})
        self.assertEqual(self.groups("-C", "2", "-A", "-M", "clks"), ["B"])

    def test_constraints_can_depend_on_the_machine(self):
        self.tables([(name, {"MetricExpr": "A / B", "MetricConstraint": name})
                     for name in ("NO_GROUP_EVENTS_SMT", "NO_THRESHOLD_AND_NMI")])
        self.assertEqual(self.groups("-M", "NO_GROUP_EVENTS_SMT"), ["A", "B"])
        self.assertEqual(self.groups("-M", "NO_THRESHOLD_AND_NMI"), ["A,B"])
        sysfs.write(self.sys, {"devices/system/cpu/smt/active": 0})
        self.assertEqual(self.groups("-M", "NO_GROUP_EVENTS_SMT"), ["A,B"])

    def test_a_retirement_latency_is_the_tables_mean(self):
        self.tables([("known", "B * SLOW:R + cpu@SLOW@R"), ("unknown", "B + B * A:R"),
                     ("unused", "A:R if 0 else B"), ("lacking", "NO.SUCH:R")])
        sysfs.write(self.dir / "tables/x86/model", {"slow.json": json.dumps(
            [{"EventName": "SLOW", "EventCode": "9", "RetirementLatencyMean": 41.96}])})
        self.assertEqual(self.groups("-M", "known,unknown,unused"), ["B"])
        self.assertIn("unknown needs a retirement latency", self.notes)
        self.assertEqual(pick(self.compute(lambda name: 10), "value flags"),
                         [(462, None), (10, "partial"), (10, None)])
        self.refused(["stat", "-M", "lacking", "true"], "needs NO.SUCH:R")

    def test_the_tables_add_to_the_built_in_groups(self):
        self.tables([("theirs", {"MetricExpr": "A", "MetricGroup": "Stalls"}),
                     ("Backend_Cycles_Idle", "B")])
        self.record("-M", "Stalls")
        self.assertEqual(pick(self.compute(len), "event"),
                         ["frontend_cycles_idle", "Backend_Cycles_Idle", "theirs"])
        self.assertEqual(self.groups("-M", "backend_cycles_idle"), ["B"])

    def test_each_type_of_core_has_its_own(self):
        self.sys.joinpath(sysfs.DEVICES, "cpu").rename(self.dir / "gone")
        sysfs.hybrid(self.sys)
        self.cores = ["cpu_core", "cpu_atom"]
        self.tables([(name, {"MetricExpr": text, "Unit": unit}) for name, text, unit in (
            ("top", "inner / B", "cpu_core"), ("top", "inner", "cpu_atom"),
            ("inner", "A", "cpu_core"), ("inner", "cpu_atom@C@", "cpu_atom"))])
        self.assertCountEqual(self.groups("-a", "-M", "top"),
                              ["cpu_core/A/,cpu_core/B/", "cpu_atom/C/"])
        self.assertCountEqual(pick(self.compute(len), "event"),
                              ["top [cpu_core]", "top [cpu_atom]"])
        sysfs.write(self.sys / sysfs.DEVICES, {"cpu_atom/cpus": ""})
        self.assertNotIn("cpu_atom/C/", self.groups("-a", "-M", "all"))
        self.assertIn("top needs cpu_atom/C/", self.notes)

    def test_built_in_metrics_need_no_tables(self):
        self.env.update(PERFGROUP_TABLES="none")
        self.record("-M", "CPUs_utilized,cs_per_second,cycles_frequency,branch_miss_rate",
                    "--metric=own=CPUs_utilized + cs_per_second")
        counts = {"task-clock": 500 * MS, "context-switches": 10, "cycles": 1000 * MS,
                  "branches": 50, "branch-misses": 2}
        rows = self.compute(counts.get)
        self.assertEqual([(round(row["value"], 9), row["unit"]) for row in rows],
                         [(0.25, None), (20, "/sec"), (2, "GHz"), (4, "%"), (20.25, None)])
        self.refused(["stat", "-a", "-M", "TopdownL1"], "no built-in metric", "install-events")
