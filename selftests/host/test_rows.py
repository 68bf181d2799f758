# SPDX-License-Identifier: GPL-2.0-only
"""Rows of processes and of tool events, and the rows that options leave out."""
import csv

import rawfile as r
from harness import Case, pick
from rawfile import MS, Raw, event, sample, stream, value
from test_formats import read_prometheus

TOOLS = ["a", event("duration_time", "ns", group=1, tool=r.DURATION_TIME),
         event("user_time", "ns", group=2, tool=r.USER_TIME),
         event("system_time", "ns", group=3, tool=r.SYSTEM_TIME)]


def process(count, tick, key, pid, name=b"qemu", **more):
    return sample([count], tick, source=r.PROCESS, key=key, tid=pid, pid=pid, name=name, **more)


def processes(**layout):
    return Raw("a", split=r.SPLIT_PROCESSES, **layout).start()


class Processes(Case):
    def test_a_row_for_each(self):
        raw = processes(interval=0).final(process(5, 0, 1, 70), process(6, 0, 2, 80, b"sh")).end()
        self.assertEqual(pick(self.rows(raw), "comm pid tid value"),
                         [("qemu", 70, None, 5), ("sh", 80, None, 6)])
        self.assertIn("qemu-70,5,", self.report(raw, "-x,"))
        self.assertIn("sh-80 ", self.report(raw))
        self.assertIn('{event="a",comm="sh",pid="80"} 6\n',
                      self.report(raw, "--format", "prometheus"))

    def test_threads_carry_their_process_if_the_module_says(self):
        raw = Raw("a", interval=0, split=r.SPLIT_THREADS).start().final(
            sample([1], source=r.THREAD, key=1, tid=71, pid=70, name=b"vcpu"),
            sample([2], source=r.THREAD, key=2, tid=72, name=b"old"),
            sample([4], source=r.OTHER)).end()
        rows = self.rows(raw)
        self.assertEqual(pick(rows, "comm tid pid"),
                         [("vcpu", 71, 70), ("old", 72, None), ("other", None, None)])
        self.assertEqual(list(rows[0])[-3:], ["margin", "pid", "span_ns"])
        self.assertIn('comm="vcpu",tid="71"}', self.report(raw, "--format", "prometheus"))

    def test_a_summary_has_each_process_once(self):
        raw = processes().send(sample([0], 1), process(5, 1, 1, 70), passed=1)
        raw.send(sample([0], 2), process(7, 2, 1, 70, b"new", flags=r.GONE),
                 process(3, 2, 2, 80, seq=1), passed=2).end()
        self.assertEqual(pick(self.rows(raw, "--summary")[3:], "statistic comm pid value raw"),
                         [("summary", "new", 70, 7, 7), ("summary", "qemu", 80, 3, 3)])

    def test_a_pid_that_is_used_again_is_another_process(self):
        raw = processes().send(process(50, 1, 1, 70), passed=1)
        raw.send(process(60, 2, 1, 70, flags=r.GONE), process(3, 2, 2, 70, seq=1), passed=2).end()
        self.assertEqual(pick(self.rows(raw), "tick pid value status"),
                         [(1, 70, 50, "ok"), (2, 70, 10, "gone"), (2, 70, 3, "ok")])
        series = read_prometheus(self.report(raw, "--format", "prometheus"), "events_total")
        self.assertEqual([one.value for one in series], [3])

    def test_what_a_lost_last_sample_held_goes_to_exited(self):
        raw = processes()
        raw.send(sample([0], 1), process(50, 1, 1, 70), process(5, 1, 2, 80), passed=1)
        raw.send(sample([0], 2), r.roll_call(), process(9, 2, 2, 80, seq=3), r.roll_call(1),
                 passed=2)
        raw.final(process(9, 0, 2, 80, seq=3), sample([value(65, 2 * MS)], source=r.EXITED)).end()
        self.assertEqual(pick(self.rows(raw)[2:], "comm pid value status lost"), [
            ("qemu", 70, 0, "gone", 1), ("qemu", 80, 4, "ok", 1), ("exited", None, 15, "ok", 0)])

    def test_a_sample_without_room_for_its_task_is_damage(self):
        raw = processes().send(sample([1], 1, source=r.PROCESS, flags=r.TASK, name=b"x"))
        self.refused(["report", "-"], "damaged", data=bytes(raw.end()))

    def test_no_rows_are_explained(self):
        self.assertEqual(self.rows(processes(interval=0).final(sample([1])).end()), [])
        self.assertIn("no thread has run", self.notes)
        raw = Raw("a", interval=0, split=r.SPLIT_CGROUPS, lines=["cgroup-regex web"]).start()
        self.rows(raw.final(sample([1]), sample([1], source=r.CGROUP, key=1, name=b"a/web")).end())
        self.assertIn("no cgroup that matches 'web'", self.notes)
        self.assertEqual(self.rows(processes().send(process(0, 1, 1, 70)).end(), "--hide-zero"), [])
        self.assertEqual(self.notes, "")


