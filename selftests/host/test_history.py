# SPDX-License-Identifier: GPL-2.0-only
"""create --history, against fake_device.c."""
import test_plan


class History(test_plan.Planning):
    def test_every_group_gets_it(self):
        self.assertEqual(self.groups("-a -e {cs,faults},{cs,cpu-clock} --history 10s", "history"),
                         [10**10] * 2)
        self.assertEqual(self.groups("-a -e cs", "history"), [0])

    def test_refusals(self):
        self.fails("-a -e cs --history 700000s", "a history is of a week at most")
        self.fails("-a -e {cs/period=5/,faults}:S --history 1s",
                   "a history is made of ticks, and a group with a period has none")
