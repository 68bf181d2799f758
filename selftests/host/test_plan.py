# SPDX-License-Identifier: GPL-2.0-only
"""Planning and creation, against fake_device.c."""
import errno
import re

import sysfs
from harness import TOP, TROUBLE, Case, json_lines, pick

HEADER = (TOP / "module/uapi/perfgroup.h").read_text()
REASONS = re.findall(r"^\tPERFGROUP_REASON_(\w+),", HEADER, re.M)
INHERIT, ON_EXEC, ADOPT = 1, 2, 8
PER_CPU, QUIET, RECREATE = 1, 2, 4
EXCLUDE_KERNEL, EXCLUDE_GUEST = 2, 16
CYCLES, INSTRUCTIONS, CS, FAULTS = [0, 0], [0, 1], [1, 3], [1, 2]
NO_MEMBER = [-1, 0]


class Planning(Case):
    def setUp(self):
        super().setUp()
        sysfs.write(self.sys, {"devices/system/cpu/online": "0-1"})
        self.env.update(FAKE_DEVICE="working", FAKE_LOG=str(self.dir / "log"))

    def refuse(self, member, error, reason, flags=0, unless=0):
        rule = *member, error, REASONS.index(reason), flags, unless
        self.env["FAKE_REFUSE"] = " ".join(map(str, rule))

    def run_line(self, line, status=0):
        """Leaves stderr in self.notes, and the requests in self.log."""
        (self.dir / "log").write_text("")
        self.notes = self.call(*line.split(), status=status)[1]
        self.log = json_lines((self.dir / "log").read_text())

    def calls(self, name):
        return [one for one in self.log if one["call"] == name]

    def groups(self, line, keys="members"):
        """Of the groups that are left."""
        self.run_line("create name " + line)
        gone = pick(self.calls("destroy"), "id")
        return pick([one for one in self.calls("create") if one["id"] not in gone], keys)

    def fails(self, line, message):
        self.run_line("create name " + line, TROUBLE)
        self.assertEqual(self.notes, f"perfgroup: {message}\n")
        self.assertEqual(self.calls("keep"), [])


