# SPDX-License-Identifier: GPL-2.0-only
"""Running out of memory is an error like any other, wherever it happens."""
import itertools
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pmu_model
import sysfs
from harness import OUT, TROUBLE, Case
from rawfile import MS, stream

BATCH = 16


class Memory(Case):
    def each_allocation_fails(self, *args, data=b""):
        def attempt(number):
            env = {**self.env, "FAKE_NO_MEMORY": str(number)}
            done = subprocess.run([OUT / "perfgroup", *args], input=data, env=env,
                                  capture_output=True, timeout=60)
            if done.returncode:
                self.assertEqual(done.returncode, TROUBLE, (number, done.stderr))
                self.assertRegex(done.stderr, rb"\Aperfgroup: (-: )?out of memory\n\Z", number)
            else:
                self.assertEqual(done.stdout.decode(), whole, number)
            return done.returncode

        whole = self.call(*args, data=data)[0]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for first in itertools.count(1, BATCH):
                if not any(list(pool.map(attempt, range(first, first + BATCH)))):
                    break
        self.assertGreater(first, BATCH)

    def test_planning(self):
        sysfs.pmu(self.sys, "cpu", 4, sysfs.CORE)
        self.env["FAKE_DEVICE"] = "working"
        self.each_allocation_fails("create", "name", "-e", "{cs,cpu/loads,edge/},mem:8")

    def test_interpolating(self):
        raw = pmu_model.stream(2 * MS, 4, pmu_model.Pmu(pmu_model.steady(), 2, 1, seed=1)).end()
        self.each_allocation_fails("report", "-", "--metric", "m=e0/e1", data=bytes(raw))

    def test_reporting(self):
        self.each_allocation_fails("report", "-", "--metric", "m=-a", "-x,",
                                   data=bytes(stream("a", [5], [12])))
