# SPDX-License-Identifier: GPL-2.0-only
"""Longer intervals, selections, summaries, clocks and traces."""
import random
import struct
from collections import Counter

import pmu_model
import rawfile as r
from harness import Case, pick, strict_json
from rawfile import MS, T0, WALL

TICKS = 60
SUMMED = "value", "raw", "enabled_ns", "running_ns"
BOOT = T0 + 7000 * MS


def random_cpus(rng):
    """CPUs that miss ticks and lose samples."""
    raw = r.Raw("a", "b").start()
    cpus = [{"a": 0, "b": 0, "seq": 0, "missed": 0} for _ in range(3)]
    for tick in range(1, TICKS + 1):
        samples = []
        for number, cpu in enumerate(cpus):
            cpu["a"] += rng.randrange(1000)
            cpu["b"] += rng.choice((0, 0, 2**50))
            fate = rng.random()
            cpu["missed" if fate < 0.1 else "seq"] += 1
            if fate > 0.2:
                samples.append(r.sample([cpu["a"], cpu["b"]], tick, cpu=number, seq=cpu["seq"],
                                        missed=cpu["missed"],
                                        time=T0 + tick * MS + rng.randrange(5000)))
        raw.send(*samples, passed=tick)
    return raw.end()


def random_accounts(rng, source, split):
    """Threads or cgroups that come, idle and go."""
    raw = r.Raw("a", "b", split=split, lines=["cgroup-regex " + r.quote(".*")]).start()
    live, keys = {}, iter(range(1, 1000))
    for tick in range(1, TICKS + 1):
        if rng.random() < 0.3 or not live:
            live[next(keys)] = [0, 0]
        samples = [r.sample([tick, tick], tick)]
        for key in rng.sample(sorted(live), rng.randint(0, len(live))):
            count, seq = live[key] = [live[key][0] + rng.randrange(1000), live[key][1] + 1]
            gone = rng.random() < 0.1 and live.pop(key)
            samples.append(r.sample([r.value(count, seq * 100), r.value(seq, seq * 100)], tick,
                                    source=source, key=key, tid=key, seq=seq, name=b"n%d" % key,
                                    flags=r.GONE if gone else 0))
        raw.send(*samples, passed=tick)
    return raw.end()


def random_multiplexed(rng):
    load = pmu_model.bursts(rng.random(), 3 * MS, TICKS * MS)
    return pmu_model.stream(MS, TICKS, *(pmu_model.Pmu(load, 3, 1, rng.random())
                                         for _ in range(2))).end()


def totals(rows, when):
    sums = Counter()
    for row in rows:
        for key in SUMMED:
            sums[when(row), row["cpu"], row["tid"], row["cgroup"], row["event"], key] += \
                row[key] or 0
    return +sums


