# SPDX-License-Identifier: GPL-2.0-only
"""perf stat's options, as far as fake_device.c shows them."""
import errno
import re

import sysfs
import test_plan
from harness import TOP, TROUBLE, pick
from test_plan import ADOPT, CS, CYCLES, EXCLUDE_KERNEL, FAULTS

EXCLUDE_USER = 1
DUMMY = [1, 9]
CACHE = 3


class Options(test_plan.Planning):
    def setUp(self):
        super().setUp()
        sysfs.server(self.sys)
        self.env.update(FAKE_COUNTERS="99 0", PATH="/usr/bin:/bin")

    def stat(self, *args, **how):
        return self.call("stat", "-x,", *args, **how)[1]

    def names(self, *args):
        return [line.split(",")[2] for line in self.stat(*args, "true").splitlines()]

    def test_each_d_adds_cache_events(self):
        for option, count in ("-d", 4), ("-dd", 10), ("-ddd", 12), ("-dddd", 12):
            members = self.groups(f"-e cs {option}")[0]
            self.assertEqual([member[0] for member in members], [1] + [CACHE] * count)
        self.refuse([CACHE, 2], errno.ENOENT, "PERF")
        self.assertEqual(len(self.groups("-d")[0]), 8 + 3)
        self.assertIn("left out: LLC-loads\n", self.notes)

    def test_modes_apply_to_events_without_their_own(self):
        for option, flag in ("--all-user", EXCLUDE_KERNEL), ("--all-kernel", EXCLUDE_USER):
            details = self.groups(f"{option} -e cs,cs:k,cs:u", "details")[0]
            self.assertEqual([flags & 3 for flags in pick(details, "flags")],
                             [flag, EXCLUDE_USER, EXCLUDE_KERNEL])
        self.refused(["stat", "--all-user", "--all-kernel", "true"], "choose one")

    def test_no_merge_names_each_box(self):
        self.assertEqual(self.names("-e", "cas_read"), ["cas_read"])
        self.assertEqual(sorted(self.names("--no-merge", "-e", "cas_read")),
                         [f"cas_read [uncore_imc_{box}]" for box in (0, 10, 2)])

    def test_times_take_no_counter(self):
        self.assertEqual(self.groups("-e duration_time,{cs,user_time}"), [[CS]])
        self.assertEqual(self.groups("-e duration_time"), [[DUMMY]])
        self.assertEqual(self.names("-n"), ["duration_time"])
        self.assertEqual(self.names("-n", "-e", "cs"), ["cs"])

    def test_a_raw_file_cannot_have_metrics_only(self):
        self.refused(["stat", "--metric-only", "--format=raw", "-o", "out", "true"],
                     "a raw file holds everything", "--metric-only")

    def test_package_events_alone_count_the_host(self):
        self.run_line("stat -e cas_read,duration_time true")
        self.assertEqual(pick(self.calls("create"), "target flags"), [(0, 0)])
        self.refused(["stat", "-e", "cas_read,cs", "true"], "count it with -a")

    def test_a_weak_group_is_real_only_if_it_fits(self):
        self.env["FAKE_COUNTERS"] = "2 0"
        line = "-e {cycles,cycles}:W,{cycles,cycles,cycles}:W"
        for together in "", " --together":
            self.assertEqual(self.groups(line + together, "flags"), [ADOPT, 0])
            self.assertEqual(self.notes, "")
        self.assertEqual(list(map(len, self.groups("-e {cs" + ",cs" * 64 + "}:W"))), [64, 1])

    def test_as_perf_goes_on_without_an_unsupported_event(self):
        self.refuse(CYCLES, errno.ENOENT, "PERF")
        self.refused(["stat", "-e", "cs,cycles", "true"], "cannot count cycles")
        for events in "cs,cycles,faults", "{cs,cycles,faults}":
            self.run_line(f"stat --as-perf -x, -e {events} true")
            self.assertEqual(pick(self.calls("create"), "members")[-1], [CS, FAULTS])
            self.assertEqual(self.notes.splitlines()[1], "<not supported>,,cycles,0,100.00,,")
            self.assertEqual(len(self.notes.splitlines()), 3)
        self.assertEqual(self.stat("--as-perf", "-r2", "-e", "cycles", "true"),
                         "<not supported>,,cycles,0.00%,0,100.00,,\n")

    def test_as_perf_repeats_a_command_that_fails(self):
        self.stat("--as-perf", "-r3", "sh", "-c", "echo >>runs; exit 7", status=7)
        self.assertEqual((self.dir / "runs").read_text(), "\n" * 3)

    def test_hooks_surround_each_run(self):
        self.stat("-r2", "--pre", "echo a >>l", "--post", "echo c >>l", "sh", "-c", "echo b >>l")
        self.assertEqual((self.dir / "l").read_text().split(), list("abcabc"))
        self.assertIn("--pre failed, with status 3",
                      self.stat("--pre", "exit 3", "touch", "ran", status=TROUBLE))
        self.assertFalse((self.dir / "ran").exists())
        text = self.stat("-e", "cs", "--post", "exit 3", "true", status=TROUBLE)
        self.assertRegex(text, ",cs,.*\n.*--post failed")

    def test_append(self):
        for _ in range(2):
            self.stat("-e", "cs", "-o", "out", "--append", "true")
        self.assertEqual((self.dir / "out").read_text().count(",cs,"), 2)
        self.refused(["stat", "--format", "raw", "-o", "out", "--append", "true"], "appended")
        self.assertEqual((self.dir / "out").read_text().count(",cs,"), 2)

    def test_verbose_shows_the_counters(self):
        self.assertIn("cs:u: pmu=software type=1 config=0x3,0,0 exclude_user=0 exclude_kernel=1",
                      self.stat("-v", "-e", "cs:u", "true"))

    def test_a_pipe_that_later_runs_find_empty(self):
        self.assertEqual(self.stat("-r3", "wc", data=b"x").count("standard input is a pipe"), 1)

    def test_a_count_that_never_starts_is_a_failure(self):
        (self.dir / "out").write_text("old")
        self.refused(["stat", "-D", "100s", "-o", "out", "true"], "within the delay of -D")
        self.assertEqual((self.dir / "out").read_text(), "old")
        self.refused(["stat", "-D", "-1", "true"], "needs --control")

    def test_bad_controls(self):
        for spec, cause in (("x", "fifo:IN"), ("fd:", "not a descriptor"), ("fd:99", "'99'"),
                            ("fd:0,x", "'x'"), ("fifo:none", "cannot open none"),
                            ("fifo:.", "mkfifo"), ("fifo:a,a", "two FIFOs")):
            self.refused(["stat", "--control", spec, "true"], cause)

    def test_what_is_left_out_is_refused_with_advice(self):
        source = (TOP / "helper/cmd/perf_options.c").read_text()
        options = re.findall(r'"(-[\w-]+)"', source[:source.index("/**")])
        self.assertIn("--bpf-counters", options)
        for option in options:
            self.refused(["stat", option, "true"], f"perf's {option} is not offered: ")
        self.refused(["stat", "--td-level=2", "true"], "TopdownL1")
        self.refused(["stat", "--as-perf", "record", "true"], "--format raw")
