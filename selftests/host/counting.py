# SPDX-License-Identifier: GPL-2.0-only
"""Plans metrics on fake_device.c, and computes them from counts that the test chooses."""
import shlex
import struct

import sysfs
from harness import Case
from rawfile import MS, T0, Raw, event, sample, value


class Counting(Case):
    def setUp(self):
        super().setUp()
        # Two packages, with one die of two cores each, and two threads a core.
        sysfs.write(self.sys / "devices/system/cpu", {
            "online": "0-7", "present": "0-9", "smt/active": 1,
            **{f"cpu{cpu}/topology/{name}": number for cpu in range(8) for name, number in
               (("physical_package_id", cpu // 4), ("die_id", 0), ("core_id", cpu // 2 % 2))}})
        self.env.update(FAKE_DEVICE="working")

    def record(self, *args):
        """Runs stat. Leaves its events, as (name, unit, scale, group, braced), and its metrics."""
        self.notes = self.call("stat", "--format=raw", "-o", "out", *args, "--", "/bin/true")[1]
        data = (self.dir / "out").read_bytes()
        lines = data[24:24 + struct.unpack_from("=I", data, 20)[0]].decode().splitlines()
        self.description = lines
        self.stored = self.lines("metric")
        self.events = [(name, unit, float(scale), int(group), int(braced)) for
                       _, name, unit, scale, group, braced, *_ in
                       map(shlex.split, self.lines("event"))]

    def lines(self, *keys):
        return [line for line in self.description if line.partition(" ")[0] in keys]

    def groups(self, *args):
        self.record(*args)
        groups = {}
        for name, _, _, group, _ in self.events:
            groups.setdefault(group, []).append(name)
        return [",".join(names) for names in groups.values()]

    def compute(self, count_of):
        """The recorded metrics' rows after two seconds, read where there are no tables."""
        chunks = [self.events[first:first + 64] for first in range(0, len(self.events), 64)]
        raw = Raw(*(event(*one) for one in self.events), interval=0,
                  lines=self.lines("target", "metric", "present", "topology"),
                  groups=[f"{number} -1 0 0" for number in range(1, len(chunks) + 1)]).start()
        for number, chunk in enumerate(chunks):
            raw.final(sample([value(count_of(one[0])) for one in chunk], first_id=64 * number,
                             time=T0 + 2000 * MS), group=number + 1)
        tables, self.env["PERFGROUP_TABLES"] = self.env["PERFGROUP_TABLES"], "none"
        rows = self.rows(raw.end())[len(self.events):]
        self.env["PERFGROUP_TABLES"] = tables
        return rows
