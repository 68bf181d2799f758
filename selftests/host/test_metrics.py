# SPDX-License-Identifier: GPL-2.0-only
"""The grammar of metrics, and -M: on small tables of our own, and on perf's."""
import json
import os
import re
import shlex
import struct
import zlib
from pathlib import Path

import sysfs
from harness import Case, json_lines, pick
from rawfile import MS, T0, Raw, event, sample, totals, value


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
            (["m=a/#num_cpus"], "'#num_cpus'; facts about the machine"),
            (["x=y", "y=x+1"], "in a circle"), (["m=" + "a if b else " * 40 + "a"], "nested"),
            ([f"m{i}=m{i + 1}" for i in range(20)] + ["m20=a"], "16 deep"),
            (["m=a" + "+a" * 5000], "8192 terms"), (["m=a" + " " * 70000], "65536 bytes"),
            (["m=a"] * 1025, "1024 metrics"), (["x=a" + " " * 60000] + ["m=x"] * 9, "in all"),
            (["c=1", "n9=c"] + [fan(f"n{i}", f"n{i + 1}") for i in range(9)], "65536 bytes"),
        ):
            self.refused(["report", "-", *arguments(definitions)], phrase, data=bytes(self.RAW))


class Counting(Case):
    def setUp(self):
        super().setUp()
        # Two packages, with one die of two cores each, and two threads a core.
        sysfs.write(self.sys / "devices/system/cpu", {
            "online": "0-7", "present": "0-9", "smt/active": 1,
            **{f"cpu{cpu}/topology/{name}": number for cpu in range(8) for name, number in
               (("physical_package_id", cpu // 4), ("die_id", 0), ("core_id", cpu // 2 % 2))}})
        self.env.update(FAKE_DEVICE="working")

    def record(self, *args):
        """Runs stat. Leaves its events, as (name, unit, scale, group, braced), and its metrics."""
        self.notes = self.call("stat", "--format=raw", "-o", "out", *args, "--", "/bin/true")[1]
        data = (self.dir / "out").read_bytes()
        lines = data[24:24 + struct.unpack_from("=I", data, 20)[0]].decode().splitlines()
        self.stored = [line for line in lines if line.startswith("metric ")]
        self.events = [(name, unit, float(scale), int(group), int(braced)) for
                       _, name, unit, scale, group, braced, *_ in
                       (shlex.split(line) for line in lines if line.startswith("event "))]

    def groups(self, *args):
        self.record(*args)
        groups = {}
        for name, _, _, group, _ in self.events:
            groups.setdefault(group, []).append(name)
        return [",".join(names) for names in groups.values()]

    def compute(self, count_of):
        """The recorded metrics' rows after two seconds, read where there are no tables."""
        chunks = [self.events[first:first + 64] for first in range(0, len(self.events), 64)]
        raw = Raw(*(event(*one) for one in self.events), interval=0, lines=self.stored,
                  groups=[f"{number} -1 0 0" for number in range(1, len(chunks) + 1)]).start()
        for number, chunk in enumerate(chunks):
            raw.final(sample([value(count_of(one[0])) for one in chunk], first_id=64 * number,
                             time=T0 + 2000 * MS), group=number + 1)
        tables, self.env["PERFGROUP_TABLES"] = self.env["PERFGROUP_TABLES"], "none"
        rows = self.rows(raw.end())[len(self.events):]
        self.env["PERFGROUP_TABLES"] = tables
        return rows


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
                 "has_event(A)": 1, r"has_event ( cpu@event\=1@ )": 1, "has_event(Z)": 0,
                 "source_count(imc/cas_read/)": 3, "strcmp_cpuid_str(Test-1-1)": 1,
                 "strcmp_cpuid_str(Test-1-2)": 0}
        self.record("-a", "-e", "A", *arguments(f"m={text}" for text in table))
        self.assertEqual(dict(zip(table, pick(self.compute(len), "value"))), table)
        self.record("-C", "0", "-e", "A", "--metric=m=#core_wide", "--metric=n=#num_cores")
        self.assertIn("n uses #num_cores of the whole machine", self.notes)
        self.assertEqual(pick(self.compute(len), "value"), [0, 4])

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


def made_up_count(name):
    return 10**6 + zlib.crc32(name.lower().encode()) % 10**6


class Reference:
    """Computes a CPU's metrics straight from perf's files. Their syntax is nearly Python's."""

    FACTS = {"#smt_on": 1, "#core_wide": 1, "#has_pmem": 0, "#num_cpus_online": 8, "#num_cores": 4,
             "#num_dies": 2, "#num_packages": 2, "#slots": 5, "duration_time": 2}
    CALLS = {r"has_event\(.*?\)": "1", r"source_count\(.*?\)": "2",
             r"strcmp_cpuid_str\(0x410fd490\)": "1", r"strcmp_cpuid_str\(.*?\)": "0"}

    def __init__(self, folder):
        def read(where):
            return [one for path in where.glob("*.json") for one in json.loads(path.read_text())
                    if isinstance(one, dict)]

        root = Path(os.environ["KTOOLS"]) / "tools/perf/pmu-events/arch"
        shared = {one.get("MetricName"): one for one in read(root / folder.split("/")[0])}
        entries = [{**shared.get(one.get("ArchStdEvent", ""), {}), **one}
                   for one in read(root / folder)]
        self.metrics = {one["MetricName"]: one for one in entries if "MetricExpr" in one}

    def word(self, match):
        word = match[0]
        if word in ("if", "else", "min", "max", "d_ratio"):
            return word
        if word in self.metrics:
            return f"({self.source(word)})"
        name = "msr/tsc/" if word == "TSC" else word.replace("\\", "").replace("@", "/")
        return str(self.FACTS.get(word.lower(), made_up_count(name)))

    def source(self, name):
        text = self.metrics[name]["MetricExpr"]
        for call, number in self.CALLS.items():
            text = re.sub(call, number, text)
        return re.sub(r"(?<![\w.])[#A-Za-z](\\.|[\w.:@])*", self.word, text)

    def value(self, name):
        scale = re.match(r"[\d.]+(e-?\d+)?", self.metrics[name].get("ScaleUnit", "1"))[0]
        try:
            return float(scale) * eval(self.source(name), {"d_ratio": lambda a, b: b and a / b})
        except ZeroDivisionError:
            return None


class Vendors(Counting):
    def check(self, machine, folder):
        self.env.update(sysfs.machine(self.sys, machine))
        reference = Reference(folder)
        self.record("-a", "-M", "all")
        notes = self.notes.strip().replace("\n", " ")
        rows = self.compute(made_up_count)
        print(f"# {machine}: {len(rows)} of {len(reference.metrics)} metrics. {notes}")
        self.assertEqual(len(rows), len(set(pick(rows, "event"))))
        self.assertGreaterEqual(len(rows), 0.95 * len(reference.metrics))
        for name, got in pick(rows, "event value"):
            # That one is the frequency of the machine that runs this test.
            if "#SYSTEM_TSC_FREQ" not in reference.metrics[name]["MetricExpr"]:
                wanted = reference.value(name)
                self.assertAlmostEqual(got, wanted, msg=name, delta=1e-9 * abs(wanted or 1))

    def test_broadwell(self):
        self.check("broadwell", "x86/broadwell")

    def test_sapphire_rapids(self):
        self.check("sapphirerapids", "x86/sapphirerapids")

    def test_zen4(self):
        self.check("zen4", "x86/amdzen4")

    def test_neoverse_n2(self):
        self.check("neoverse-n2", "arm64/arm/neoverse-n2-v2")

    def test_topdown_events_make_one_group_behind_their_slots(self):
        self.env.update(sysfs.machine(self.sys, "sapphirerapids"), FAKE_LOG=str(self.dir / "log"))
        self.record("-M", "TopdownL1,TopdownL2")
        log = json_lines((self.dir / "log").read_text())
        gone = pick([one for one in log if one["call"] == "destroy"], "id")
        # The run's own groups are destroyed last, the latest first.
        kept = [one for one in log if one["call"] == "create" and one["id"] >= gone[-1]]
        topdown = [[config for _, config in one["members"]] for one in kept
                   if any(config in range(0x8000, 0x8800, 0x100) for _, config in one["members"])]
        self.assertEqual([(one[0], sorted(one[1:])) for one in topdown],
                         [(0x400, list(range(0x8000, 0x8800, 0x100)))])