def ramp(ticks=6):
    """In tick n, "a" counts n and "b" 10."""
    return r.stream(["a", "b"], *([n * (n + 1) // 2, 10 * n] for n in range(1, ticks + 1)))


def stamped(raw):
    return raw.add(r.START, struct.pack("=2I9Q", raw.flags, 0, T0, WALL * 10**9, T0, 0, 0, 0, 0,
                                        T0, BOOT))


def cgroups():
    """The cgroup "x" runs in ticks 1 and 3, and "y" in tick 2."""
    raw = r.Raw("a", split=r.SPLIT_CGROUPS, lines=["cgroup-regex " + r.quote("x|y")]).start()
    for tick, name, count in (1, b"x", 5), (2, b"y", 7), (3, b"x", 6):
        raw.send(r.sample([tick], tick),
                 r.sample([count], tick, source=r.CGROUP, key=name[0], seq=(tick + 1) // 2,
                          name=name), passed=tick)
    return raw.end()


class Slices(Case):
    def test_any_slice_adds_up_to_its_rows(self):
        kinds = (random_cpus, random_multiplexed,
                 lambda rng: random_accounts(rng, r.THREAD, r.SPLIT_THREADS),
                 lambda rng: random_accounts(rng, r.CGROUP, r.SPLIT_CGROUPS))
        for seed in range(32):
            with self.subTest(seed=seed):
                rng = random.Random(seed)
                raw = kinds[seed % 4](rng)
                view = ["-A"] if seed % 8 < 2 else []
                rows = self.rows(raw, *view)
                every = rng.choice((1, 2, 3, 7, 25, 100))
                view += ["-I", str(every), "--summary"]
                if rng.random() < 0.7:
                    first, last = sorted(rng.choices(pick(rows, "time_ns"), k=2))
                    view += ["--time", f"0.{first:09},0.{last:09}"]
                    rows = [row for row in rows if first <= row["time_ns"] <= last]
                if rng.random() < 0.3:
                    name = rng.choice(rows)["event"]
                    view += ["-e", name]
                    rows = [row for row in rows if row["event"] == name]
                if rows[0]["cgroup"] and rng.random() < 0.5:
                    name = rng.choice(rows)["cgroup"]
                    view += ["-G", name]
                    rows = [row for row in rows if row["cgroup"] == name]
                sliced = self.rows(raw, *view)
                self.assertTrue(totals(rows, bool))
                self.assertEqual(
                    totals((row for row in sliced if row["tick"]), lambda row: row["tick"]),
                    totals(rows, lambda row: -(-row["tick"] // every)), view)
                summary = [row for row in sliced if row["statistic"] == "summary"]
                self.assertEqual(totals(summary, bool), totals(rows, bool), view)
                for key in "missed", "lost":
                    self.assertEqual(sum(row[key] for row in sliced if row["tick"]),
                                     sum(pick(rows, key)), view)

    def test_metrics_are_of_the_slice_and_may_use_hidden_events(self):
        rows = self.rows(ramp(5), "-I", "2", "-e", "a", "--metric", "m=b/seconds", "--summary")
        self.assertEqual(pick(rows, "time_ns event value"), [
            (2 * MS, "a", 3), (2 * MS, "m", 10000), (4 * MS, "a", 7), (4 * MS, "m", 10000),
            (5 * MS, "a", 5), (5 * MS, "m", 10000), (None, "a", 15), (None, "m", 10000)])

    def test_a_rate_by_cgroup_is_over_the_whole_slice(self):
        rows = self.rows(cgroups(), "--time", "0.002,", "-I", "3", "--metric", "m=a/seconds")
        self.assertEqual(pick(rows, "cgroup value"), [("x", 1), ("x", 500), ("y", 7), ("y", 3500)])

    def test_a_level_is_not_added_up(self):
        raw = r.stream([r.event("heat", level=1)], [30], [50], [40], [20])
        self.assertEqual(pick(self.rows(raw, "-I", "2", "--summary"), "value"), [50, 20, 20])

    def test_the_limit_counts_slices(self):
        rows = self.rows(ramp(), "-I", "2", "-e", "a", "--interval-count", "2", "--summary")
        self.assertEqual(pick(rows, "value"), [3, 7, 10])

    def test_ranges_of_time(self):
        for text, values in (("0.002,0.004", [2, 3, 4]), (",0.001", [1]), (" .005 , ", [5, 6]),
                             (",", [1, 2, 3, 4, 5, 6]), ("0.003,0.003", [3])):
            self.assertEqual(pick(self.rows(ramp(), "-e", "a", "--time", text), "value"), values)
        self.assertEqual(self.rows(ramp(), "--time", "7,8"), [])
        self.assertIn("they run from 0.001000 to 0.006000", self.notes)

    def test_short_slices_are_noted(self):
        self.rows(ramp(), "-I", "3")
        self.assertEqual(self.notes, "")
        self.rows(ramp(), "-I", "3", "--time", "0.003,0.005")
        self.assertIn("the first rows cover only 1ms", self.notes)
        self.assertIn("the last rows cover only 2ms", self.notes)

    def test_rows_of_zeroes_can_be_left_out(self):
        raw = r.stream(["a"], [0], [4], [4], [4], [4], [5])
        self.assertEqual(pick(self.rows(raw, "--hide-zero"), "tick"), [2, 6])
        self.assertEqual(pick(self.rows(raw, "--hide-zero", "-I", "2"), "tick"), [1, 3])

    def test_refusals(self):
        for raw, args, phrase in (
                (ramp(), ["-I", "2.5"], "not a multiple of the counts' interval, 1ms: try 3ms"),
                (ramp(), ["-I", "100us"], "try 1ms"),
                (ramp(), ["-e", "a,c"], "'c' is not among the counted events: a b"),
                (ramp(), ["-e", "a", "--metric-only", "--metric=m=a"], "-e chooses counts"),
                (ramp(), ["-B", "-x,"], "-B is for the table"),
                (ramp(), ["-G", "x"], "not by cgroup"),
                (cgroups(), ["-G", "z"], "'z' is not among the counted cgroups"),
                (ramp(), ["--time", "1"], "FROM,TO"),
                (ramp(), ["--time", "1,2ms"], "FROM,TO"),
                (ramp(), ["--time", "9" * 30 + ","], "FROM,TO"),
                (ramp(), ["--time", "2,1"], "ends before it begins"),
                (ramp(), ["--clock", "tai"], "monotonic, boottime or realtime"),
                (ramp(), ["--clock", "boottime"], "an older perfgroup wrote it"),
                (ramp(), ["--summary", "--format", "trace"], "--summary cannot be written"),
                (r.totals(["a"], [1]), ["-I", "5"], "without an interval")):
            with self.subTest(args):
                self.refused(["report", "-", *args], phrase, data=bytes(raw))


class Clocks(Case):
    ZEROES = {"monotonic": T0, "boottime": BOOT, "realtime": WALL * 10**9}

    def test_every_format_has_the_clock(self):
        raw = stamped(r.Raw("a")).send(r.sample([1], 1), passed=1).end()
        for clock, zero in self.ZEROES.items():
            seconds = f"{zero // 10**9}.001"
            for args, text in (([], f"{seconds}000 "), (["-x,"], f"{seconds}000000,"),
                               (["-j"], f"{seconds}000000,"), (["--format=csv"], f"{zero + MS},"),
                               (["--format=trace"], f'"ts":{zero // 1000}.000,')):
                self.assertIn(text, self.report(raw, "--clock", clock, *args))
            line = self.report(raw, "--clock", clock, "--format=prometheus").splitlines()[-1]
            self.assertAlmostEqual(float(line.split()[1]), float(seconds), 5)

    def test_a_range_is_on_the_clock_to_the_nanosecond(self):
        rows = self.rows(ramp(), "--clock", "realtime", "-e", "a",
                         "--time", f"{WALL}.002000001,{WALL}.003999999")
        self.assertEqual(pick(rows, "time_ns"), [WALL * 10**9 + 3 * MS])

    def test_later_rows_follow_a_sleep(self):
        raw = stamped(r.Raw("a")).send(r.sample([1], 1), passed=1)
        raw.add(r.CLOCKS, struct.pack("=3Q", (WALL + 60) * 10**9, T0, BOOT + 60000 * MS))
        raw.send(r.sample([2], 2), passed=2).end()
        for clock, zero in self.ZEROES.items():
            self.assertEqual(pick(self.rows(raw, "--clock", clock), "time_ns"),
                             [zero + MS, zero + (2 if clock == "monotonic" else 60002) * MS])

    def test_a_trigger_is_noted_on_the_clock(self):
        raw = stamped(r.Raw("a")).add(r.TRIGGER, struct.pack("=Q", 2 * MS) + b"it\x1b[2J").end()
        self.rows(raw, "--clock", "boottime")
        self.assertIn("triggered at 12.002000, by it\\x1b[2J", self.notes)


class Traces(Case):
    def tracks(self, raw, *args):
        """By process and track: each point's microsecond and value."""
        self.trace = strict_json(self.report(raw, "--format", "trace", *args))
        events = self.trace["traceEvents"]
        names = {one["pid"]: one["args"]["name"] for one in events if one["ph"] == "M"}
        tracks = {}
        for one in events:
            if one["ph"] == "C":
                tracks.setdefault((names.get(one["pid"], one["pid"]), one["name"]), []).append(
                    (one["ts"], *one["args"].values()))
        return tracks

    def test_a_value_stands_at_the_start_of_its_interval(self):
        self.assertEqual(self.tracks(ramp(4), "-e", "a", "-I", "2", "--clock", "monotonic"),
                         {("all", "a"): [(5000000, 3), (5002000, 7), (5004000, 0)]})
        self.assertEqual(self.trace["otherData"],
                         {"clock": "monotonic", "start_monotonic_ns": str(T0)})

    def test_a_level_stands_where_it_was_read(self):
        raw = r.stream([r.event("heat", "C", level=1)], [30], [0])
        self.assertEqual(self.tracks(raw, "--hide-zero"),
                         {("all", "heat"): [(1000, 30), (2000, 0)]})
        self.assertEqual(self.trace["otherData"],
                         {"clock": "start", "start_realtime_ns": str(WALL * 10**9)})

    def test_cpus_have_tracks_and_times_of_their_own(self):
        raw = r.Raw("a").start()
        for tick in 1, 2:
            raw.send(r.sample([tick], tick),
                     r.sample([5 * tick], tick, cpu=1, time=T0 + tick * MS + 30000), passed=tick)
        self.assertEqual(self.tracks(raw.end(), "-A"),
                         {("CPU0", "CPU0 a"): [(0, 1), (1000, 1), (2000, 0)],
                          ("CPU1", "CPU1 a"): [(0, 5), (1030, 5), (2030, 0)]})

    def test_an_idle_cgroup_falls_to_zero(self):
        self.assertEqual(self.tracks(cgroups()),
                         {("x", "x a"): [(0, 5), (1000, 0), (2000, 1), (3000, 0)],
                          ("y", "y a"): [(1000, 7), (2000, 0)]})

    def test_threads_lie_in_their_process(self):
        raw = r.Raw("a", split=r.SPLIT_THREADS).start()
        for tick, name in (1, b"w"), (2, b'q"\xff'):
            raw.send(r.sample([tick], tick), *(
                r.sample([tick], tick, source=r.THREAD, key=tid, tid=tid, pid=40, name=comm)
                for tid, comm in ((40, b"main"), (41, name))), passed=tick)
        self.assertEqual(self.tracks(raw.end()),
                         {("main", "main-40 a"): [(0, 1), (1000, 1), (2000, 0)],
                          ("main", "w-41 a"): [(0, 1), (1000, 0)],
                          ("main", 'q"\\xff-41 a'): [(1000, 1), (2000, 0)]})
        self.assertEqual(self.trace["traceEvents"][-1]["pid"], 40)

    def test_twins_metrics_and_no_rows(self):
        raw = r.stream(["a", "a"], [1, 2])
        self.assertEqual([name for _, name in self.tracks(raw, "--metric", "m=a")],
                         ["a", "a #1", "m"])
        self.assertEqual(list(self.tracks(raw, "--metric", "m=a", "--metric-only")), [("all", "m")])
        self.assertEqual(self.tracks(r.stream(["a"])), {})

    def test_metrics_only_are_the_usual_ratios_by_default(self):
        self.assertEqual(self.tracks(r.stream(["instructions", "cycles"], [6, 2]), "--metric-only"),
                         {("all", "insn_per_cycle"): [(0, 3), (1000, 0)]})
