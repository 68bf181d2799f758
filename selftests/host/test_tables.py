# SPDX-License-Identifier: GPL-2.0-only
"""perf's tables of vendors' events: small ones made here, and the kernel source's."""
import json
import os
import platform
import pty
import subprocess
import tarfile
from pathlib import Path

import sysfs
from harness import TOP, Case, pick

REAL = Path(os.environ["KTOOLS"], "tools/perf/pmu-events/arch")
INTEL, LITTLE, BIG = "GenuineIntel-6-55-4", "0x00000000410fd030", "0x00000000410fd080"

EVENTS = [
    {"EventName": "LOADS.FAR", "EventCode": "0xB7, 0xBB", "UMask": "0x1", "EdgeDetect": "1",
     "SampleAfterValue": "100003", "BriefDescription": "Reads from\nthe other socket"},
    {"EventName": "INST_RETIRED.ANY", "UMask": "0x1", "PublicDescription": "word " * 40},
    {"EventName": "wide", "EventCode": "0x18e", "BriefDescription": "\x1b[2J"},
    {"EventName": "UNC_M.READS", "EventCode": "4", "Unit": "iMC", "ScaleUnit": "64Bytes"},
    {"EventName": "UNC_UPI.FLITS", "EventCode": "2", "Unit": "UPI LL"},
    {"EventName": "LOADS.SLOW", "EventCode": "1", "MSRIndex": "0x3F6", "MSRValue": "4"},
]


class Tables(Case):
    def table(self, files):
        sysfs.write(self.dir / "tables", {
            name: json.dumps(value) if isinstance(value, (list, dict)) else value
            for name, value in files.items()})

    def listing(self, *pattern):
        lines = (line.split(None, 2) for line in self.call("events", *pattern)[0].splitlines())
        return {words[0]: "".join(words[2:]) for words in lines if words[1] == "vendor"}