class Tools(Case):
    def command(self, *times, source=r.TASKS):
        return Raw(*TOOLS, interval=0).start().final(
            sample([value(8)], source=source, time=r.T0 + 4 * MS)).end(*times)

    def test_totals(self):
        rows = self.rows(self.command(3 * MS, 0), "--metric", "busy=user_time/duration_time")
        self.assertEqual(pick(rows, "event value unit status"), [
            ("a", 8, None, "ok"), ("duration_time", 4 * MS, "ns", "ok"),
            ("user_time", 3 * MS, "ns", "ok"), ("system_time", 0, "ns", "ok"),
            ("busy", 0.75, None, "ok")])
        self.assertEqual(self.notes, "")

    def test_times_are_not_made_up_or_divided(self):
        for raw, *options in ((self.command(),), (self.command(1, 1, source=r.CPU), "-A"),
                              (Raw(*TOOLS).start().send(sample([1], 1)).end(1, 1),)):
            rows = self.rows(raw, *options, "--metric", "m=user_time")
            self.assertEqual(pick(rows, "status"), ["ok"] * 2 + ["not-counted"] * 3)
            self.assertIn("user_time is known only as one total", self.notes)
            self.assertNotIn("PMU", self.notes)

    def test_each_interval_has_its_duration(self):
        raw = Raw(*TOOLS[:2]).start().send(sample([1], 1), sample([2], 3, seq=2)).end()
        self.assertEqual(pick(self.rows(raw)[1::2], "value"), [MS, 2 * MS])

    def test_durations_add_up_when_a_cpu_misses_a_tick(self):
        raw = Raw(*TOOLS[:2], lines=["topology 0 0 1"]).start()
        for tick, cpus in enumerate(((0, 1, 2), (0,), (0, 1, 2)), 1):
            raw.send(*(sample([tick], tick, cpu=cpu, seq=tick - (tick == 3 and cpu > 0))
                       for cpu in cpus), passed=tick)
        raw.end()
        self.assertEqual(pick(self.rows(raw)[1::2], "value"), [MS] * 3)
        self.assertEqual(pick(self.rows(raw, "--per-core")[1::2], "value"), [MS] * 4 + [2 * MS])

    def test_a_summary_has_the_times_only_if_it_covers_the_run(self):
        raw = Raw(*TOOLS).start().send(sample([1], 1), sample([2], 2)).end(3, 4)
        self.assertEqual(pick(self.rows(raw, "--summary")[-4:], "statistic value"),
                         [("summary", value) for value in (2, 2 * MS, 3, 4)])
        self.assertEqual(self.notes, "")
        for options in ("--time", "0.0015,"), ("--interval-count", "1"):
            self.assertEqual(pick(self.rows(raw, "--summary", *options)[-3:], "value"),
                             [MS, None, None])

    def test_a_first_row_of_a_kept_split_starts_at_the_baseline(self):
        raw = Raw(*TOOLS[:2], split=r.SPLIT_PROCESSES)
        raw.baseline(sample([0], time=r.T0 + 500 * MS)).start()
        raw.send(sample([0], 501, seq=1), process(1, 501, 1, 70, seq=1)).end()
        self.assertEqual(pick(self.rows(raw), "value"), [1, MS])


