# SPDX-License-Identifier: GPL-2.0-only
"""-x and -j as perf prints them, and perf's own linters on them."""
import os
import subprocess
from pathlib import Path

from harness import OUT, Case, json_lines, pick
from rawfile import (CGROUP, MS, NOT_COUNTED, SPLIT_CGROUPS, SPLIT_THREADS, STALE, T0, THREAD, Raw,
                     event, sample, stream, totals, value)

EVENTS = [event("task-clock", "msec", 1e-6), "faults", "cycles", "instructions", "branches",
          "branch-misses"]
COUNTS = [1000 * MS, 2000, 3 * 10**9, 6 * 10**9, 4000, 100]
SECOND = [value(count, 1000 * MS) for count in COUNTS]
TWO_CPUS = totals(EVENTS, SECOND, SECOND, lines=["topology 0 1"])
TICKS = stream(EVENTS, COUNTS, [2 * count for count in COUNTS])


def split(kind, source, *names, lines=()):
    samples = [sample(SECOND, source=source, key=number, tid=number, name=name,
                      time=T0 + 2000 * MS) for number, name in enumerate(names, 1)]
    return Raw(*EVENTS, interval=0, split=kind, lines=lines).start().final(*samples).end()


THREADS = split(SPLIT_THREADS, THREAD, b"sh", b"cat")
CGROUPS = split(SPLIT_CGROUPS, CGROUP, b"a", b"b", lines=["cgroups a b"])

# Replays a file in place of each count that a linter asks for, and logs how many rows there were.
PERF = """#!/bin/bash
file=cpus words=()
while shift; [ $# -gt 1 ]; do
    case $1 in
    --per-cache | --per-cluster) exit 0 ;;
    -a | --no-merge) ;;
    -e) shift ;;
    -p) shift ;;
    -I) shift; file=ticks ;;
    --per-thread) file=threads ;;
    -o) shift; out=$1 ;;
    *) words+=("$1") ;;
    esac
done
"$PERFGROUP" report "$file" --as-perf -o "$out" "${words[@]}" && grep -c cycles "$out" >>log
"""


class Linters(Case):
    def lint(self, script):
        for name, data in {"cpus": TWO_CPUS, "ticks": TICKS, "threads": THREADS,
                           "perf": PERF.encode(), "id": b"#!/bin/sh\necho 0\n"}.items():
            (self.dir / name).write_bytes(bytes(data))
            (self.dir / name).chmod(0o755)
        done = subprocess.run(
            ["bash", Path(os.environ["KTOOLS"], "tools/perf/tests/shell", script)], cwd=self.dir,
            env={**self.env, "PATH": f"{self.dir}:/usr/bin:/bin", "PERFGROUP": OUT / "perfgroup"},
            capture_output=True, text=True, timeout=300)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertEqual(done.stdout.count("[Success]"), 12, done.stdout)
        self.assertEqual(len((self.dir / "log").read_text().split()), 10)

    def test_csv(self):
        self.lint("stat+csv_output.sh")

    def test_json(self):
        self.lint("stat+json_output.sh")


