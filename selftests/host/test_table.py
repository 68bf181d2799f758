# SPDX-License-Identifier: GPL-2.0-only
"""The table: its ratios, times and digits, in a pipe and on a terminal."""
import fcntl
import os
import struct
import termios

import rawfile as r
from harness import Case
from rawfile import MS, event, stream, totals, value

CLOCK = event("task-clock", "msec", 1e-6, group=99)
USUAL = {CLOCK: 1000 * MS, "cs": 2500, "page-faults": 7, "cycles": 3000 * MS,
         "instructions": 4500 * MS, "branches": 800 * MS, "branch-misses": 10 * MS}


def run_of(counts, **layout):
    return totals(list(counts), [one if isinstance(one, tuple) else value(one)
                                 for one in counts.values()], **layout)


def half(count):
    return value(count // 2, 2 * MS, MS, count)


class Table(Case):
    def lines(self, raw, *args):
        return self.report(raw, *args).splitlines()

    def comments(self, counts):
        return [line.partition("#")[2].strip() for line in self.lines(run_of(counts))[4:-3]]

    def on_terminal(self, raw, *args, columns=80):
        master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        self.call("report", "-", *args, data=bytes(raw), stdout=slave)
        os.write(slave, b"END")
        text = b""
        while not text.endswith(b"END"):
            text += os.read(master, 65536)
        os.close(slave)
        os.close(master)
        return text[:-3].decode().splitlines()

    def test_ratios_follow_the_released_columns(self):
        self.assertEqual(self.lines(run_of(USUAL))[3:], [
            "             value unit event         counted",
            "           1000.00 msec task-clock    100.00%  #   0.500 CPUs utilized",
            "              2500      cs            100.00%  #   2.500 K/sec",
            "                 7      page-faults   100.00%  #   7.000 /sec",
            "        3000000000      cycles        100.00%  #   3.000 GHz",
            "        4500000000      instructions  100.00%  #    1.50 insn per cycle",
            "         800000000      branches      100.00%  # 800.000 M/sec",
            "          10000000      branch-misses 100.00%  #    1.25% missed",
            "", " 2.000000 seconds elapsed", ""])

    def test_a_ratio_is_of_like_events_that_have_counts(self):
        self.assertEqual(self.comments({"instructions:u": 30, "cycles:k": 5, "cycles:u": 10}),
                         ["3.00 insn per cycle", "", ""])
        self.assertEqual(self.comments({"instructions:u": 30, "cycles": 5}), ["", ""])
        self.assertEqual(self.comments({"instructions": 30, "cycles": 0}), ["", ""])
        self.assertEqual(self.comments({"instructions": 30, "cycles": value(0, MS, 0)}), ["", ""])
        self.assertEqual(self.comments({"instructions": 30, "cpu-cycles": half(20)}),
                         ["~1.50 insn per cycle", ""])
        braced = [event(name, group=group, braced=1) for group in (1, 2)
                  for name in ("instructions", "cycles")]
        self.assertEqual(self.comments(dict(zip(braced, (6, 3, 40, 10))))[::2],
                         ["2.00 insn per cycle", "4.00 insn per cycle"])

    def test_a_devices_cycles_are_not_the_cpus(self):
        for name in "arm_dsu_0/cycles/", "cycles [arm_dsu]":
            self.assertEqual(self.comments({CLOCK: 1000 * MS, event(name, uncore=1): 3000 * MS}),
                             ["0.500 CPUs utilized", ""])

    def test_each_interval_and_cpu_has_its_own_ratio(self):
        names = ["instructions", "cycles"]
        for lines in (self.lines(stream(names, [10, 10], [40, 20]))[4:],
                      self.lines(totals(names, *([value(count), value(10)] for count in (10, 30))),
                                 "-A")[4:8]):
            self.assertEqual([line.split()[-4] for line in lines[::2]], ["1.00", "3.00"])

    def test_the_command_and_its_times(self):
        raw = run_of({"a": 1}, lines=["target " + r.quote("'sh'"),
                                      "command sh -c " + r.quote("a \033[2Jb")])
        raw.parts[-1] = r.record(r.END, struct.pack("=2Q", 1500 * MS, 25000))
        lines = self.lines(raw)
        self.assertEqual(lines[1], " Counts for 'sh -c a \\x1b[2Jb':")
        self.assertEqual(lines[5:], ["", " 2.000000 seconds elapsed", "", " 1.500000 seconds user",
                                     " 0.000025 seconds sys", ""])

    def test_small_times_have_digits(self):
        for count, text in {0: "0.00", 1: "0.00000100", 4321: "0.00432", 99000: "0.0990",
                            100000: "0.10", 250000: "0.25"}.items():
            self.assertEqual(self.lines(run_of({CLOCK: count}))[4].split()[0], text)

    def test_digits_in_groups(self):
        raw = run_of({"a": 999, "b": 1000, "c": 2**64 - 1, CLOCK: 1234567 * MS})
        grouped = ["999", "1,000", "18,446,744,073,709,551,615", "1,234,567.00", "-100,000"]
        for show, option, wanted in ((self.lines, [], False), (self.lines, ["-B"], True),
                                     (self.on_terminal, [], True),
                                     (self.on_terminal, ["--no-big-num"], False)):
            lines = show(raw, "--metric=m=-100*b", *option)[4:9]
            self.assertEqual([line.split()[0] for line in lines],
                             [one if wanted else one.replace(",", "") for one in grouped])

    def test_a_terminal_has_80_columns(self):
        counts = {CLOCK: 1000 * MS, "cycles": half(3000 * MS), "instructions": half(4500 * MS),
                  "L1-dcache-loads": half(900 * MS), "L1-dcache-load-misses": half(450 * MS)}
        lines = self.on_terminal(run_of(counts))
        self.assertEqual(lines[3:7], [
            "            value unit event",
            "         1,000.00 msec task-clock            #   0.500 CPUs utilized",
            "    3,000,000,000      cycles                #  ~3.000 GHz 50% ± ?",
            "    4,500,000,000      instructions          #   ~1.50 insn per cycle 50% ± ?"])
        self.assertLessEqual(max(map(len, lines)), 80 - len("1.2%") + len("?"))

    def test_metrics_only(self):
        raw = stream(["instructions", "cycles"], [10, 10], [40, 20], [40, 20])
        self.assertEqual(self.lines(raw, "--metric-only")[3:], [
            "       seconds  insn_per_cycle", "      0.001000               1",
            "      0.002000               3", "      0.003000               -"])
        self.assertEqual(self.lines(run_of({"a": half(50), "b": 5}), "--metric-only",
                                    "--metric=x=a/200;100%", "--metric=y=b")[3:5],
                         ["    x (%)         y", "      ~25         5"])
        self.refused(["report", "-", "--metric-only"], "nothing to show",
                     data=bytes(run_of({"a": 1})))

    def test_the_metric_of_a_thread_that_has_gone_is_still_an_estimate(self):
        raw = r.Raw("a", interval=0, split=r.SPLIT_THREADS).start().final(
            r.sample([half(50)], source=r.THREAD, key=5, tid=5, name=b"x", flags=r.GONE)).end()
        self.assertEqual(self.lines(raw, "--metric=m=a", "--metric-only")[4].split(),
                         ["x-5", "~50", "#", "gone"])
        self.assertEqual(self.on_terminal(raw, "--metric=m=a")[5].split(),
                         ["x-5", "50", "m", "#", "gone", "scaled", "±", "?"])

    def test_metrics_only_are_rows_on_a_narrow_terminal(self):
        self.assertEqual([line.split() for line in
                          self.on_terminal(run_of(USUAL), "--metric-only")[4:10]], [
            ["0.5", "CPUs_utilized"], ["2,500", "/sec", "cs_per_second"],
            ["7", "/sec", "page_faults_per_second"], ["3", "GHz", "cycles_frequency"],
            ["1.5", "insn_per_cycle"], ["1.25", "%", "branch_miss_rate"]])
        self.assertEqual(self.on_terminal(run_of(USUAL), "--metric-only", columns=200)[4].split(),
                         ["0.5", "2,500", "7", "3", "1.5", "1.25"])
