# SPDX-License-Identifier: GPL-2.0-only
"""The vendors' metrics against perf_metrics.py, on made-up counts.

METRIC_MODELS=all takes every x86 CPU on every kind of machine, and not just a few. It can also name
some CPUs' folders. METRIC_TABLES is another pmu-events/arch folder than the kernel source's.
"""
import math
import os
import shutil
from pathlib import Path

import sysfs
from counting import Counting
from harness import json_lines, pick
from perf_metrics import Model, Uncountable, made_up_count, read_entries

TABLES = Path(os.environ.get("METRIC_TABLES") or
              f"{os.environ['KTOOLS']}/tools/perf/pmu-events/arch").resolve()
MODELS = os.environ.get("METRIC_MODELS", "").split()
EXCLUDE_USER, EXCLUDE_KERNEL = 1, 2

# The target, whether SMT is on, and whether there is transactional and persistent memory.
HOST, COMMAND, PLAIN_HOST = (["-a"], True, True), ([], True, False), (["-a"], False, False)


class Vendors(Counting):
    def counts(self):
        """By the recorded events' names. A count depends on what its name is encoded as."""
        counts = {name: 0 for name, *_ in self.events}
        for row in self.encode(",".join(counts)):
            configs = tuple(int(row[key], 16) for key in ("config", "config1", "config2"))
            mode = {EXCLUDE_USER: "k", EXCLUDE_KERNEL: "u", 0: ""}[row["flags"] & 3]
            counts[row["event"]] += made_up_count(
                row["pmu"], configs if row["type"] else ("generic", configs[0] & 0xffffffff), mode,
                *([row["cpus"]] if row["pmu"] == "msr" and row["cpus"] else []))
        return counts

    def choose_tables(self, architecture, folder):
        self.env["PERF_CPUID"] = "0x00000000410fd490" if architecture == "arm64" else "Test-1-1"
        place = self.dir / "tables" / architecture
        sysfs.write(place, {"mapfile.csv": f"{self.env['PERF_CPUID']},v1,model,core"})
        (place / "model").symlink_to(TABLES / architecture / folder)
        for path in (TABLES / architecture).glob("*.json"):
            (place / path.name).symlink_to(path)
        return Model(place / "model", place)

    def compare(self, model, target, smt, has_extras):
        """Returns the metrics that have perf's value, and why perf cannot count each other one."""
        shutil.rmtree(self.sys)
        model.build(self.sys, smt, has_extras)
        self.record(*target, "-M", "all",
                    "--metric=tsc=" + ("0" if model.is_arm else "#system_tsc_freq"))
        notes = self.notes
        rows = {row["event"]: row for row in self.compute(self.counts().get)}
        model.facts.update({"#core_wide": bool(target), "#target_cpu": bool(target),
                            "#system_tsc_freq": rows["tsc"]["value"]})
        agree, reasons, wrong = set(), {}, []
        for key in model.metrics:
            name = model.row_name(key)
            try:
                wanted = model.value(key)
            except Uncountable as reason:
                reasons[name] = str(reason)
                if name in rows:
                    wrong.append(f"{name} is counted, but {reason}")
                continue
            row = rows.get(name, {"value": "no row", "flags": None})
            if row["value"] is None if math.isnan(wanted) else \
                    isinstance(row["value"], (int, float)) and \
                    math.isclose(row["value"], wanted, rel_tol=1e-9, abs_tol=1e-9):
                agree.add(name)
            else:
                wrong.append(f"{name} is {row['value']}, not {wanted}")
            if model.lacks_latency and row["flags"] != "partial":
                wrong.append(f"{name} is not marked partial")
        self.assertEqual(wrong, [], f"{target=} {smt=}: {notes}")
        return agree, reasons

    def check(self, folder, *machines, architecture="x86"):
        model = self.choose_tables(architecture, folder)
        # On a command a cpu= term takes attribution, and the fake device has no stream for that.
        if any("cpu=" in entry["MetricExpr"] for entry in model.metrics.values()):
            machines = [machine for machine in machines if machine != COMMAND]
        results = [self.compare(model, *machine) for machine in machines]
        agree = set().union(*(names for names, _ in results))
        print(f"# {folder}: {len(agree)} of {len(model.metrics)} metrics agree")
        for name, reason in results[0][1].items():
            if name not in agree and HOST in machines:
                print(f"#   perf cannot count {name} either: {reason}")
        self.assertGreaterEqual(len(agree), (0.9 if HOST in machines else 0.7) * len(model.metrics))

    def test_neoverse_n2(self):
        self.check("arm/neoverse-n2-v2", HOST, architecture="arm64")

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


def add_test(folder, *machines):
    setattr(Vendors, f"test_{folder}", lambda self: self.check(folder, *machines))


if MODELS == ["all"]:
    MODELS = [path.name for path in TABLES.glob("x86/*/")
              if any("MetricExpr" in entry for entry in read_entries(path))]
for folder in MODELS:
    add_test(folder, HOST, COMMAND, PLAIN_HOST)
if not MODELS:
    add_test("broadwell", COMMAND)
    add_test("broadwellx", PLAIN_HOST)
    add_test("sapphirerapids", HOST)
    add_test("meteorlake", HOST)
    add_test("amdzen4", HOST)
