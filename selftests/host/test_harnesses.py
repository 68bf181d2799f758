# SPDX-License-Identifier: GPL-2.0-only
"""Called perf, with the command lines that JMH, toplev and PerfSpect send."""
import json
import re
import subprocess

import sysfs
from harness import OUT, TROUBLE, Case, json_lines, pick
from machine import Machine
from rawfile import MS, T0
from work import Work


class Harnesses(Case):
    def setUp(self):
        super().setUp()
        sysfs.pmu(self.sys, "cpu", 4, sysfs.CORE)
        sysfs.write(self.sys, {"devices/system/cpu/online": "0-3"})
        for cpu in range(4):
            sysfs.write(self.sys, {f"devices/system/cpu/cpu{cpu}/topology/{name}": str(number)
                                   for name, number in (("core_id", cpu % 2), ("die_id", 0),
                                                        ("physical_package_id", 0))})
        (self.dir / "perf").symlink_to(OUT / "perfgroup")
        work = Work(4)
        for cpu in range(4):
            work.thread(10 + cpu, 10, "app", "web").run(cpu, T0, (1 << cpu) * MS)
        self.machine = Machine(self, work)

    def perf(self, *args, status=0):
        got, out, err = self.machine.run(*args, program=self.dir / "perf")
        self.assertEqual(got, status, err)
        return out + err

    def test_the_version_is_perfs(self):
        self.assertRegex(self.perf("--version"), r"^perf version 6\.12 ")

    def test_events_are_listed(self):
        self.assertIn("duration_time", self.perf("list", "duration_time"))
        listed = json.loads(subprocess.run([self.dir / "perf", "list", "--json"], env=self.env,
                                           capture_output=True, check=True).stdout)
        self.assertIn("cpu/loads/", [one.get("EventName") for one in listed])
        self.assertIn("cs_per_second", [one.get("MetricName") for one in listed])

    def test_an_event_can_have_the_sum_of_its_core(self):
        line = ["stat", "-x;", "--no-merge", "-A", "-a", "--timeout", "50", "-e",
                "{cpu/event=0x3c,umask=0x0,percore=1/,cpu/event=0x3c,umask=0x0/}"]
        self.assertIn("--percore-show-thread", self.perf(*line, status=TROUBLE))
        counts = [int(count) for count in
                  re.findall(r"(?m)^CPU\d;(\d+);", self.perf(*line, "--percore-show-thread"))]
        own = counts[4:]
        self.assertEqual(len(set(own)), 4)
        self.assertEqual(counts[:4], [own[0] + own[2], own[1] + own[3]] * 2)

    def test_an_idle_cgroup_has_rows(self):
        text = self.perf("stat", "-I", "100", "-j", "--for-each-cgroup", "/", "-e", "{cs,faults}",
                         "--interval-count", "3")
        self.assertEqual([value != "0.000000" for value in pick(json_lines(text), "counter-value")],
                         [True] * 2 + [False] * 4)
