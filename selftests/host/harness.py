# SPDX-License-Identifier: GPL-2.0-only
"""Runs the sanitizer build of the helper in a scratch folder."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
OUT = Path(os.environ["HOST_OUT"])
TROUBLE = 125


def strict_json(text):
    def refuse(word):
        raise ValueError(f"{word} is not JSON")
    return json.loads(text, parse_constant=refuse)


def json_lines(text):
    return [strict_json(line) for line in text.splitlines()]


def pick(rows, keys):
    """The rows' values for some space-separated keys; tuples, if there are several."""
    keys = keys.split()
    return [tuple(row[key] for key in keys) if keys[1:] else row[keys[0]] for row in rows]


class Case(unittest.TestCase):
    maxDiff = 2000

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.dir = Path(scratch.name)
        self.sys = self.dir / "sys"
        self.env = {key: value for key, value in os.environ.items() if "SAN_OPTIONS" in key}
        # Without a forced PMU, vendor names would depend on this machine's CPU.
        self.env.update(SYSFS_PATH=str(self.sys), LIBPFM_FORCE_PMU="perf",
                        PERFGROUP_TABLES=str(self.dir / "tables"))

    def call(self, *args, status=0, data=b"", stdout=subprocess.PIPE):
        """Returns stdout and stderr, which have to be UTF-8."""
        done = subprocess.run([OUT / "perfgroup", *args], env=self.env, cwd=self.dir,
                              **({"input": data} if data else {"stdin": subprocess.DEVNULL}),
                              stdout=stdout, stderr=subprocess.PIPE, timeout=60)
        self.assertEqual(done.returncode, status, (args, done.stderr))
        return (done.stdout or b"").decode(), done.stderr.decode()

    def refused(self, args, *phrases, data=b""):
        message = self.call(*args, status=TROUBLE, data=data)[1]
        for phrase in phrases:
            self.assertIn(phrase, message)

    def encode(self, expression):
        return json_lines(self.call("events", "--encode", expression)[0])

    def report(self, raw, *args, status=0):
        """Returns stdout, and leaves stderr in self.notes."""
        text, self.notes = self.call("report", "-", *args, data=bytes(raw), status=status)
        return text

    def rows(self, raw, *args, status=0):
        return json_lines(self.report(raw, "--format", "json", *args, status=status))
