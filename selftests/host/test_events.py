# SPDX-License-Identifier: GPL-2.0-only
"""perfgroup events: names, encodings and errors."""
import platform
import struct

import sysfs
from harness import Case, pick

USER, KERNEL, HV, HOST, GUEST, PINNED = (1 << bit for bit in range(6))


class Server(Case):
    def setUp(self):
        super().setUp()
        sysfs.server(self.sys)

    def expect(self, keys, table):
        self.assertEqual(pick(self.encode(",".join(table)), keys), list(table.values()))

    def test_generic_names(self):
        self.expect("type config", {
            "cycles": (0, "0x0"), "instructions": (0, "0x1"), "branch-misses": (0, "0x5"),
            "ref-cycles": (0, "0x9"), "cs": (1, "0x3"), "faults": (1, "0x2"),
            "cgroup-switches": (1, "0xb"), "L1-dcache-load-misses": (3, "0x10000"),
            "LLC-stores": (3, "0x102"), "dTLB-prefetch-misses": (3, "0x10203"),
            "branch-loads": (3, "0x5"), "r1a8": (4, "0x1a8"), "cpu/r1a8/": (4, "0x1a8"),
        })

    def test_clocks_are_in_msec(self):
        self.expect("scale unit", {"task-clock": (1e-6, "msec"), "cs": (1, None)})

    def test_names_print_as_typed(self):
        self.expect("event", {"faults:u": "faults:u", "cpu/loads/k": "cpu/loads/k",
                              "cpu/event=1,name=x/": "x", "cs/name='a,b/c'/": "a,b/c"})

    def test_modifiers(self):
        self.expect("flags", {"cs": 0, "cs:u": KERNEL | HV, "cs:k": USER | HV, "cs:uk": HV,
                              "cs:h": USER | KERNEL, "cs:G": HOST, "cs:H": GUEST, "cs:GH": 0,
                              "cs:D": PINNED, "cpu/loads/u": KERNEL | HV})

    def test_group_modifiers_add_to_members(self):
        self.assertEqual(pick(self.encode("{ cs:k , cycles }:u, faults"), "event flags"),
                         [("cs:k", HV), ("cycles", KERNEL | HV), ("faults", 0)])

    def test_sampled_group(self):
        self.assertEqual(pick(self.encode("{cycles/period=1000000/,instructions}:S"), "config"),
                         ["0x0", "0x1"])

    def test_counting_ignores_what_is_for_sampling(self):
        self.expect("event config flags", {
            "cs:ppp": ("cs:ppp", "0x3", 0), "cs:uP": ("cs:uP", "0x3", KERNEL | HV),
            "faults/period=200003,name='MY.FAULTS'/": ("MY.FAULTS", "0x2", 0),
            "cpu/event=2,freq=99,call-graph=fp,time,name=x/": ("x", "0x2", 0),
        })
        self.assertIn("cs is counted, not sampled",
                      self.call("events", "--encode", "{cs,faults}:S")[1])

    def test_tool_events(self):
        self.expect("pmu config unit", {"duration_time": ("tool", "0x1", "ns"),
                                        "user_time:u": ("tool", "0x2", "ns"),
                                        "system_time/name=x/": ("tool", "0x3", "ns")})

    def test_a_tracepoint_named_like_modifiers(self):
        sysfs.write(self.sys / "kernel/tracing/events", {"probe/up/id": 9, "probe/keep/id": 10})
        self.expect("config flags", {"probe:up": ("0x9", 0), "probe:keep:k": ("0xa", USER | HV)})

    def test_breakpoints(self):
        self.expect("type config1 config2 bp_type flags", {
            "mem:0x1000/8:w": (5, "0x1000", "0x8", 2, 0),
            "mem:0x10/2:w/name=x/k": (5, "0x10", "0x2", 2, USER | HV),
            "mem:4096": (5, "0x1000", "0x4", 3, 0),
            "mem:0x10:x": (5, "0x10", hex(struct.calcsize("l")), 4, 0),
            "mem:0x10:r:u": (5, "0x10", "0x4", 1, KERNEL | HV),
        })

    def test_tracepoints_and_their_globs(self):
        self.assertEqual(
            pick(self.encode("irq:softirq_entry,sched:*:k"), "event type config"),
            [("irq:softirq_entry", 2, hex(77)), ("sched:sched_switch:k", 2, hex(301)),
             ("sched:sched_wakeup:k", 2, hex(302))])

    def test_fields(self):
        self.expect("config config1 config2", {
            "cpu/event=0x18e,umask=0x1f/": ("0x100001f8e", "0x0", "0x0"),
            "cpu/offcore=0xffffffffffffffff/": ("0x0", "0xffffffffffffffff", "0x0"),
            "cpu/event=10,edge/": ("0x4000a", "0x0", "0x0"),
            "cpu/config=1,config1=2,config2=3/": ("0x1", "0x2", "0x3"),
            "loads": ("0x1cd", "0x3", "0x0"),
            "cpu/umask=2,loads/": ("0x2cd", "0x3", "0x0"),
            "loads/offcore=4/": ("0x1cd", "0x4", "0x0"),
            "cpu/chosen,core=5/": ("0x10", "0x0", "0x50"),
        })

    def test_scales_units_and_levels(self):
        self.expect("config scale unit level per_pkg", {
            "slots": ("0x3c", 4, None, False, False),
            "uncore_imc_0/cas_read/": ("0x4", 6.103515625e-5, "MiB", False, False),
            "occupancy": ("0x1", 1, None, True, True),
        })

    def test_a_prefix_or_glob_means_every_box(self):
        boxes = [(f"uncore_imc_{box}", 20 + box, "0,10") for box in (0, 2, 10)]
        for text in ("uncore_imc/event=4/", "imc/event=4/", "uncore_*/cas_read/", "cas_read"):
            self.assertEqual(pick(self.encode(text), "pmu type cpus"), boxes, text)
        self.assertEqual(pick(self.encode("uncore_imc_?/event=4/"), "type"), [20, 22])

    def test_uncore_is_refused_for_a_task(self):
        self.env["FAKE_DEVICE"] = "working"
        self.refused(["stat", "-p", "1", "-e", "cas_read"], "cas_read", "-a")

    def test_typos_get_a_column_and_the_nearest_name(self):
        for text, column, nearest in [
            ("cylces", 1, "cycles"), ("cs,instrucions:u", 4, "instructions"),
            ("{cs,cas_raed}", 5, "cas_read"), ("cpu/event=1,umaks=2/", 13, "umask"),
            ("cpus/event=1/", 1, "cpu"), ("sched:sched_swich", 1, "sched:sched_switch"),
            ("cs/name=é/,fualts", 12, "faults"),
        ]:
            self.refused(["events", "--encode", text], f"column {column}:", f"mean '{nearest}'?")

    def test_errors_get_a_column_and_a_cause(self):
        for text, column, cause in [
            ("", 1, "missing"), ("cs,", 4, "missing"), ("{cs", 4, "'}'"), ("{{cs}}", 2, "nest"),
            ("cs}", 3, "the end"), ("cs:z", 4, "modifiers"), ("cycles:I", 8, "idle"),
            ("cpu/event=1", 4, "not closed"), ("cpu/event=0x1000/", 5, "has 12 bits"),
            ("cpu/offcore=0x10000000000000000/", 5, "64 bits"), ("cpu/event=-1/", 5, "number"),
            ("cpu/chosen/", 5, "core=N"), ("cpu/loads,slots/", 11, "two events"),
            ("cycles/umask=9/", 8, "period"), ("{cs,faults}:e", 13, ":D"), ("cs:R", 4, "sampled"),
            ("cs/cpu=x/", 4, "a PMU"), ("a.o", 1, "BPF"),
            ("cs/config3=1/", 4, "config2"), ("mem:1/edge/", 7, "a breakpoint takes"),
            ("{cs/period=9/,user_time}:S", 1, "user_time cannot"),
            ("mem:0x10/0", 5, "length"), ("mem:1:wx", 5, "not both"),
            ("L1-icache-stores", 1, "unknown event"), ("uncore_imc_1/event=1/", 1, "unknown PMU"),
            ("cs/name=/", 4, "name"), ("cs/name/", 4, "name"), ("cs/period/:S", 4, "number"),
        ]:
            with self.subTest(text):
                self.refused(["events", "--encode", text], f"column {column}:", cause)

    def test_bad_sysfs_values_name_their_file(self):
        for name, values in {
            "type": ["", "x", "-1", "4 4", "4294967296", b"4\0 4"],
            "cpumask": ["0,", "2-1", "all"],
            "format/event": ["config:0-64", "config:7-0", "config9:0", "config", "config:0-7x"],
            "events/cas_read": ["event=", "event=0x100", "event=1,,", "nothing=1", "event=1x", ""],
            "events/cas_read.scale": ["0,5", "0", "-1", "nan", "1e999", "2 MiB", ""],
            "events/cas_read.snapshot": ["yes"],
        }.items():
            for bad in values:
                with self.subTest(name=name, value=bad):
                    sysfs.pmu(self.sys, "bad", 50, {**sysfs.BOX, name: bad})
                    self.refused(["events", "--encode", "bad/cas_read/"], f"/bad/{name}: ")

    def test_listing(self):
        def names(*pattern):
            lines = (line.split() for line in self.call("events", *pattern)[0].splitlines())
            return [words[0] for words in lines if words[1] != "metric"]
        self.assertEqual(names("CAS_"), [f"uncore_imc_{box}/cas_read/" for box in (0, 2, 10)])
        self.assertEqual(names("sched:*"), ["sched:sched_switch", "sched:sched_wakeup"])
        listed = [name for name in names() if name != "cpu/chosen,core=?/"]
        self.assertIn("L1-dcache-load-misses", listed)
        self.assertEqual(set(pick(self.encode(",".join(listed)), "event")), set(listed))


