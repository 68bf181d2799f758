# SPDX-License-Identifier: GPL-2.0-only
"""--rotate, against fake_device.c."""
import sysfs
import test_plan
from harness import pick, strict_json

AS_PERF = 0xffffffff


class Rotate(test_plan.Planning):
    def setUp(self):
        super().setUp()
        sysfs.server(self.sys)

    def of_stat(self, options):
        self.run_line(f"stat -e cycles {options} -- /bin/true")
        return pick(self.calls("create"), "rotate")

    def test_defaults_times_and_off(self):
        for options, stat, kept in [("", 10**6, AS_PERF), ("--rotate 100us", 10**5, 10**5),
                                    ("--rotate 1s", 10**9, 10**9), ("--rotate off", 0, 0),
                                    ("--rotate off --rotate 2", 2 * 10**6, 2 * 10**6),
                                    ("--rotate 2 --rotate off", 0, 0)]:
            self.assertEqual(self.of_stat(options), [stat])
            for target in "-a", "-t 1", "-G /", "-a --per-thread", "-a --together":
                self.assertEqual(self.groups(f"-e cycles {target} {options}", "rotate"), [kept])

    def test_only_the_default_has_a_budget(self):
        self.assertEqual(self.groups("-e cycles", "thrifty"), [1])
        self.assertEqual(self.groups("-e cycles --rotate 1", "thrifty"), [0])

    def test_bad_values(self):
        self.fails("--rotate 99us", "--rotate 99us is out of range: the least is 100us")
        self.fails("--rotate 5s", "--rotate 5s is out of range: the most is 1s")
        self.fails("--rotate on", "--rotate needs a time such as 1ms, or off, not 'on'")

    def test_the_default_gives_way_to_max_rate(self):
        self.env["FAKE_MAX_RATE"] = "1"
        self.assertEqual(self.of_stat("-r 2"), [0, 0])
        self.assertEqual(self.notes.count("max_rate has no room"), 1)
        self.fails("-e cycles --rotate 1", "cannot count all CPUs: the module's words")

    def test_one_note_if_a_time_is_denied(self):
        self.env["FAKE_CANNOT_ROTATE"] = "1"
        for options, notes in ("-r 2 --rotate 1", 1), ("", 0), ("--rotate off", 0):
            self.of_stat(options)
            self.assertEqual(self.notes.count("allow_rotation"), notes)
        self.groups("-e cycles,{cycles} --rotate 1")
        self.assertEqual(self.notes.count("allow_rotation"), 1)

    def doctor_says(self, status, words):
        checks = strict_json(self.call("doctor", "--format", "json")[0])["checks"]
        check, = [one for one in checks if one["check"] == "rotation"]
        self.assertEqual(check["status"], status)
        self.assertIn(words, check["message"])

    def test_doctor(self):
        self.doctor_says("ok", "is allowed")
        self.env["FAKE_CANNOT_ROTATE"] = "1"
        self.doctor_says("warning", "this kernel's")
        sysfs.write(self.sys, {"module/perfgroup/parameters/allow_rotation": "N"})
        self.doctor_says("warning", "allow_rotation")
