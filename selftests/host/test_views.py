# SPDX-License-Identifier: GPL-2.0-only
"""What only stat and watch show: the redrawn table, and repeated runs. See as_stat.c."""
import math
import os
import re
import subprocess

import rawfile as r
from harness import OUT, TROUBLE, Case, json_lines, pick
from rawfile import MS, T0, WALL, Raw, sample, stream, value
from test_estimates import SECOND, expected, half, noisy, spread

COUNT = 10**8


def runs(*samples):
    raw = Raw("a", interval=0)
    for run, one in enumerate(samples, 1):
        raw.start(run=run).final(one).end()
    return raw


def exact(count, seconds=2, **more):
    return sample([value(count)], time=T0 + seconds * SECOND, **more)


def percent(margin, count):
    return f"± {100 * margin / count:.1f}%"


class View(Case):
    def report(self, raw, *args, status=0, stdout=subprocess.PIPE):
        done = subprocess.run([OUT / "as_stat", "report", "-", *args], input=bytes(raw),
                              env=self.env, stdout=stdout, stderr=subprocess.PIPE, timeout=60)
        self.notes = done.stderr.decode()
        self.assertEqual(done.returncode, status, self.notes)
        return (done.stdout or b"").decode()


class Live(View):
    def screen(self, raw, *args):
        """The lines below the title and the header, on a terminal of 80 columns."""
        master, slave = os.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, slave)
        self.report(raw, *args, stdout=slave)
        os.write(slave, b"END")
        text = b""
        while not text.endswith(b"END"):
            text += os.read(master, 65536)
        self.assertIn(b"\033[?7l", text)
        return re.sub(r"\033\[[?\d]*\w", "", text.decode()).split("\r\n")[2:-1]

    def test_ratios(self):
        cycles, instructions = self.screen(stream(["cycles", "instructions"], [1000, 2500]))
        self.assertIn("2.50 insn per cycle", instructions)
        self.assertEqual(cycles.index("\u2588"), instructions.index("\u2588"))

    def test_digits_in_groups(self):
        raw = stream("abc", [999, 1000, 123 * 10**10])
        grouped = ["999", "1,000", "1,230,000,000,000", "-1,000.000"]
        for option, wanted in ([], True), (["-B"], True), (["--no-big-num"], False):
            lines = self.screen(raw, "--metric=m=-b", *option)
            self.assertEqual([line.split()[1] for line in lines],
                             [one if wanted else one.replace(",", "") for one in grouped])
            self.assertEqual(len({line.index("%") for line in lines[:3]}), 1, lines)

    def test_margins(self):
        raw = Raw("a", "b", "c", interval=2 * SECOND).start().send(
            sample([half(COUNT), half(7), value(7)], 1, time=T0 + 2 * SECOND,
                   spreads=[spread(10000), (0, 0, 0), (0, 0, 0)]), passed=1).end()
        rows = self.rows(raw, "--metric=m=3*a")
        self.assertGreater(rows[0]["margin"], 0.01 * rows[0]["value"])
        known = percent(rows[0]["margin"], rows[0]["value"])
        self.assertEqual([line.partition("█")[2].strip()
                          for line in self.screen(raw, "--metric=m=3*a")],
                         [known, "± ?", "", known])

    def test_a_margin_has_room_beside_a_long_graph(self):
        ticks = ([value(tick, 2 * tick * MS, tick * MS), tick] for tick in range(1, 101))
        estimate, whole = self.screen(stream("ab", *ticks))
        self.assertTrue(estimate.endswith("█ ± ?"), estimate)
        self.assertIn(len(whole) + len(" ± >999%"), (79, 80))

    def test_a_margin_is_only_of_the_latest_interval(self):
        first = sample([value(5, 2 * MS, MS)], 1, source=r.THREAD, key=3, tid=3, name=b"x")
        other = sample([value(5, 2 * MS, MS)], 2, seq=1, source=r.THREAD, key=4, tid=4, name=b"y")
        raw = Raw("a", split=r.SPLIT_THREADS).start().send(first, passed=1).send(other, passed=2)
        self.assertEqual([(line.split()[0], "±" in line) for line in self.screen(raw.end())],
                         [("x-3", False), ("y-4", True)])


class Repeats(View):
    def margins(self, *samples):
        """Of the runs, and then of the mean, deviation, minimum and maximum."""
        return pick(self.rows(runs(*samples)), "margin")

    def test_the_mean_has_the_margins_of_its_runs(self):
        first, second = expected(10000, COUNT), expected(40000, COUNT)
        margins = self.margins(noisy(COUNT), noisy(COUNT, variance=40000), exact(COUNT))
        for index, wanted in (0, first), (1, second), (3, math.hypot(first, second) / 3):
            self.assertAlmostEqual(margins[index] / wanted, 1, delta=0.01)
        self.assertEqual([margins[2], *margins[4:]], [0, None, None, None])

    def test_exact_runs_have_no_margin_however_they_differ(self):
        self.assertEqual(self.margins(exact(1), exact(100)), [0] * 6)

    def test_one_unknown_margin_makes_the_means_unknown(self):
        for odd in noisy(COUNT, batches=0), sample([value(0, SECOND, 0)]):
            self.assertEqual(self.margins(noisy(COUNT), odd, noisy(COUNT))[3:], [None] * 4)

    def test_the_table_has_the_margin_apart_from_the_spread(self):
        lines = self.report(runs(noisy(COUNT), noisy(COUNT))).splitlines()
        margin = percent(expected(10000, COUNT) / math.sqrt(2), 2 * COUNT)
        self.assertEqual([line.split("50.00%")[1].strip() for line in lines[-7:-3]],
                         [f"{margin}  # mean +- 0.00%", "± ?  # stddev", "± ?  # min",
                          "± ?  # max"])

    def test_each_run_has_its_time_on_the_clock(self):
        raw = runs(exact(5), exact(7, seconds=3))
        lines = [line.split() for line in self.report(raw, "--clock=realtime").splitlines()]
        self.assertEqual([line[:2] for line in lines if "event" in line or "a" in line][:6], [
            ["seconds", "value"], [f"{WALL + 2}.000000", "5"],
            ["seconds", "value"], [f"{WALL + 3}.000000", "7"], ["value", "unit"], ["6.00", "a"]])
        self.assertEqual(lines[-2][:3], ["2.500000", "seconds", "elapsed"])
        self.assertEqual(pick(self.rows(raw, "--clock=realtime"), "time_ns")[:3],
                         [(WALL + 2) * SECOND, (WALL + 3) * SECOND, None])

    def test_perfs_columns_have_no_place_for_a_clock(self):
        for args in ["-x,"], ["-j"], ["-j", "--as-perf"]:
            self.report(runs(exact(5)), "--clock=realtime", *args, status=TROUBLE)
            self.assertIn("no column for --clock", self.notes)

    def test_columns_of_metrics_warn_of_any_run(self):
        args = "-j", "--metric-only", "--metric=m=a"
        for first, word in (noisy(COUNT), "estimates"), (exact(2 * COUNT, flags=r.STALE), "stale"):
            text = self.report(runs(first, exact(2 * COUNT)), *args)
            self.assertEqual(json_lines(text), [{"m": "200000000.000000"}])
            self.assertIn(word, self.notes)