class Zeroes(Case):
    def test_only_true_zeroes_are_left_out(self):
        raw = stream(["a", "b"], [0, 0], [0, 1], [0, 1], [0, value(1, 4 * MS, 3 * MS)])
        self.assertEqual(pick(self.rows(raw, "--hide-zero"), "tick"), [2, 2, 4, 4])

    def test_an_end_and_a_loss_are_shown(self):
        raw = processes().send(process(0, 1, 1, 70), passed=1)
        raw.send(process(0, 2, 1, 70, seq=3), passed=2)
        raw.send(process(0, 3, 1, 70, seq=4, flags=r.GONE)).end()
        self.assertEqual(pick(self.rows(raw, "--hide-zero"), "tick lost status"),
                         [(2, 1, "ok"), (3, 0, "gone")])

    def test_a_duration_does_not_keep_a_row_but_a_commands_time_does(self):
        raw = Raw(*TOOLS).start().send(sample([0], 1), sample([1], 2)).end()
        self.assertEqual(set(pick(self.rows(raw, "--hide-zero"), "tick")), {2})
        raw = Raw(*TOOLS, interval=0).start().final(sample([value(0)], source=r.TASKS)).end(5, 0)
        self.assertEqual(len(self.rows(raw, "--hide-zero")), 4)

    def test_prometheus_goes_by_the_totals(self):
        raw = Raw("a", "b").start()
        for tick in 1, 2:
            raw.send(sample([0, 0], tick), sample([0, 5], tick, cpu=1), passed=tick)
        text = self.report(raw.end(), "-A", "--hide-zero", "--format", "prometheus",
                           "--metric", "m=b")
        self.assertNotIn('cpu="0"', text)
        self.assertEqual([one.value for one in read_prometheus(text, "events_total")], [0, 5])
        self.assertEqual([one.value for one in read_prometheus(text, "metric")], [0])


class OnlyMetrics(Case):
    RAW = Raw("cycles", "instructions", interval=0, split=r.SPLIT_PROCESSES).start().final(
        *(sample([value(4), value(pid)], source=r.PROCESS, key=pid, tid=pid, pid=pid, name=b"x")
          for pid in (2, 8))).end()

    def test_json_and_csv(self):
        self.assertEqual(
            pick(self.rows(self.RAW, "--metric-only", "--metric", "m=cycles;100%"),
                 "pid event value unit"), [(2, "m", 400, "%"), (8, "m", 400, "%")])
        lines = self.report(self.RAW, "--metric-only", "--format", "csv").splitlines()
        self.assertEqual(pick(csv.DictReader(lines), "pid event value"),
                         [("2", "insn_per_cycle", "0.5"), ("8", "insn_per_cycle", "2")])

    def test_prometheus(self):
        text = self.report(self.RAW, "--metric-only", "--format", "prometheus")
        self.assertNotIn("event=", text)
        series = read_prometheus(text, "metric")
        self.assertEqual([(one.labels["pid"], one.value) for one in series],
                         [("2", 0.5), ("8", 2)])

    def test_nothing_to_show_is_refused(self):
        for name in "json", "csv", "prometheus":
            self.refused(["report", "-", "--metric-only", "--format", name], "nothing to show",
                         data=bytes(stream(["a"], [1])))

    def test_an_event_that_fails_is_still_reported(self):
        raw = r.totals(["a"], [value(0, state=r.ERROR)])
        self.assertEqual(pick(self.rows(raw, "--metric-only", "--metric", "m=a", status=125),
                              "status"), ["not-counted"])
        self.assertIn("a is pinned", self.notes)


class SlowReaders(Case):
    def test_a_sample_from_before_the_baseline_is_not_counted_again(self):
        raw = Raw("a", lines=["name kept"])
        raw.baseline(sample([value(50, 5 * MS)], time=r.T0 + 5 * MS))
        raw.start(tick=5).send(sample([40], 4, seq=1), sample([80], 8, seq=2), passed=8).end()
        self.assertEqual(pick(self.rows(raw), "value lost"), [(30, 0)])
        text = self.report(raw, "--format", "prometheus")
        self.assertEqual([one.value for one in read_prometheus(text, "events_total")], [80])
