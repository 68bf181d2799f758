# SPDX-License-Identifier: GPL-2.0-only
"""What users see, byte for byte. With UPDATE_GOLDEN=1 the files in golden/ are written anew."""
import difflib
import os
import re
import shlex
from pathlib import Path

import recordings
import sysfs
from harness import Case
from machine import Machine
from rawfile import MS, T0
from work import Work

GOLDEN = Path(__file__).with_name("golden")
FORMATS = ["", "-x,", "-j", "--as-perf -x,", "--as-perf -j",
           *(f"--format {name}" for name in ("csv", "json", "prometheus", "trace"))]
METRIC_FORMATS = [f"--metric-only {one}" for one in ("", "-x,", "-j", "--format csv")]


def some_work():
    work = Work()
    for tid, pid, comm, cgroup, rate, end, runs in (
            (10, 10, "nginx", "web", 2, 9000, [(0, 0, 30), (0, 120, 40), (1, 2100, 500)]),
            (11, 10, "worker", "web/api", 1, 150, [(1, 20, 100)]),
            (20, 20, "backup", "jobs", 3, 260, [(0, 40, 50), (1, 180, 70)])):
        thread = work.thread(tid, pid, comm, cgroup, rate, T0 + end * MS)
        for cpu, start, length in runs:
            thread.run(cpu, T0 + start * MS, length * MS)
    return work


class Golden(Case):
    def setUp(self):
        super().setUp()
        sysfs.pmu(self.sys, "cpu", 4, sysfs.CORE)
        sysfs.write(self.sys, {"devices/system/cpu/online": "0-1"})
        self.machine = Machine(self, some_work())
        self.env["PERFGROUP_TABLES"] = "tables"
        self.text = ""

    def show(self, *lines):
        for line in lines:
            status, out, err = self.machine.run(*shlex.split(line))
            self.text += f"$ {line.strip()}\n{out}" + re.sub("(?m)^(?=.)", "! ", err) + \
                (f"status {status}\n" if status else "")

    def show_each(self, line, variants):
        self.show(*(f"{line} {variant}" for variant in variants))

    def tearDown(self):
        path = GOLDEN / (self.id().rpartition(".test_")[2] + ".txt")
        text = self.text.replace("\r", "\\r")
        if os.environ.get("UPDATE_GOLDEN"):
            path.write_text(text)
        changes = difflib.unified_diff(path.read_text().splitlines(), text.splitlines(),
                                       str(path), "now", lineterm="", n=1)
        if path.read_text() != text:
            self.fail("\n".join(changes))

    def replay(self, name, *variants):
        (self.dir / "raw").write_bytes(bytes(getattr(recordings, name)()))
        self.show_each("report raw", [*FORMATS, *variants])

    def test_report_command(self):
        self.replay("command", *METRIC_FORMATS, "-B", "-e cycles -x';'",
                    *(f"--metric 'cpi=cycles/instructions;1c' {one}" for one in FORMATS[:5]))

    def test_report_ratios(self):
        self.replay("ratios", *METRIC_FORMATS, "--metric ipc=instructions/cycles -e cs")

    def test_report_cpus(self):
        self.replay("cpus", *(f"{rows} {one}" for rows in ("-A -e cs", "--per-socket")
                              for one in FORMATS[:6]),
                    "-C 1-2 --summary -x,", "--per-core --hide-zero -e cs", "-I 2 --clock realtime",
                    "--time 0.002, --format csv", "--interval-count 1 --as-perf -x, --summary")

    def test_report_lossy(self):
        self.replay("lossy", "-A --format csv", "-I 2 --summary --format csv")

    def test_report_multiplexed(self):
        self.replay("multiplexed", *METRIC_FORMATS, "--summary -I 2", "--summary --format csv")

    def test_report_threads(self):
        self.replay("threads", "--summary", "--metric-only -x, --metric 'per=cs/cpu-clock'")

    def test_report_cgroups(self):
        self.replay("cgroups", "-A", "-C 1 -x,", "-G web --summary -j", *METRIC_FORMATS)

    def test_report_overflows(self):
        self.replay("overflows", "--interval-count 1")

    def test_stat(self):
        self.show("stat -a --timeout 100", "stat -A -a -e cs -I 50 --interval-count 2 --summary",
                  "stat -p 20 -e task-clock,faults -x,",
                  "stat -p 10 -M insn_per_cycle --timeout 2s --metric-only",
                  "stat --per-process -a -e cs -I 200 --interval-count 2 --format raw -o raw",
                  "report raw -A", "stat -p 20", "stat -p 10 -a")

    def test_stat_repeats(self):
        for options in FORMATS[:6]:
            self.machine = Machine(self, some_work())
            self.show(f"stat -a -r 2 -e cycles,instructions --metric x=cycles/2 {options} "
                      "/bin/true")

    def test_stat_threads(self):
        self.show("stat -a --per-thread -e task-clock -I 100 --timeout 280 --format csv")

    def test_top(self):
        self.show("top -I 100 --interval-count 2",
                  "top -e cpu/event=1/,cycles:u,instructions:u -I 2s --interval-count 1")

    def test_kept(self):
        (self.dir / "groups").write_text("cpus -a -e cpu-clock,cs -I 100\n"
                                         "job -p 20 -e faults -I 50 --metric 'x=faults/seconds'\n")
        self.machine.at(T0 + 500 * MS, lambda: self.machine.run("delete", "cpus"))
        self.show("apply groups", "create cpus -e cs", "list", "list --format json",
                  "watch job", "read job", "read cpus -A --format prometheus",
                  "watch cpus -x,", "disable job", "export", "enable job", "delete job", "read job")

    def test_recorder(self):
        self.machine.at(T0 + 3000 * MS, lambda: self.machine.run("disable", "rec"))
        self.show("create rec --for-each-cgroup '.+' -e cpu-clock,faults -I 20 --history 10s",
                  "watch rec -I 40 --interval-count 1 -e faults",
                  "watch rec --trigger 'faults > 200000' --before 40 --after 40 -o spike "
                  "--timeout 1s", "report spike -G jobs -x,", "dump rec -o dump",
                  "report dump -I 200 --time ,0.3", "top rec -I 1s --interval-count 1",
                  "watch rec --timeout 3s --format prometheus")

    def test_help(self):
        self.show("", *(f"help {name}" for name in ("stat", "create", "watch", "top", "report")),
                  "events cpu/", "events --encode '{cycles,cpu/loads/}:u'", "events miss_rate",
                  "stat --table", "report", "frob")

    def test_doctor(self):
        """Whether cgroup v2 is mounted depends on this machine."""
        self.show("doctor")
        self.text = re.sub(r"(?m)^\w+ +cgroups .*\n", "", self.text)