class Lines(Case):
    def csv(self, raw, *args):
        return self.report(raw, "--as-perf", "-x,", *args).splitlines()

    def json(self, raw, *args):
        return json_lines(self.report(raw, "--as-perf", "-j", *args))

    def test_ratios_are_on_their_events_lines(self):
        self.assertEqual(self.csv(totals(EVENTS, SECOND)), [
            "1000.00,msec,task-clock,1000000000,100.00,0.500,CPUs utilized",
            "2000,,faults,1000000000,100.00,2.000,K/sec",
            "3000000000,,cycles,1000000000,100.00,3.000,GHz",
            "6000000000,,instructions,1000000000,100.00,2.00,insn per cycle",
            "4000,,branches,1000000000,100.00,4.000,K/sec",
            "100,,branch-misses,1000000000,100.00,2.50,of all branches"])
        self.assertEqual(self.json(totals(EVENTS, SECOND))[3], {
            "counter-value": "6000000000.000000", "unit": "", "event": "instructions",
            "event-runtime": 10**9, "pcnt-running": 100, "metric-value": "2.000000",
            "metric-unit": "insn per cycle"})

    def test_without_a_ratio_or_a_count(self):
        raw = totals(["a", "b"], [value(5), value(0, MS, 0, state=NOT_COUNTED)])
        self.assertEqual(self.csv(raw), ["5,,a,1000000,100.00,,", "<not counted>,,b,0,0.00,,"])
        self.assertEqual(pick(self.json(raw), "metric-value metric-unit"), [("0.000000", "")] * 2)

    def test_a_short_count_says_so_in_place_of_its_ratio(self):
        idle = [value(0, MS, 0, state=NOT_COUNTED)] * len(EVENTS)
        rows = self.json(totals(EVENTS, SECOND, idle))
        self.assertEqual(set(pick(rows, "metric-value metric-unit")), {("0.000000", "partial")})

    def test_cpus_and_threads_are_sorted_by_event_and_the_rest_are_not(self):
        def order(raw, column, *args):
            return [line.split(",")[column] for line in self.csv(raw, *args)]
        self.assertEqual(order(TWO_CPUS, 0, "-A"), ["CPU0", "CPU1"] * 6)
        self.assertEqual(order(THREADS, 0), ["sh-1", "cat-2"] * 6)
        self.assertEqual(order(TWO_CPUS, 0, "--per-core"), ["S0-D0-C0"] * 6 + ["S0-D0-C1"] * 6)
        self.assertEqual(order(CGROUPS, 3), ["a"] * 6 + ["b"] * 6)

    def test_places_with_and_without_as_perf(self):
        for level, label in ("socket", "S0"), ("die", "S0-D0"), ("node", "N0"):
            for mode in ["--as-perf"], []:
                args = [f"--per-{level}", *mode]
                self.assertIn(f"\n{label},2,4000,,faults,2000000000,100.00,",
                              self.report(TWO_CPUS, "-x,", *args))
                rows = json_lines(self.report(TWO_CPUS, "-j", *args))
                self.assertEqual(set(pick(rows, f"{level} aggregate-number")), {(label, 2)})

    def test_summary_with_and_without_as_perf(self):
        raw = stream(["a"], [3], [7])
        for mode, remark in (["--as-perf"], ""), ([], "summary"):
            self.assertEqual(self.report(raw, "-x,", "--summary", *mode).splitlines(), [
                "0.001000000,3,,a,1000000,100.00,,", "0.002000000,4,,a,1000000,100.00,,",
                "summary,7,,a,2000000,100.00,," + remark])
            rows = json_lines(self.report(raw, "-j", "--summary", *mode))
            self.assertEqual([row.get("interval") for row in rows], [0.001, 0.002, None])

    def test_a_metric_has_a_line_with_as_many_columns(self):
        lines = self.csv(CGROUPS, "--metric", "cpi=cycles/instructions")
        self.assertEqual(lines[6], ",,,a,,,0.500000,cpi")
        self.assertEqual({line.count(",") for line in lines}, {7})

    def test_metric_only_has_a_column_for_each(self):
        self.assertEqual(self.report(TWO_CPUS, "-x,", "--metric-only", "--per-socket"),
                         "socket,cpus,GHz,insn per cycle,branch-misses of all branches,\n"
                         "S0,2,3.000,2.00,2.50,\n")
        metric = "--metric-only", "--metric", "cpi=cycles/instructions"
        self.assertEqual(self.csv(TICKS, *metric),
                         ["time,cpi,", "0.001000000,0.500000,", "0.002000000,0.500000,"])
        self.assertEqual(self.json(CGROUPS, *metric),
                         [{"cgroup": name, "cpi": "0.500000"} for name in "ab"])
        self.refused(["report", "-", "-x,", "--metric-only"], "--metric",
                     data=bytes(totals(["a"], [1])))

    def test_metric_only_warns_once_of_what_its_columns_cannot_mark(self):
        names = "instructions", "cycles", "other"
        late = Raw(*names).baseline(sample([0] * 3), sample([0] * 3, cpu=1)).start()
        late.send(sample([1] * 3, 1), sample([2] * 3, 2000, seq=2), passed=0)
        late.send(sample([50] * 3, 1, cpu=1), passed=1).end()
        stale = Raw(*names).start().send(sample([4, 2, 1], 1, flags=STALE), passed=1).end()

        def scaled(name):
            return stream(names, *([value(tick, 2 * tick * MS, (1 + (one != name)) * tick * MS)
                                    for one in names] for tick in (1, 2)))
        for raw, words in ((scaled("cycles"), ["estimates"]), (late, ["late"]), (stale, ["stale"]),
                           (scaled("other"), [])):
            for args in ["-x,"], ["-j", "--metric=m=instructions/cycles"]:
                self.report(raw, "-A", "--metric-only", *args)
                self.assertEqual(self.notes.count("cannot mark"), len(words), self.notes)
                self.assertEqual([word for word in ("estimates", "late", "stale")
                                  if word in self.notes], words)
            self.report(raw, "-x,", "--as-perf")
            self.assertNotIn("cannot mark", self.notes)

    def test_the_summary_has_a_title_among_the_columns(self):
        for raw in TWO_CPUS, TICKS:
            lines = self.csv(raw, "--metric-only", "--summary")
            self.assertEqual({line.count(",") for line in lines}, {4}, lines)

    def test_names_stay_text(self):
        raw = split(SPLIT_THREADS, THREAD, b'a,"\x1b')
        self.assertTrue(self.csv(raw)[0].startswith('"a,""\\x1b-1",1000.00,'), self.csv(raw))
        self.assertNotIn("\x1b", self.report(raw, "--as-perf", "-j"))

    def test_a_file_starts_with_perfs_comment(self):
        self.csv(TWO_CPUS, "-o", "out")
        self.assertRegex((self.dir / "out").read_text(), r"^# started on \w+ \w+ .*\n\n2000.00,")
