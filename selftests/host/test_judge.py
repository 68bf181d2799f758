# SPDX-License-Identifier: GPL-2.0-only
"""tap.awk decides whether a run has passed."""
import subprocess
import unittest

from harness import TOP


def judge(lines):
    done = subprocess.run(["awk", "-f", TOP / "selftests/tap.awk"], capture_output=True,
                          input=lines.replace("|", "\n") + "\n", text=True)
    return done.stdout.splitlines()[-1], done.returncode


class Judge(unittest.TestCase):
    def test_a_plan_may_come_first_or_last(self):
        for lines in ("1..2|ok 1 a|ok 2 b", "ok 1 a|ok 2 b|1..2", "1..1|ok 1 a|1..1|ok 1 b",
                      "1..1|# ok 1 a|# ok 2 b|# 1..2|ok 1 program"):
            self.assertEqual(judge(lines), ("2 passed, 0 failed", 0), lines)

    def test_what_is_not_a_pass_fails(self):
        for lines in ("1..2|ok 1 a|not ok 2 b", "1..2|ok 1 a|ok 2 b # SKIP", "1..2|ok 1 a",
                      "ok 1 a|1..2", "ok 1 a", "1..1|# 1..2|# ok 1 a|ok 1 program",
                      "1..1|# 1..1|# ok 1 a|not ok 1 program # TIMEOUT"):
            self.assertEqual(judge(lines), ("1 passed, 1 failed", 1), lines)
        self.assertEqual(judge("nothing"), ("0 passed, 1 failed", 1))