class Plan(Planning):
    def test_a_description_is_as_long_as_the_module_allows(self):
        # Each name is there twice: among the arguments, and as the event's.
        event = f" -e cs/name={'n' * 100000}/"
        self.run_line("create name -a" + event * 5)
        self.assertEqual(len(self.calls("keep")), 1)
        self.run_line("create name -a" + event * 6, TROUBLE)
        self.assertIn("and 1048576 bytes", self.notes)

    def setUp(self):
        super().setUp()
        sysfs.server(self.sys)

    def test_loose_events_share_a_group_and_braces_get_their_own(self):
        self.assertEqual(self.groups("-e cs,{cycles,instructions},faults"),
                         [[CS, FAULTS], [CYCLES, INSTRUCTIONS]])

    def test_loose_events_overflow_into_another_group(self):
        self.assertEqual(list(map(len, self.groups("-e cs" + ",cs" * 64))), [64, 1])
        self.fails("-e {cs" + ",cs" * 64 + "}",
                   "the group of cs has more than 64 counters: split it")

    def test_uncore_boxes_get_a_group_on_their_cpus(self):
        self.assertEqual(self.groups("-e {cs,cas_read}", "cpus members"),
                         [(0, [CS]), (1 << 0 | 1 << 10, [[20, 4], [22, 4], [30, 4]])])

    def test_together_hands_over_a_perf_group_on_each_cpu(self):
        self.assertEqual(self.groups("--together -e {cs:u,faults}", "flags"), [ADOPT])
        self.assertEqual(pick(self.calls("open"), "cpu config leads disabled exclude_kernel"),
                         [(0, 3, 1, 1, 1), (0, 2, 0, 0, 0), (1, 3, 1, 1, 1), (1, 2, 0, 0, 0)])

    def test_each_run_of_a_command_gets_new_groups(self):
        self.run_line("stat -r 2 -e cs -- /bin/true")
        self.assertEqual(pick(self.log, "call id"),
                         [("create", 1), ("destroy", 1), ("create", 2), ("destroy", 2)])
        self.assertEqual(pick(self.calls("create"), "flags"), [INHERIT | ON_EXEC] * 2)

    def test_short_intervals_on_a_process_use_attribution(self):
        self.assertEqual(self.groups("-p 1 -e cs -I 1ms", "split"), [0])
        self.assertEqual(self.groups("-p 1 -e cs -I 999us", "split"), [1])
        self.assertIn("by attribution", self.notes)

    def test_waits_stay_out_of_real_groups(self):
        self.assertEqual(self.groups("--together -e {cs,wait-clock,faults}", "options"),
                         [RECREATE, 0])

    def test_every_split_is_quiet(self):
        for line in "-p 1 -I 100us", "-a --per-thread", "-G /":
            self.assertEqual(self.groups("-e cs " + line, "options"), [QUIET])
        self.assertEqual(self.groups("-e cs -a", "options"), [0])

    def test_cgroups_on_each_cpu_take_one_group(self):
        # There is no fake of netlink here, so the output has to end the run before that.
        self.run_line("stat -e cs -A -G / -o missing/out", TROUBLE)
        self.assertIn("missing/out", self.notes)
        self.assertEqual(pick(self.calls("create"), "options cpus"), [(PER_CPU | QUIET, 0)])

    def test_real_groups_on_cpus_outlast_hotplug(self):
        self.assertEqual(self.groups("--together -e {cs,faults},cs", "options"), [RECREATE, 0])
        self.assertEqual(self.groups("--together -e cs -t 1", "options"), [0])

    def test_guests_are_left_out_where_the_pmu_demands_it(self):
        self.refuse(CYCLES, errno.EOPNOTSUPP, "PERF", unless=EXCLUDE_GUEST)
        members, = self.groups("-e cs,cycles,instructions", "details")
        self.assertEqual(pick(members, "flags"), [0, EXCLUDE_GUEST, EXCLUDE_GUEST])
        self.assertEqual(self.notes, "perfgroup: cpu cannot count in guests, "
                                     "so its events count as with :H\n")
        self.assertIn(CYCLES, self.groups("-a")[0])
        self.fails("-e cycles:G",
                   "cannot count cycles:G: its PMU cannot count in guests: drop :G")

    def test_a_period_needs_an_interrupt(self):
        self.refuse(CYCLES, errno.EOPNOTSUPP, "PERF")
        self.fails("-e cycles/period=9/S", "cannot count cycles/period=9/S: its PMU cannot sample, "
                   "for lack of an overflow interrupt: lead the group with another event")

    def test_unlike_pmus_are_never_one_event(self):
        for number, name in enumerate(["uncore_cha_0", "uncore_cha_11", "uncore_m2m_0", "x_l2",
                                       "x_l3", "y1_l3c0", "hisi_sccl1_l3c0", "hisi_sccl3_l3c1",
                                       "drw_21000", "drw_4a080"], 50):
            sysfs.pmu(self.sys, name, number, {**sysfs.BOX, "events/loads": "event=1"})
        self.assertEqual(pick(self.encode("loads"), "event type"), [
            ("loads [cpu]", 4), ("loads [drw]", 59), ("loads [drw]", 58),
            ("loads [hisi_sccl_l3c]", 56), ("loads [hisi_sccl_l3c]", 57),
            ("loads [uncore_cha]", 50), ("loads [uncore_cha]", 51), ("loads [uncore_m2m_0]", 52),
            ("loads [x_l2]", 53), ("loads [x_l3]", 54), ("loads [y1_l3c0]", 55)])
        self.assertEqual(pick(self.encode("x_*/loads,name=n/"), "event"), ["n [x_l2]", "n [x_l3]"])
        self.assertEqual(pick(self.encode("cha/loads/"), "event"), ["cha/loads/"] * 2)

    def test_the_module_is_told_which_cgroups_are_wanted(self):
        self.assertEqual(self.groups("-e cs -G a/b/,/,a/b --for-each-cgroup c/.*", "cgroups"),
                         [["a/b", "", "c/"]])
        for pattern, scope in {
            "a/b": ["a/b"], "^a/b$": ["a/b"], r"a\.slice\/b/.+": ["a.slice/b/"], "/": [""],
            "a.slice/.*": ["/"], "a/b.*": ["a/"], "a/b/?c": ["a/"], "a/b/*c": ["a/"],
            "a/b/{0,1}c": ["a/"], "a/b/+?c": ["a/"], r"a/b\/?c": ["a/"], "a/b/c?": ["a/b/"],
            r"a/\w/b": ["a/"], r"a/b\>": ["a/"], "a/b|c/.*|d.": ["a/b", "c/", "/"],
            "a/(b|c/d)": ["a/"], "(a/b)?c": ["/"], r"a\|b": ["a|b"], r"a/\(|b": ["a/(", "b"],
            "a/[|(]|b": ["a/", "b"], "a/[]|(]|b": ["a/", "b"], "a/[^](]|b": ["a/", "b"],
            "a/[[:alpha:](]|b": ["a/", "b"], r"a/[\]|b": ["a/", "b"], "a/)|b": ["a/", "b"],
            "/.*": [""], "/?a": ["/"], "a/|/b|c//.*|d||\\.\\./e": ["a", "b", "d"],
        }.items():
            self.assertEqual(self.groups("-e cs --for-each-cgroup " + pattern, "cgroups"), [scope],
                             pattern)

    def test_a_default_event_that_perf_refuses_is_left_out(self):
        self.refuse(CYCLES, errno.ENOENT, "PERF")
        members, = self.groups("-a")
        self.assertEqual(len(members), 7)
        self.assertNotIn(CYCLES, members)
        self.assertEqual(self.notes, "perfgroup: not supported here, so left out: cycles\n")

    def test_a_limit_drops_no_default_event(self):
        self.refuse(CYCLES, errno.ENOSPC, "MAX_MEMORY")
        self.fails("-a", "cannot count cycles: the module's words")

    def test_perfs_refusals_are_explained(self):
        for error, flags, why in [
            (errno.ENOENT, 0, "not supported: this machine's PMU does not have it; "
             "'perfgroup events' lists names"),
            (errno.EACCES, 0, "perf does not allow it: run as root"),
            (errno.EINVAL, 0, "not supported: perf refused it (Invalid argument); "
             "check its terms, and try -a"),
            (errno.EINVAL, EXCLUDE_KERNEL, "its PMU cannot exclude kernel, user or guest mode: "
             "drop modifiers such as :u"),
        ]:
            self.refuse(CYCLES, error, "PERF", flags)
            self.fails("-e cs,cycles:u", "cannot count cycles:u: " + why)

    def test_the_modules_own_refusals_are_passed_on(self):
        self.refuse(CS, errno.EXDEV, "MEMBER")
        self.fails("-e faults,cs", "cannot count cs: the module's words")
        self.refuse(NO_MEMBER, errno.ENOSPC, "MAX_GROUPS")
        self.fails("-C 1 -e cs", "cannot count CPUs 1: the module's words")

    def test_the_reason_decides_where_the_errno_would_mislead(self):
        self.refuse(CS, errno.ENOENT, "MEMBER")
        self.fails("-e cs", "cannot count cs: the module's words")

    def test_the_command_adds_its_options_to_the_librarys_messages(self):
        for line, message in {
            "-e cs --filter x": "--filter 'x' follows an -e without a tracepoint",
            "-p 1 -e cas_read": "cas_read belongs to a package or device, not to a task or "
                                "cgroup: count it with -a",
            "-p 1 -e cs/period=9/S": "a :S group follows one thread or some CPUs: use -t, -a or -C",
            "-e cs/period=9/S --readers 0": "--readers would see kernel addresses: "
                                            "add :u to cs/period=9/S",
        }.items():
            self.fails(line, message)


