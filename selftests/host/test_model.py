# SPDX-License-Identifier: GPL-2.0-only
"""Every view against one truth: an unflagged row has the count of its span, and rows add up.

Each seed gives random work, and random things that happen to the group and its reader. SEEDS in the
environment is how many to try.
"""
import collections
import os
import random
import re
import signal

import rawfile as r
import sysfs
from harness import TROUBLE, Case, json_lines
from machine import Machine
from rawfile import MS, T0
from work import FOR_EVER, SOFTWARE, US, Work

SEEDS = range(int(os.environ.get("SEEDS", 3)))
LENGTH = 1500 * MS
INTERVAL = 50 * MS
EVENTS = {"cpu-clock": (SOFTWARE, 0), "faults": (SOFTWARE, 2)}
COUNT = "-e cpu-clock,faults -I 50 --metric cpus=cpu\\-clock/seconds/1000".split()
TARGETS = ["-a", "-p 10", "-a --per-thread", "-p 10 --per-process", "--for-each-cgroup .*",
           "-G web,web/api,jobs"]
JSON = "--format json --clock monotonic".split()


def some_time(dice, start=0, end=LENGTH):
    return T0 + dice.randrange(start // US, end // US) * US


def random_work(dice):
    """Threads that start late, fall idle for long, and end. Process 10 has the first three."""
    work = Work()
    work.items_in_a_datagram = dice.randint(2, 6)
    for tid, cgroup in enumerate(["web", "web/api", "web", "jobs", "brief", "brief"], 10):
        end = some_time(dice, LENGTH // 3) if cgroup == "brief" or dice.random() < .6 else FOR_EVER
        work.thread(tid, 10 if tid < 13 else tid, f"t{tid}", cgroup, dice.randint(1, 3), end)
    work.removals["brief"] = max(thread.end for thread in work.threads[-2:]) + MS
    hours = {thread: (some_time(dice, 0, LENGTH // 3),
                      min(thread.end, some_time(dice, LENGTH // 2)))
             for thread in work.threads}
    for cpu in work.cpus:
        now = T0
        while now < T0 + LENGTH:
            length = dice.randrange(1, 30000) * US
            ready = [thread for thread, (start, end) in hours.items()
                     if start <= now < end - length and thread.tid % 2 == cpu]
            if ready and dice.random() < .7:
                dice.choice(ready).run(cpu, now, length)
            now += length
    return work


class Scenario:
    """One machine, and the one group that is on it."""

    def __init__(self, case, seed, target, own=False):
        self.own = own
        self.case, self.target = case, target
        self.dice = random.Random(f"{seed} {target}")
        self.machine = Machine(case, random_work(self.dice))
        self.group = None
        self.sleeps = []  # (when, for how long)

    def run(self, *args, statuses=(0,), **more):
        if self.own and args[0] in ("stat", "watch", "report") and "raw" not in args:
            args += ("--own",)
        self.machine.at(self.machine.now + 1, self.find_group)
        status, out, self.notes = self.machine.run(*args, **more)
        self.case.assertIn(status, statuses, (args, self.notes))
        return out

    def find_group(self):
        self.group = self.group or next(iter(self.machine.groups.values()), None)

    def keep(self, *more):
        self.run("create", "k", *self.target.split(), *COUNT, *more)
        self.find_group()
        self.machine.pass_to(some_time(self.dice, 0, LENGTH // 5))

    def sometimes(self, action, chance=.6, start=0):
        if self.dice.random() < chance:
            self.machine.at(max(self.machine.now + US, some_time(self.dice, start)), action)

    def pause(self):
        self.group.disable(self.machine.now)
        self.machine.at(self.machine.now + self.dice.randrange(1, 300000) * US, self.resume)

    def resume(self):
        if self.group in self.machine.groups.values():
            self.group.enable(self.machine.now)

    def sleep(self):
        if self.group.is_enabled():
            self.sleeps.append((self.machine.now, 8 * 10**9))
            self.machine.sleep(8 * 10**9)

    def stall(self):
        """The reader is held up, and its socket may fill."""
        process = self.machine.process
        if process:
            process.stalled_until = self.machine.now + self.dice.randrange(100, 500) * MS
            process.room = self.dice.randrange(12)

    def interrupt(self):
        if self.machine.process:
            self.machine.process.signal(signal.SIGTERM)

    def disturb(self):
        for action in self.stall, self.pause, self.sleep:
            self.sometimes(action)

    def threads_of(self, row):
        return [thread for thread in self.group.threads
                if (thread.cgroup == row["cgroup"] if self.own else
                    thread.is_in(row["cgroup"]) if row.get("cgroup") else
                    thread.tid == row["tid"] if row.get("tid") else
                    thread.pid == row["pid"] if row.get("pid") else True)]

    def spans_of(self, row):
        """The last span_ns for which the group has counted, as of the row's time."""
        left, spans = row["span_ns"], []
        for start, end in reversed(self.group.spans(0, row["time_ns"])):
            spans.append((max(start, end - left), end))
            left -= end - spans[-1][0]
            if not left:
                break
        self.case.assertEqual(left, 0, row)
        return spans

    def truth(self, row, event, spans):
        cpus = self.group.cpus if row.get("cpu") is None else [row["cpu"]]
        if event == "cpu-clock" and not self.group.split and "-p" not in self.target:
            return len(cpus) * sum(end - start for start, end in spans)
        return sum(thread.count(EVENTS[event], spans, cpus) for thread in self.threads_of(row))

    def check_rows(self, rows):
        """Returns how many were held against the truth."""
        sure = [row for row in rows if not {"partial", "late"} & {*(row["flags"] or "").split()}]
        for row in sure:
            spans = self.spans_of(row)
            if row["event"] in EVENTS:
                self.case.assertEqual(row["raw"], self.truth(row, row["event"], spans), row)
            elif row["span_ns"]:
                self.case.assertAlmostEqual(
                    row["value"], self.truth(row, "cpu-clock", spans) / row["span_ns"], msg=row)
        return len(sure)

    def check_sums(self, rows, until, since=None):
        """Nothing is lacking, from the start of the first rows to a time. That covers idleness."""
        if rows and "partial" in (rows[0]["flags"] or ""):
            return
        since = since or min((start for row in rows for start, _ in self.spans_of(row)),
                             default=until)
        sums = collections.Counter()
        for row in rows:
            if row["event"] == "faults":
                who = row.get("cgroup") or None, row.get("tid") or None, row.get("pid")
                sums[who] += row["raw"]
        spans = self.group.spans(since, until)
        for (cgroup, tid, pid), total in sums.items():
            who = dict(cgroup=cgroup, tid=tid, pid=pid)
            self.case.assertEqual(total, self.truth(who, "faults", spans), who)
        if "cgroup" not in self.target and "-G" not in self.target:
            self.case.assertEqual(sums.total(), self.truth({}, "faults", spans))

    def check_dates(self, rows, dates):
        for row, date in zip(rows, dates, strict=True):
            slept = sum(length for when, length in self.sleeps if when < row["time_ns"])
            if row["time_ns"] not in dict(self.sleeps):
                self.case.assertEqual(date, row["time_ns"] - T0 + r.WALL * 10**9 + slept, row)

    def check(self, rows):
        self.check_sums(rows, self.machine.now)
        return self.check_rows(rows)


class Views(Case):
    def setUp(self):
        super().setUp()
        sysfs.write(self.sys, {"devices/system/cpu/online": "0-1"})

    def each(self, view, targets=TARGETS, with_own=True):
        checked = 0
        for seed in SEEDS:
            for target, own in [*((target, False) for target in targets),
                                *[("--for-each-cgroup .*", True)] * with_own]:
                with self.subTest(seed=seed, target=target, own=own):
                    for path in self.dir.glob("out*"):
                        path.unlink()
                    checked += view(Scenario(self, seed, target, own))
        self.assertGreater(checked, len(SEEDS))

    def test_stat(self):
        def view(s):
            s.sometimes(s.stall)
            s.sometimes(s.interrupt, .5, LENGTH // 2)
            per_cpu = ["-A"] * (s.target == "-a" and s.dice.random() < .5)
            return s.check(json_lines(s.run("stat", *s.target.split(), *COUNT, *JSON, *per_cpu,
                                            "--timeout", "1433")))
        # Only a kept group takes cgroups that this machine lacks.
        self.each(view, [*TARGETS[:-1], "-G /"])

    def test_watch(self):
        def view(s):
            s.keep()
            s.disturb()
            s.sometimes(s.interrupt, .4, LENGTH // 2)
            interval = s.dice.choice(["50", "50", "200", "1min"])
            joined = s.machine.now
            rows = json_lines(s.run("watch", "k", "-I", interval, *JSON, "--timeout", "1333"))
            if interval == "1min":
                s.check_sums(rows, s.machine.now, joined)
            return s.check(rows)
        self.each(view)

    def test_watch_until_deleted(self):
        def view(s):
            s.keep()
            s.sometimes(s.pause)
            s.sometimes(lambda: s.machine.delete(b"k"), 1, LENGTH // 2)
            return s.check(json_lines(s.run("watch", "k", *JSON, statuses=(0, TROUBLE))))
        self.each(view)

    def test_read(self):
        def view(s):
            s.keep()
            s.sometimes(s.pause)
            s.machine.pass_to(some_time(s.dice, LENGTH // 2))
            rows = [row for row in json_lines(s.run("read", "k", *JSON))
                    if "exited" not in (row["flags"] or "")]
            for row in rows:
                row["time_ns"] = s.machine.now
                self.assertEqual(s.spans_of(row)[-1][0], T0)
            return s.check_rows(rows)
        # The model keeps no sum of removed cgroups.
        self.each(view, with_own=False)

    def test_library(self):
        def view(s):
            s.keep()
            s.disturb()
            rows = json_lines(s.run("k", "1333", program="stream_rows"))
            s.check_dates(rows, [row["realtime_ns"] for row in rows])
            return s.check(rows)
        self.each(view, [target for target in TARGETS if "process" not in target], False)

    def test_dump_and_report(self):
        def view(s):
            s.keep("--history", "10s")
            s.sometimes(s.pause)
            s.sometimes(s.sleep)
            s.machine.pass_to(T0 + LENGTH + 301 * MS + s.dice.randrange(INTERVAL // US) * US)
            s.run("disable", "k")
            s.machine.pass_to(s.machine.now + 10**9)
            s.run("dump", "k", "-o", "out")
            slices = s.dice.choice([[], ["-I", "150"], ["-A"] * ("-p" not in s.target)])
            rows = json_lines(s.run("report", "out", *JSON, *slices))
            dated = json_lines(s.run("report", "out", *JSON[:3], "realtime", *slices))
            s.check_dates(rows, [row["time_ns"] for row in dated])
            return s.check(rows)
        self.each(view)

    def test_a_file_that_is_cut(self):
        def view(s):
            s.keep()
            s.sometimes(s.stall)
            s.run("watch", "k", "--timeout", "1333", "--format", "raw", "-o", "out")
            whole, checked = (self.dir / "out").read_bytes(), 0
            s.check(json_lines(s.run("report", "out", *JSON)))
            for _ in range(4):
                (self.dir / "out").write_bytes(whole[:s.dice.randrange(1000, len(whole))])
                checked += s.check_rows(json_lines(s.run("report", "out", *JSON)))
            return checked
        self.each(view)

    def test_prometheus(self):
        def look(s, seen):
            path = self.dir / "out"
            text = path.read_text() if path.exists() else ""
            stamp = re.search(r"(?m)^perfgroup_last_update\S* (\S+)$", text)
            if not stamp:
                return
            now = round(float(stamp[1]) * 10**6) * US
            for name, labels, number in re.findall(r"(?m)^perfgroup_(\w+)\{(.*)\} (\S+)$", text):
                row = dict(re.findall(r'(\w+)="(.*?)"', labels))
                row.update({key: int(row[key]) for key in ("tid", "pid") if key in row})
                if row.get("comm") == "exited":
                    continue
                if name == "events_total" and row["event"] == "faults":
                    seen.append((float(number), s.truth(row, "faults", s.group.spans(0, now)), row))
                elif name == "metric":
                    last = s.group.spans(now - INTERVAL, now)
                    seen.append((round(float(number) * INTERVAL), s.truth(row, "cpu-clock", last),
                                 row))

        def view(s):
            seen = []
            s.keep()
            for _ in range(8):
                s.machine.at(some_time(s.dice, LENGTH // 3), lambda: look(s, seen))
            s.run("watch", "k", "--format", "prometheus", "--clock", "monotonic", "-o", "out",
                  "--timeout", "1600")
            for got, wanted, row in seen:
                self.assertEqual(got, wanted, row)
            return len(seen)
        self.each(view)

    def test_what_is_gone_leaves_prometheus_after_two_minutes(self):
        s, seen = Scenario(self, 0, "--for-each-cgroup .*"), []
        s.keep("-I", "1s")
        for seconds in 110, 130:
            s.machine.at(T0 + seconds * 10**9, lambda: seen.append((self.dir / "out").read_text()))
        s.run("watch", "k", "--format", "prometheus", "-o", "out", "--timeout", "135s")
        self.assertEqual(['"brief"' in text for text in seen], [True, False])

    def test_top_and_triggers(self):
        """One thread cannot have more than one CPU, whatever becomes of the reader."""
        def view(s):
            s.keep()
            s.sometimes(s.stall, 1)
            shares = [float(line.split()[2].rstrip("!")) for line in
                      s.run("top", "k", "-I", "50", "--timeout", "1333").splitlines()
                      if re.match(r" *\d+ t\d+ ", line)]
            self.assertLessEqual(max(shares), 100)
            s = Scenario(self, s.dice.random(), s.target)
            s.keep()
            s.sometimes(s.stall, 1)
            self.assertEqual(s.run("watch", "k", "--trigger", "cpus > 1", "-o", "out",
                                   "--timeout", "1333"), "")
            return len(shares)
        self.each(view, ["-a --per-thread"], False)

    def test_the_file_of_a_trigger(self):
        def view(s):
            s.keep()
            s.sometimes(s.pause)
            s.sometimes(s.sleep)
            s.sometimes(s.interrupt, .5, LENGTH // 2)
            if not s.run("watch", "k", "--trigger", "faults > 5000", "--before", "200", "--after",
                         "300", "-o", "out", "--timeout", "1333"):
                return 0
            rows = json_lines(s.run("report", "out", *JSON))
            dated = json_lines(s.run("report", "out", *JSON[:3], "realtime"))
            s.check_dates(rows, [row["time_ns"] for row in dated])
            s.check_sums(rows, max(row["time_ns"] for row in rows))
            return s.check_rows(rows)
        self.each(view)
