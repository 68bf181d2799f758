# SPDX-License-Identifier: GPL-2.0-only
"""Encodings, beside those of "perf stat -vv", on the real sysfs tree that PMU_SYSFS names."""
import os
import re
import subprocess
from pathlib import Path

from harness import Case
from sysfs import DEVICES

TREE = Path(os.environ["PMU_SYSFS"])
FIELDS = {"type": "type", "config": "config", "config1": "{ bp_addr, config1 }",
          "config2": "{ bp_len, config2 }", "bp_type": "bp_type"}
EXCLUDES = ["exclude_user", "exclude_kernel", "exclude_hv"]


class AgainstPerf(Case):
    def perf(self, expression):
        """The first attributes that perf tries. It need not be able to open them."""
        text = subprocess.run(["perf", "stat", "-vv", "-e", expression, "true"], text=True,
                              env={**os.environ, "SYSFS_PATH": str(TREE)}, timeout=60,
                              capture_output=True).stderr
        self.assertIn("perf_event_attr:", text)
        block = text.split("perf_event_attr:")[1].split("-----")[0]
        found = {name: int(number, 0) for name, number in
                 re.findall(r"^  (\w+|{.*}) +(0x[0-9a-f]+|\d+)", block, re.M)}
        return [found.get(name, 0) for name in (*FIELDS.values(), *EXCLUDES)]

    def compare(self, expressions):
        self.env["SYSFS_PATH"] = str(TREE)
        counters = self.encode(",".join(expressions))
        self.assertEqual(len(counters), len(expressions))
        for expression, counter in zip(expressions, counters):
            with self.subTest(expression):
                self.assertEqual([int(str(counter[name]), 0) for name in FIELDS] +
                                 [counter["flags"] >> bit & 1 for bit in range(len(EXCLUDES))],
                                 self.perf(expression))

    def test_every_alias(self):
        # Boxes of one kind have the same aliases.
        aliases = {path.name: path.parts[-3] for path in sorted(TREE.glob(f"{DEVICES}/*/events/*"))
                   if "." not in path.name}
        self.compare([f"{pmu}/{alias}/" for alias, pmu in aliases.items()])

    def test_every_core_field(self):
        self.compare([f"cpu/{path.name}=1/" for path in TREE.glob(f"{DEVICES}/cpu/format/*")])

    def test_generic_names(self):
        self.compare("cycles:u instructions:k ref-cycles:uk cs r1a8 L1-dcache-load-misses "
                     "LLC-prefetches dTLB-store-misses branch-load-misses node-loads "
                     "mem:0x1000/8:w mem:0x1000:x mem:0x1000".split())
