# SPDX-License-Identifier: GPL-2.0-only
"""What report does with a recording: ranks, dates, cuts, and who kept whom waiting."""
import datetime

import rawfile as r
import test_charges
from harness import TROUBLE, Case, json_lines, pick
from rawfile import MS, T0, Raw, charge, charges, event, sample

THROTTLED, SQUARES = 2**32 - 2, 2**32 - 3
KEYS = {"/": 1, "web": 2, "web/app": 3, "batch": 4, "secret": 5}


class Reporting(Case):
    def of_file(self, raw, *args):
        (self.dir / "f").write_bytes(bytes(raw))
        return json_lines(self.call("report", "f", "--format", "json", *args)[0])


def ten_ticks():
    return r.stream(["a", "b"], *([tick, 7000 * tick] for tick in range(1, 11)))


class Ranks(Reporting):
    def test_each_tick_has_its_largest_first(self):
        raw = test_charges.two_ticks().end()
        self.assertEqual(pick(self.rows(raw, "--sort", "n", "-G", "a/x,a/y"), "tick cgroup value"),
                         [(1, "a/x", 30), (1, "a/y", 0), (2, "a/y", 300), (2, "a/x", 1)])
        self.assertEqual(pick(self.rows(raw, "--top", "2", "-I", "2", "--time", "0.002,"), "value"),
                         [301, 300])

    def test_by_a_metric_or_a_hidden_event(self):
        raw = r.totals(["a", "b"], [1, 30], [2, 10], [3, 20])
        self.assertEqual(pick(self.rows(raw, "-A", "-e", "a", "--sort", "b"), "cpu"), [0, 2, 1])
        self.assertEqual(pick(self.rows(raw, "-A", "--metric", "m=a/b", "--metric-only",
                                        "--top", "1"), "cpu"), [1])
        self.refused(["report", "-", "--sort", "c"], "not among: a b", data=bytes(raw))
        self.refused(["report", "-", "--top", "1", "--format", "prometheus"], "use the table",
                     data=bytes(raw))

    def test_a_pattern_chooses_cgroups(self):
        rows = self.rows(test_charges.two_ticks().end(), "--for-each-cgroup", "/a/.*")
        self.assertEqual(pick(rows, "cgroup"), ["a/x", "a/x", "a/y"])


class Times(Reporting):
    def ticks(self, text, *args):
        return pick(self.of_file(ten_ticks(), "-e", "a", "--time", text, *args), "tick")

    def test_from_the_end(self):
        for text, ticks in [("-2ms", [9, 10]), ("-0.002,", [9, 10]), ("-3ms,-1ms", [8, 9]),
                            ("0.007,-2000us", [7, 8]), ("-1min", list(range(1, 11)))]:
            self.assertEqual(self.ticks(text), ticks, text)
        self.refused(["report", "f", "--time", "-1ms,-2ms"], "ends before")
        self.refused(["report", "-", "--time", "-2s"], "not a pipe", data=bytes(ten_ticks()))

    def test_dates_as_logs_print_them(self):
        def date(hours, separator="T"):
            zone = datetime.timezone(datetime.timedelta(hours=hours))
            return datetime.datetime.fromtimestamp(r.WALL, zone).isoformat(separator)[:19]

        self.env["TZ"] = "XXX-3"
        for text in (f"{date(0)}.003Z,{date(0)}.004Z",
                     f"{date(5.5)}.003+05:30, {date(-8)}.004000-0800",
                     f"{date(3, ' ')},003,{date(3, ' ')},004",
                     f"{date(0, ' ')}.003 UTC,{date(1, ' ')}.004 +01"):
            self.assertEqual(self.ticks(text), [3, 4], text)
        self.assertEqual(len(self.ticks(f"{date(3)},{date(3)}")), 10)
        self.refused(["report", "f", "--time", f"{date(0)},", "--clock", "monotonic"], "realtime")
        for text in "2030-13-01T00:00:00,", "2030-01-01,", "-2d", f"{date(0)}+1,":
            self.refused(["report", "f", "--time", text], "no range of time")


def account(name, tick=0):
    return sample([r.value(0, 0)] * 4, tick, source=r.CGROUP, key=KEYS[name], name=name.encode(),
                  time=T0 + 1, seq=0, ids=[0, 1, THROTTLED, SQUARES])


