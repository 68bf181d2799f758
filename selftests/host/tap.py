# SPDX-License-Identifier: GPL-2.0-only
"""Runs one module's tests and prints TAP. A skip is a failure."""
import importlib
import sys
import unittest


def main(name):
    suites = unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module(name))
    tests = [test for suite in suites for test in suite]
    failed = not tests
    print(f"1..{len(tests)}")
    for number, test in enumerate(tests, 1):
        result = test.run(unittest.TestResult())
        problems = result.errors + result.failures + result.skipped
        for where, text in problems[:5]:
            for line in f"{where}\n{text}".splitlines():
                print("#", ascii(line)[1:-1])
        print("not ok" if problems else "ok", number, test.id(), flush=True)
        failed |= bool(problems)
    return failed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
