# SPDX-License-Identifier: GPL-2.0-only
"""perfgroup report: each output format, read back by a real parser."""
import csv
import io
import os
import random
import re
import subprocess

from prometheus_client.parser import text_string_to_metric_families

import rawfile as r
from harness import TROUBLE, Case, json_lines, pick, strict_json
from rawfile import MS, Raw, event, sample, stream, totals, value

KEYS = ("time_ns tick group cpu tid comm cgroup ip event value unit raw enabled_ns running_ns "
        "status together missed lost").split()
FORMATS = [[], ["-x,"], ["-j"], *(["--format", name] for name in
                                  ("json", "csv", "prometheus", "trace"))]
EVENTS = [event("clock", "msec", 1e-6), event("b", group=1), event("c", group=2)]
STREAM = stream(EVENTS, [1500000, value(20, MS, MS // 4, 80), value(0, MS, 0)],
                [2750000, value(40, 2 * MS, MS // 2, 160), value(0, 2 * MS, 0)])
AWKWARD = [b"a,b", b'say "hi"', b"back\\slash\\", "é€😀".encode(), b"two\nlines\r",
           b"\x1b[2J\x07", b"\xff\xc0\x80\xed\xa0\x80", "\x9b\u202e".encode(), b"a}b{=%s"]


def read_csv(text, **dialect):
    return list(csv.reader(io.StringIO(text, newline=""), strict=True, **dialect))


def read_prometheus(text, name):
    return [one for family in text_string_to_metric_families(text) for one in family.samples
            if one.name == f"perfgroup_{name}"]


def named(name, source=r.CGROUP):
    """A file with @name as its event, its unit, and its cgroup or thread."""
    raw = Raw(event(name, name), interval=0,
              split=r.SPLIT_CGROUPS if source == r.CGROUP else r.SPLIT_THREADS,
              lines=[f"cgroups {r.quote(name)}", f"target {r.quote(name)}"])
    return raw.start().final(sample([value(7)], source=source, key=3, tid=3, name=name)).end()


class Formats(Case):
    def test_json(self):
        row = self.rows(STREAM)[4]
        self.assertEqual(list(row)[:len(KEYS)], KEYS)
        self.assertEqual([row[key] for key in KEYS],
                         [2 * MS, 2, 1, None, None, None, None, None, "b", 80, None, 20, MS,
                          MS // 4, "scaled", False, 0, 0])

    def test_csv_has_the_rows_of_json(self):
        def cell(one):
            return "" if one is None else str(one).lower() if isinstance(one, bool) else str(one)
        text, rows = self.report(STREAM, "--format", "csv"), self.rows(STREAM)
        self.assertEqual(read_csv(text), [list(rows[0]),
                                          *([cell(one) for one in row.values()] for row in rows)])
        self.assertEqual(text.count("\r\n"), 7)

    def test_perf_columns(self):
        self.assertEqual(self.report(STREAM, "-x;", "-A").splitlines()[:3], [
            "0.001000000;CPU0;1.50;msec;clock;1000000;100.00;;",
            "0.001000000;CPU0;80;;b;250000;25.00;;",
            "0.001000000;CPU0;<not counted>;;c;0;0.00;;"])
        self.assertEqual(self.report(named(b"w"), "-x,"), "7,w,w,w,1000000,100.00,,\n")
        self.assertEqual(self.report(named(b"w", r.THREAD), "-x\\t"),
                         "w-3\t7\tw\tw\t1000000\t100.00\t\t\n")

    def test_perf_json(self):
        rows = json_lines(self.report(STREAM, "-j", "-A", "--interval-count", "1"))
        self.assertEqual(
            pick(rows, "interval cpu counter-value unit event event-runtime pcnt-running"),
            [(0.001, "0", "1.500000", "msec", "clock", MS, 100),
             (0.001, "0", "80.000000", "", "b", MS // 4, 25),
             (0.001, "0", "<not counted>", "", "c", 0, 0)])

    def test_numbers_print_as_printf_has_them(self):
        rng = random.Random(1)
        counts = [rng.randrange(10**digits) * 10**zeroes
                  for digits in range(17) for zeroes in (0, 1, 3) for _ in range(5)]
        counts += [10**digits - less for digits in range(20) for less in (0, 1)]
        for scale in 1e-6, 1e-3, 1e-9, 2**-32, 2.5:
            raw = totals([event("a", scale=scale)], *([value(count)] for count in counts))
            rows = read_csv(self.report(raw, "-A", "--format", "csv"))[1:]
            self.assertEqual([(row[9], row[11]) for row in rows],
                             [(f"{count * scale:.15g}", str(count)) for count in counts])
            self.assertEqual(pick(json_lines(self.report(raw, "-A", "-j")), "counter-value"),
                             [f"{count * scale:f}" for count in counts])

    def test_table(self):
        text = self.report(totals(EVENTS[:2], [value(1500000), value(9, 10**6, 10**6 - 1)]))
        self.assertEqual(text.splitlines()[3:], [
            "             value unit event counted",
            "              1.50 msec clock 100.00%",
            "                 9      b      99.99%  ± ?",
            "", " 2.000000 seconds elapsed", ""])

    def test_prometheus(self):
        text = self.report(STREAM, "--format", "prometheus")
        for name, expected in {
            "events_total": {"clock": 2.75, "b": 160},
            "running_ratio": {"clock": 1, "b": 0.25, "c": 0},
            "lost_samples_total": {None: 0},
            "last_update_timestamp_seconds": {None: r.WALL + 0.002},
        }.items():
            self.assertEqual({one.labels.get("event"): round(one.value, 4)
                              for one in read_prometheus(text, name)}, expected)

    def test_prometheus_counts_from_creation_and_has_gauges(self):
        raw = Raw("a", event("b", level=1)).baseline(sample([value(1000), value(70)])).start()
        text = self.report(raw.send(sample([1005, 30], 1)).end(), "--format", "prometheus")
        self.assertEqual([one.value for one in read_prometheus(text, "events_total")], [1005])
        self.assertEqual([one.value for one in read_prometheus(text, "level")], [30])

    def test_prometheus_replaces_its_file(self):
        (self.dir / "out").write_text("old")
        with open(self.dir / "out") as reader:
            self.report(STREAM, "--format", "prometheus", "-o", "out")
            self.assertEqual(reader.read(), "old")
        self.assertEqual((self.dir / "out").read_text(), self.report(STREAM, "--format=prometheus"))
        self.assertEqual(os.listdir(self.dir), ["out"])

    def test_a_decimal_comma_changes_nothing(self):
        def outputs():
            return [self.report(STREAM, *args, "--metric", "m=b*0.25") for args in FORMATS]
        plain = outputs()
        subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", self.dir / "de_DE"],
                       check=True)
        self.env.update(LOCPATH=str(self.dir), LC_ALL="de_DE")
        self.assertEqual(subprocess.check_output(["locale", "decimal_point"], env=self.env), b",\n")
        self.assertEqual(outputs(), plain)

    def test_a_full_disk_is_an_error_and_a_closed_pipe_is_not(self):
        self.report(STREAM, "-o", "/dev/full", status=TROUBLE)
        self.assertIn("No space left", self.notes)
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.assertEqual(self.call("report", "-", data=bytes(STREAM), stdout=writer)[1], "")


class Names(Case):
    def same(self, shown, name):
        r"""What is not printable shows as \xNN."""
        self.assertEqual(re.sub(rb"\\x(..)", lambda match: bytes([int(match[1], 16)]),
                                shown.encode()), name)

    def test_parsers_get_the_name_back(self):
        for name in AWKWARD:
            with self.subTest(name):
                raw = named(name)
                row, = self.rows(raw)
                table = dict(zip(*read_csv(self.report(raw, "--format", "csv"))))
                perf, = json_lines(self.report(raw, "-j"))
                columns, = read_csv(self.report(raw, "-x,"))
                series, = read_prometheus(self.report(raw, "--format=prometheus"), "events_total")
                for found in row, table, perf, series.labels:
                    for key in "event", "unit", "cgroup":
                        self.same(found[key], name)
                self.assertEqual(len(columns), 8)
                self.same(columns[3], name)
                trace = strict_json(self.report(raw, "--format", "trace"))
                self.same(trace["traceEvents"][1]["name"], name + b" " + name)

    def test_nothing_reaches_the_terminal_as_an_escape(self):
        name = b"".join(AWKWARD)
        for source in r.CGROUP, r.THREAD:
            for args in FORMATS:
                text = self.report(named(name, source), *args).replace("\r\n", "\n")
                self.assertIn("[2J", text)
                self.assertNotRegex(text, "[\0-\t\v-\x1f\x7f-\x9f\u202e]")
        self.refused(["events", "--encode", "\x1b]0;x"], "\\x1b]0;x")

    def test_formulas_are_inert_in_csv(self):
        for name in "=1+1", "+1", "-1", "@SUM(A1)", " =1":
            header, row = read_csv(self.report(named(name.encode(), r.THREAD), "--format", "csv"))
            self.assertEqual(row[header.index("comm")], "'" + name)

    def test_prometheus_series_differ_when_names_print_alike(self):
        raw = Raw("a", interval=0, split=r.SPLIT_CGROUPS, lines=["cgroup-regex .*"]).start()
        raw.final(*(sample([value(key)], source=r.CGROUP, key=key, name=name)
                    for key, name in enumerate([b"\x1b", b"\\x1b", b"a\\x2db"], 1))).end()
        found = read_prometheus(self.report(raw, "--format", "prometheus"), "events_total")
        self.assertEqual([(one.labels["cgroup"], one.labels.get("id")) for one in found],
                         [("\\x1b", "1"), ("\\x1b", None), ("a\\x2db", None)])
