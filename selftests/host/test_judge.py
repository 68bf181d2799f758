# SPDX-License-Identifier: GPL-2.0-only
"""A run has passed if its TAP and its kernel's console say so."""
import subprocess
import tempfile
import unittest

from harness import TOP


def judge(lines):
    done = subprocess.run(["awk", "-f", TOP / "selftests/tap.awk"], capture_output=True,
                          input=lines.replace("|", "\n") + "\n", text=True)
    return done.stdout.splitlines()[-1], done.returncode


def complaint(console):
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(console)
        file.flush()
        done = subprocess.run(["bash", "-c", '. "$0"; complained "$1"', TOP / "selftests/vm/lib.sh",
                               file.name], capture_output=True, text=True)
    return done.stdout.partition("\n")[0], done.returncode


class Console(unittest.TestCase):
    QUIET = "Linux version 6.1\nSpectre V2 : WARNING: Unprivileged eBPF is enabled\n"

    def test_notices_about_the_cpu_are_no_complaint(self):
        self.assertEqual(complaint(self.QUIET), ("", 1))

    def test_one_warning_is_a_complaint_and_so_is_a_flood(self):
        warning = "WARNING: CPU: 0 PID: 88 at set.c:33"
        for times in (1, 100000):
            self.assertEqual(complaint(self.QUIET + f"{warning}\n" * times), (warning, 0), times)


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