class Hybrid(Case):
    def setUp(self):
        super().setUp()
        sysfs.hybrid(self.sys)

    def test_an_alias_may_be_padded_with_nul_bytes(self):
        sysfs.pmu(self.sys, "cpu_atom", 8, {"events/padded": b"event=0xc2" + bytes(22)})
        self.assertEqual(pick(self.encode("padded"), "type config"), [(8, "0xc2")])
        self.assertIn("cpu_atom/padded/", self.call("events")[0])

    def test_a_counter_for_each_type_of_core(self):
        for text, atom, core in [
            ("instructions", (0, "0x800000001"), (0, "0x400000001")),
            ("LLC-loads", (3, "0x800000002"), (3, "0x400000002")),
            ("r1a8", (8, "0x1a8"), (4, "0x1a8")),
            ("loads", (8, "0x1cd"), (4, "0x1cd")),
        ]:
            self.assertEqual(pick(self.encode(text), "type config cpus"),
                             [(*atom, "4-7"), (*core, "0-3")])

    def test_one_type_of_core(self):
        self.assertEqual(pick(self.encode("cpu_atom/cycles/,big_only,cs"), "pmu config"),
                         [("cpu_atom", "0x800000000"), ("cpu_core", "0x7"), ("software", "0x3")])

    def test_sampling_needs_one_pmu(self):
        self.refused(["events", "--encode", "cycles/period=9/S"], "several PMUs")


class Vendor(Case):
    def test_libpfm_names(self):
        sysfs.server(self.sys)
        if platform.machine() == "x86_64":
            self.env["LIBPFM_FORCE_PMU"] = "bdw"
            name, config = "BR_MISP_RETIRED:CONDITIONAL", "0x1c5"
        else:
            self.env["LIBPFM_FORCE_PMU"] = "arm_ac57"
            name, config = "INST_RETIRED", "0x8"
        rows = self.encode(f"{{{name},{name}:u}}")
        self.assertEqual(pick(rows, "event type flags"),
                         [(name, 4, 0), (f"{name}:u", 4, KERNEL | HV)])
        self.assertEqual(int(rows[0]["config"], 16) & 0xffff, int(config, 16))
        self.assertRegex(self.call("events", "inst_retired")[0], "::INST_RETIRED +vendor")
        self.refused(["events", "--encode", "INST_RETIERD"], "mean 'INST_RETIRED'?")
        self.refused(["events", "--encode", "INST_RETIRED:NOPE"], "unit masks")