def recording(*stays, length=12):
    """Each stay is (cgroup, CPU, tick, ms), and perhaps the waits ending in it and ms throttled."""
    raw = Raw(event("cpu-clock", unit="msec", scale=1e-6),
              event("wait-clock", unit="msec", scale=1e-6, group=1), split=r.SPLIT_CGROUPS,
              lines=["compact 1", "cgroup-regex .*", "arguments -G secret"])
    raw.baseline(*map(account, KEYS)).start()
    for tick in range(1, length + 1):
        items = [sample([0] * 4, tick, cpu=cpu, ids=[0, 1, THROTTLED, SQUARES]) for cpu in (0, 1)]
        for name, cpu, _, ms, *more in (stay for stay in stays if stay[2] == tick):
            waits, throttled = (*more, 0)[:2] if more else ([], 0)
            keys = [KEYS[name]] + [KEYS["web"]] * (name == "web/app") + [1] * (name != "/")
            words = [ms * MS, ms * MS, (sum(waits) + throttled) * MS, throttled * MS,
                     sum((wait * MS // 1024)**2 for wait in waits)]
            items.append(charges(keys, T0 + tick * MS + len(items),
                                 charge(tick, cpu, *map(int, words)), nr_values=4))
        raw.send(*items, passed=tick)
    return raw.end()


def hogging(name, cpu, first, last):
    return [(name, cpu, tick, 1) for tick in range(first, last + 1)]


def incident():
    """Two of web's tasks wait 4.5 ms for batch. Later one is throttled, while secret runs."""
    return recording(("/", 0, 1, 0.7), ("batch", 0, 1, 0.3), *hogging("batch", 0, 2, 5),
                     ("batch", 0, 6, 0.2), ("web/app", 0, 6, 0.8, [4.5, 4.5]),
                     *hogging("secret", 0, 7, 9), ("web/app", 0, 10, 1, [], 3),
                     *hogging("secret", 1, 1, 12))


class Blame(Reporting):
    def causes(self, raw, *args, victim="web"):
        return [(row["cgroup"], row["event"], round(row["value"], 1))
                for row in self.rows(raw, "--blame", victim, *args)]

    def test_the_parts_add_up_and_a_bystander_has_none(self):
        causes = [cause for cause in self.causes(incident(), victim="/web/") if cause[2]]
        self.assertEqual(causes, [("batch", "wait-clock", 9), ("web", "throttled", 3)])
        self.assertIn("kept web waiting, 12.000 msec in all",
                      self.report(incident(), "--blame", "web"))

    def test_a_range_of_time_has_the_waits_that_end_in_it(self):
        self.assertEqual(self.causes(incident(), "--time", "0.007,"), [("web", "throttled", 3)])
        self.assertEqual(self.causes(incident(), "--time", "0.006,0.006", "--top", "1"),
                         [("batch", "wait-clock", 9)])

    def test_what_cannot_be_told_is_unknown(self):
        raw = recording(*hogging("batch", 0, 1, 2), ("web", 0, 3, 1, [5]))
        self.assertEqual(self.causes(raw), [("web", "unknown", 3), ("batch", "wait-clock", 2)])
        raw = recording(("/", 0, 1, 0.9), ("web", 0, 1, 0.1), ("web", 0, 2, 0.1, [0.2]))
        self.assertEqual(self.causes(raw), [("web", "unknown", 0.2)])

    def test_refusals_name_their_cause(self):
        for raw, args, phrase in [(ten_ticks(), ["web"], "no wait-clock; make one with"),
                                  (r.stream(["wait-clock"], [1]), ["web"], "not by cgroup"),
                                  (incident(), ["nobody"], "no cgroup 'nobody'"),
                                  (incident(), ["web", "-A"], "rows of its own")]:
            self.refused(["report", "-", "--blame", *args], phrase, data=bytes(raw))


class Cutting(Reporting):
    def cut(self, raw, *args):
        """Checks that the new file has the rows that the options choose, and returns it."""
        wanted = self.of_file(raw, *args)
        self.call("report", "f", "--format", "raw", "-o", "cut", *args)
        piece = (self.dir / "cut").read_bytes()
        keys = "time_ns tick cgroup event value status span_ns"
        self.assertTrue(wanted)
        self.assertEqual(pick(self.rows(piece), keys), pick(wanted, keys))
        return piece

    def test_time_and_events(self):
        self.cut(ten_ticks())
        self.cut(ten_ticks(), "--time", "-2ms")
        piece = self.cut(ten_ticks(), "--time", "0.004,0.006", "-e", "a")
        self.assertLess(len(piece), len(bytes(ten_ticks())))
        self.assertNotIn((7000 * 5).to_bytes(8, "little"), piece)

    def test_steps_lose_an_events_counts_too(self):
        raw = Raw("a", "b").start().send(sample([1, 2], 1), r.steps(*[(MS, MS, 5, 0xbadbad)] * 3),
                                         passed=4).end()
        self.assertNotIn((0xbadbad).to_bytes(4, "little"), self.cut(raw, "-e", "a"))

    def test_other_cgroups_leave_no_trace_and_blame_still_works(self):
        piece = self.cut(incident(), "--for-each-cgroup", "web.*|batch", "--time", ",0.008")
        self.assertNotIn(b"secret", piece)
        self.assertEqual(pick(self.rows(piece, "--blame", "web"), "cgroup")[0], "batch")

    def test_damage_in_a_record_that_rows_would_skip(self):
        raw = Raw("a", lines=["name kept"]).start().send(sample([1], 1), passed=1)
        (self.dir / "f").write_bytes(bytes(raw.final(bytes(64), group=9).end()))
        self.refused(["report", "f", "--format", "raw", "-o", "cut"], "damaged")

    def test_a_failure_leaves_no_file(self):
        (self.dir / "f").write_bytes(bytes(ten_ticks()))
        for args in ["--time", "5,"], ["-A"], ["-e", "c"]:
            self.call("report", "f", "--format", "raw", "-o", "cut", *args, status=TROUBLE)
            self.assertFalse((self.dir / "cut").exists())


class LongPaths(Case):
    def test_in_a_pipe_a_path_stays_whole_and_later_rows_line_up(self):
        path = "kubepods.slice/" + "5e" * 32
        raw = Raw("n", split=r.SPLIT_CGROUPS, interval=0, lines=["cgroup-regex .*"]).start().final(
            *(sample([7], source=r.CGROUP, key=key, name=name.encode(), time=T0 + MS)
              for key, name in enumerate([path, "web"], 1))).end()
        long, short = [line for line in self.report(raw).splitlines() if " 7 " in line]
        self.assertIn(path, long)
        self.assertEqual(long.index(" 7 "), short.index(" 7 "))
