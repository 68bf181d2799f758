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
EXCLUDE_KERNEL = 2
CYCLES, INSTRUCTIONS, CS, FAULTS = [0, 0], [0, 1], [1, 3], [1, 2]
NO_MEMBER = [-1, 0]
BOTH_MODULES = "working", "reasonless"


class Plan(Case):
    def setUp(self):
        super().setUp()
        sysfs.server(self.sys)
        sysfs.write(self.sys, {"devices/system/cpu/online": "0-1"})
        self.env.update(FAKE_DEVICE="working", FAKE_LOG=str(self.dir / "log"))

    def refuse(self, member, error, reason, flags=0):
        self.env["FAKE_REFUSE"] = " ".join(map(str, [*member, error, REASONS.index(reason), flags]))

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

    def test_every_split_is_quiet_if_the_module_can_be(self):
        for line in "-p 1 -I 100us", "-a --per-thread", "-G /":
            for self.env["FAKE_DEVICE"], options in zip(BOTH_MODULES, (QUIET, 0)):
                self.assertEqual(self.groups("-e cs " + line, "options"), [options])
        self.env["FAKE_DEVICE"] = "working"
        self.assertEqual(self.groups("-e cs -a", "options"), [0])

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
            "/.*": [""], "/?a": ["/"], "a/|/b|c//.*|d||\\.\\./e": ["d"],
        }.items():
            self.assertEqual(self.groups("-e cs --for-each-cgroup " + pattern, "cgroups"), [scope],
                             pattern)

    def test_a_default_event_that_perf_refuses_is_left_out(self):
        self.refuse(CYCLES, errno.ENOENT, "PERF")
        for self.env["FAKE_DEVICE"] in BOTH_MODULES:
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
            for self.env["FAKE_DEVICE"] in BOTH_MODULES:
                self.fails("-e cs,cycles:u", "cannot count cycles:u: " + why)

    def test_the_modules_own_refusals_are_passed_on(self):
        for self.env["FAKE_DEVICE"] in BOTH_MODULES:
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
