#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Draws the demo's incident, with a lane for each cgroup and a bar for each row.

CMDLINE=demo=data make -s demo | selftests/picture.py >docs/incident.svg
"""
import csv
import re
import sys

LEFT, RIGHT, TOP, LANE, BAR = 130, 740, 62, 44, 34
ROW_MS, MARGIN_MS = 0.1, 4
RED, BLUE = "#cf222e", "#0969da"

demo = sys.stdin.read()
answered, came = (1000 * float(time) for time in
                  re.search(r"([\d.]+) slow request: it came at ([\d.]+)", demo).groups())
culprit = re.search(r"(\S+) held the CPU", demo)[1]
first, last = came - MARGIN_MS, answered + MARGIN_MS


def x(ms):
    return round(LEFT + (ms - first) / (last - first) * (RIGHT - LEFT), 1)


def text(left, top, words, more=""):
    print(f'<text x="{left}" y="{top}" {more}>{words}</text>')


lanes = {}
for row in csv.DictReader(demo[demo.index("time_ns,"):].splitlines()):
    start = int(row["time_ns"]) / 1e6 - ROW_MS
    if row["event"] == "cpu-clock" and first <= start <= last - ROW_MS:
        lanes.setdefault(row["cgroup"], []).append((start, float(row["value"]) / ROW_MS))
bottom = TOP + LANE * len(lanes)

print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{RIGHT + 20}" height="{bottom + 48}" '
      'font-family="sans-serif" font-size="13" fill="#24292f">')
print('<rect width="100%" height="100%" rx="6" fill="#fff" stroke="#d0d7de"/>')
text(16, 24, "Share of the CPU in each 100 us, from the file that a trigger saved",
     'font-weight="bold"')
print(f'<path d="M{x(came)} 36H{x(answered)}V{bottom}H{x(came)}z" fill="#fff1c2"/>')
text(x((came + answered) / 2), 53, f"a web request waits {answered - came:.1f} ms",
     'text-anchor="middle"')
for index, name in enumerate(sorted(lanes, reverse=True)):
    base = TOP + LANE * (index + 1) - 4
    bars = "".join(f"M{x(start)} {base}v-{max(share * BAR, 1):.1f}H{x(start + 0.8 * ROW_MS)}V{base}"
                   for start, share in lanes[name])
    text(16, base - 4, name)
    print(f'<path d="M{LEFT} {base}H{RIGHT}" stroke="#d0d7de"/>')
    print(f'<path d="{bars}" fill="{RED if name == culprit else BLUE}"/>')
for ms in range(int(first) + 1, int(last) + 1, 2):
    text(x(ms), bottom + 16, f"{ms / 1000:.3f}", 'text-anchor="middle" font-size="11"')
text(RIGHT, bottom + 36, "seconds on the monotonic clock of an emulated machine",
     'text-anchor="end" font-size="11"')
print("</svg>")