class MadeUp(Tables):
    def setUp(self):
        super().setUp()
        sysfs.server(self.sys)
        self.env["PERF_CPUID"] = INTEL
        self.table({
            "x86/mapfile.csv": "Family-model,Version,Filename,EventType\n# a,b\n\n"
                               "GenuineIntel-6-5,v1,prefix,core\n"
                               "GenuineIntel-6-55-[5-9],v1,later,core\r\n"
                               "GenuineIntel-6-(4F|55),v1,model,core",
            "x86/model/a.json": EVENTS, "x86/model/metricgroups.json": {"Group": "text"},
            "x86/later/a.json": [{"EventName": "wide", "EventCode": "7"}],
        })

    def test_encodings(self):
        self.assertEqual(
            pick(self.encode("loads.far,INST_RETIRED.ANY:u,cpu/WIDE,umask=2/,LOADS.FAR/umask=4/"),
                 "event config"),
            [("loads.far", "0x401b7"), ("INST_RETIRED.ANY:u", "0xc0"),
             ("cpu/WIDE,umask=2/", "0x10000028e"), ("LOADS.FAR/umask=4/", "0x404b7")])

    def test_every_box_of_a_unit(self):
        self.assertEqual(pick(self.encode("unc_m.reads"), "pmu config scale unit"),
                         [(f"uncore_imc_{box}", "0x4", 64, "Bytes") for box in (0, 2, 10)])

    def test_the_stepping_can_choose(self):
        self.env["PERF_CPUID"] = "GenuineIntel-6-55-7"
        self.assertEqual(pick(self.encode("wide"), "config"), ["0x7"])

    def test_this_processor_is_recognized(self):
        if platform.machine() != "x86_64":
            self.skipTest("needs the CPUID instruction")
        cpu = {key.strip(): value.strip() for key, _, value in
               (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())}
        del self.env["PERF_CPUID"]
        self.table({"x86/mapfile.csv": f"{cpu['vendor_id']}-{cpu['cpu family']}-"
                    f"{int(cpu['model']):X}-{int(cpu['stepping']):X},v1,later,core"})
        self.assertEqual(pick(self.encode("wide"), "config"), ["0x7"])

    def test_refusals_name_the_cause(self):
        for text, cause in [("UNC_UPI.FLITS", "needs the upi PMU"), ("LOADS.SLOW", "'ldlat'"),
                            ("loads.fra", "mean 'LOADS.FAR'?"), ("cpu/wdie/", "mean 'wide'?"),
                            ("loads.far:z", "modifiers"), ("cpu/wide,loads/", "two events")]:
            self.refused(["events", "--encode", text], cause)

    def test_missing_tables_are_named(self):
        self.env["PERF_CPUID"] = "Other-1-2-3"
        self.refused(["events", "--encode", "loads.far"], "no event tables for the CPU Other-1-2-3")
        self.env["PERFGROUP_TABLES"] = "nowhere"
        self.refused(["events", "--encode", "loads.far"], "not in nowhere/x86", "install-events")
        self.assertIn("install-events", self.call("events", "cycles")[1])

    def test_libpfm_has_what_the_tables_lack(self):
        if platform.machine() != "x86_64":
            self.skipTest("needs libpfm4's x86 names")
        self.env["LIBPFM_FORCE_PMU"] = "bdw"
        self.table({"x86/model/b.json": [{"EventName": "UOPS_ISSUED.ANY", "EventCode": "9"}]})
        rows = self.encode("UOPS_ISSUED.ANY,UOPS_ISSUED:ANY,UOPS_ISSUED.ANY:c=2,UOPS_RETIRED.ALL")
        self.assertEqual([int(config, 16) & 0xff00ffff for config in pick(rows, "config")],
                         [9, 0x10e, 0x200010e, 0x1c2])

    def test_only_what_resolves_is_listed(self):
        listed = self.listing()
        self.assertEqual(list(listed), ["INST_RETIRED.ANY", "LOADS.FAR", "UNC_M.READS", "wide"])
        self.assertEqual(listed["LOADS.FAR"], "Reads from the other socket")
        self.assertEqual(listed["wide"], "\\x1b[2J")

    def test_only_metrics_that_can_be_counted_are_listed(self):
        def metrics(pattern):
            return [line.split()[0] for line in self.call("events", pattern)[0].splitlines()]
        self.table({"x86/model/metrics.json": [
            {"MetricName": name, "MetricExpr": formula, "MetricGroup": "Mine;Other"}
            for name, formula in [("far", "LOADS.FAR / wide"), ("link", "UNC_UPI.FLITS"),
                                  ("box", "UNC_M.READS"), ("generic", "cycles"), ("bad", "(")]]})
        self.assertEqual(metrics("mine"), ["far", "box", "generic"])
        self.refused(["events", "--encode", "far"], "is a metric", "-M")
        self.assertTrue(metrics("instructions / cycles"))
        (self.sys / sysfs.DEVICES / "cpu").rename(self.dir / "gone")
        self.assertEqual(metrics("mine"), ["box"])
        self.assertEqual(metrics("instructions / cycles"), [])

    def test_search(self):
        for pattern in "OTHER sock", "loads.*", "s.f":
            self.assertEqual(list(self.listing(pattern)), ["LOADS.FAR"])

    def test_no_hardware_is_listed_without_a_pmu(self):
        (self.sys / sysfs.DEVICES / "cpu").rename(self.dir / "gone")
        self.assertEqual(list(self.listing()), ["UNC_M.READS"])
        self.assertEqual(self.call("events", "cycles")[0], "")
        self.refused(["events", "--encode", "wide"], "needs the core PMU")

    def test_descriptions_wrap_on_a_terminal(self):
        master, slave = pty.openpty()
        self.call("events", "inst_retired.any", stdout=slave)
        os.write(slave, b"END")
        text = b""
        while not text.endswith(b"END"):
            text += os.read(master, 4096)
        os.close(master)
        os.close(slave)
        self.assertEqual(text.decode().splitlines()[1:-1],
                         ["   " + " word" * words for words in (15, 15, 10)])

    def test_broken_files_are_named(self):
        for content, cause in [
            ('[{"EventName": ', "b.json:2:"), (b"", "b.json:1:"), (b'["\xff"]', "b.json:1:"),
            ("[" * 100000, "depth"), (b" " * (33 << 20), "up to 32 MB"),
            ([{}] * 70000, "too many"), ([{"EventName": 1}], "not a string"),
            ([{"EventName": "a", "UMask": "-1"}], "'-1' is not a number"),
            ([{"MetricName": "a=1", "MetricExpr": "2"}], "has a '='"), ([{"Unit": "="}], "'='"),
            ([{"ArchStdEvent": "none"}], "no ArchStdEvent 'none'"),
        ]:
            with self.subTest(cause):
                self.table({"x86/model/b.json": content})
                self.refused(["events", "--encode", "wide"], "b.json", cause)
        # Other names do not read the tables.
        self.encode("cycles,loads,cpu/event=1,edge/,sched:sched_switch,mem:1,cas_read")