class Hybrid(Planning):
    ATOM, SLOTS, CORE = [8, 0xc2], [4, 0x400], [4, 0x8000]

    def machine(self, core, atom, online):
        sysfs.write(self.sys, {"devices/system/cpu/online": online,
                               "devices/system/cpu/possible": "0-3"})
        event = {"format/event": "config:0-15"}
        sysfs.pmu(self.sys, "cpu_atom", 8, {**event, "cpus": atom,
                                            "events/topdown-retiring": "event=0xc2"})
        sysfs.pmu(self.sys, "cpu_core", 4, {**event, "cpus": core, "events/slots": "event=0x400",
                                            "events/topdown-retiring": "event=0x8000"})

    def masks(self, line):
        return [pick(members, "cpus") for members in self.groups(line, "details")]

    def test_slots_leads_on_the_type_that_has_it(self):
        self.machine("0", "1", "0-1")
        for line in "-e topdown-retiring", "-e {topdown-retiring}", "-e topdown-retiring,slots":
            self.assertEqual(self.groups(line, "flags members"),
                             [(ADOPT, [self.SLOTS, self.ATOM, self.CORE])])
            self.assertEqual(pick(self.calls("open"), "cpu config leads"),
                             [(0, 0x400, 1), (0, 0x8000, 0), (1, 0xc2, 1)])
        self.groups("-t 1 -e topdown-retiring")
        self.assertEqual(pick(self.calls("open"), "config leads"),
                         [(0x400, 1), (0xc2, 1), (0x8000, 0)])

    def test_an_offline_cpu_may_be_of_any_type(self):
        self.machine("0", "2", "0,2")
        self.assertEqual(self.masks("-e cycles"), [[0b1110, 0b1011]])
        self.machine("0-1", "2-3", "0,2")
        self.assertEqual(self.masks("-e cycles"), [[0b1110, 0b1011]])

    def test_a_type_that_is_all_offline(self):
        self.machine("0-1", "", "0-1")
        self.assertEqual(self.masks("-e cycles"), [[0b1100, 0b1111]])
        self.assertEqual(self.notes, "")
        self.assertEqual(self.masks("-e cs,cpu_atom/cycles/"), [[0, 0b1100]])
        self.assertIn("cpu_atom/cycles/ is counted only once a CPU of its type", self.notes)
        self.assertEqual(self.masks("-t 1 -e cycles"), [[0b1100, 0b1111]])
        self.assertIn("a type of core is offline, so tasks are counted by attribution", self.notes)

    def test_braces_that_no_online_cpu_has_get_a_dummy(self):
        self.machine("0-1", "", "0-1")
        self.assertEqual(self.masks("-e {cpu_atom/cycles/,cpu_atom/branches/},cs"),
                         [[0b1100, 0b1100, 0], [0]])

    def test_cpus_of_the_other_type(self):
        self.machine("0-1", "2-3", "0-3")
        self.assertEqual(self.masks("-C 0 -e cycles,{cpu_atom/cycles/}"), [[0b1100, 0b0011]])
        self.fails("-C 0 -e cpu_atom/cycles/",
                   "cannot count cpu_atom/cycles/ on CPUs 0: the CPUs of cpu_atom are '2-3'")
        self.fails("-C 0 -e cs,{cpu_atom/cycles,period=9/,cs}:S", "cannot count "
                   "cpu_atom/cycles,period=9/ on CPUs 0: the CPUs of cpu_atom are '2-3'")