class TypesOfCore(Tables):
    def test_intel(self):
        sysfs.hybrid(self.sys)
        self.env["PERF_CPUID"] = INTEL
        self.table({"x86/mapfile.csv": "GenuineIntel-6-55,v1,m,core", "x86/m/a.json": [
            {"EventName": name, "EventCode": code, "Unit": unit} for name, code, unit in
            [("both", "1", "cpu_core"), ("both", "2", "cpu_atom"), ("one", "3", "cpu_atom")]]})
        self.assertEqual(pick(self.encode("both,one"), "pmu config"),
                         [("cpu_atom", "0x2"), ("cpu_core", "0x1"), ("cpu_atom", "0x3")])

    def test_arm(self):
        # The big core is r1p2 of a model whose table starts at r0p0.
        for cpu, (name, midr) in enumerate([("a53", LITTLE), ("a72", "0x00000000411fd082")]):
            sysfs.pmu(self.sys, name, 8 + cpu, {"cpus": cpu, "format/event": "config:0-15"})
            sysfs.write(self.sys / f"devices/system/cpu/cpu{cpu}/regs/identification",
                        {"midr_el1": midr})
        self.table({
            "arm64/mapfile.csv": f"{LITTLE},v1,arm/little,core\n{BIG},v1,arm/big,core",
            "arm64/common.json": [{"EventName": "SHARED", "EventCode": "0x11"},
                                  {"EventName": "UNUSED", "EventCode": "0x12"}],
            "arm64/arm/little/a.json": [{"ArchStdEvent": "shared"},
                                        {"EventName": "OWN", "EventCode": "1"}],
            "arm64/arm/big/a.json": [{"EventName": "OWN", "EventCode": "2"}],
        })
        self.assertEqual(pick(self.encode("shared,own"), "pmu config"),
                         [("a53", "0x11"), ("a53", "0x1"), ("a72", "0x2")])
        self.refused(["events", "--encode", "unused"], "unknown event")


def entries(folder):
    files = (json.loads(path.read_text()) for path in sorted(folder.glob("*.json")))
    return [entry for file in files if isinstance(file, list) for entry in file]


def number(entry, key):
    return int(entry.get(key, "0").split(",")[0], 0)


def event_select(entry):
    """Intel's and AMD's event select register, from their manuals, and Intel's extra one."""
    code = number(entry, "EventCode")
    bits = {"UMask": 8, "EdgeDetect": 18, "AnyThread": 21, "Invert": 23, "CounterMask": 24}
    config = code & 0xff | code >> 8 << 32
    config |= sum(number(entry, key) << bit for key, bit in bits.items())
    # Linux knows the first two fixed counters by their architectural events.
    if not code and config & 0xff00 in (0x100, 0x200) and "PREC_DIST" not in entry["EventName"]:
        config = config & ~0xffff | (0xc0 if config & 0x100 else 0x3c)
    return config, number(entry, "MSRValue")


class Real(Tables):
    def check(self, machine, expected, at_least):
        self.env.update(sysfs.machine(self.sys, machine))
        self.assertGreaterEqual(len(expected), at_least)
        self.assertEqual({row["event"]: (int(row["config"], 16), int(row["config1"], 16))
                          for row in self.encode(",".join(expected))}, expected)
        listed = self.listing()
        self.assertLessEqual(set(expected), set(listed))
        self.assertEqual(set(pick(self.encode(",".join(listed)), "event")), set(listed))

    def check_x86(self, machine, folder, at_least):
        self.check(machine, {entry["EventName"]: event_select(entry)
                             for entry in entries(REAL / "x86" / folder)
                             if "EventName" in entry and "Unit" not in entry}, at_least)

    def test_broadwell(self):
        self.check_x86("broadwell", "broadwell", 700)

    def test_sapphire_rapids(self):
        self.check_x86("sapphirerapids", "sapphirerapids", 350)

    def test_zen4(self):
        self.check_x86("zen4", "amdzen4", 336)

    def test_neoverse_n2(self):
        codes = {entry["EventName"]: (number(entry, "EventCode"), 0)
                 for entry in entries(REAL / "arm64") if "EventName" in entry}
        names = [entry.get("ArchStdEvent") for entry in entries(REAL / "arm64/arm/neoverse-n2-v2")]
        self.check("neoverse-n2", {name: codes[name] for name in names if name in codes}, 150)


class Install(Case):
    FILES = ["arm64/arm/n2/a.json", "arm64/mapfile.csv", "x86/m/a.json", "x86/mapfile.csv"]

    def install(self, source):
        done = subprocess.run([TOP / "system/install-events.sh", "the tables", source], text=True,
                              cwd=self.dir, capture_output=True, timeout=60)
        folder = self.dir / "the tables"
        self.assertEqual(sorted(str(path.relative_to(folder)) for path in folder.rglob("*.*")),
                         self.FILES, done.stderr)
        return done.returncode, done.stderr

    def test_from_a_tree_or_a_tarball(self):
        sysfs.write(self.dir / "my linux/tools/perf/pmu-events/arch",
                    dict.fromkeys([*self.FILES, "s390/mapfile.csv", "x86/tool.py"], "text"))
        with tarfile.open(self.dir / "linux:6.tar.xz", "w:xz") as tarball:
            tarball.add(self.dir / "my linux", "linux-6")
        for source in "my linux", "linux:6.tar.xz":
            sysfs.write(self.dir / "the tables", {"x86/old/a.json": "stale"})
            self.assertEqual(self.install(source), (0, ""))
        (self.dir / "text").write_text("no tarball")
        for source, cause in [("none", "there is no none"), (".", "mapfile.csv"),
                              ("text", "not a tarball")]:
            status, message = self.install(source)
            self.assertEqual(status, 1)
            self.assertIn(cause, message)
