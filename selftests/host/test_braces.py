# SPDX-License-Identifier: GPL-2.0-only
"""When braces become real groups, against fake_device.c with two counters on each PMU."""
import errno
import os

import sysfs
import test_plan
from harness import pick
from rawfile import totals, value
from test_plan import ADOPT, INHERIT, ON_EXEC, RECREATE

PAIR = "{cycles,instructions}"
PINNED_GROUP, PINNED_MEMBER = 4, 32


class Braces(test_plan.Planning):
    def setUp(self):
        super().setUp()
        sysfs.server(self.sys)
        self.env["FAKE_COUNTERS"] = "2 0"

    def adopts(self, line, expected, note=None):
        self.assertEqual([int(bool(flags & ADOPT)) for flags in self.groups(line, "flags")],
                         expected)
        self.assertEqual(len(self.notes.splitlines()), int(bool(note)), self.notes)
        self.assertIn(note or "", self.notes)

    def test_what_fits_stays_created(self):
        self.adopts(f"-e {PAIR},cs", [0, 0])
        self.assertEqual(self.calls("open"), [])

    def test_no_trial_without_a_choice(self):
        for events in ("{cs,faults}", "cycles,cycles,cycles", "{cycles},{cycles},{cycles}",
                       PAIR + ":D", f"{PAIR},{PAIR} --together"):
            self.groups("-e " + events)
            self.assertEqual(self.calls("destroy"), [], events)

    def test_what_does_not_fit_is_adopted_on_every_target(self):
        for target in "-a", "-C 1", "-G /", "-a --per-thread", f"-t {os.getpid()}":
            self.adopts(f"{target} -e {PAIR},{{cs,faults}},{{cs,cycles}},cycles", [1, 0, 1, 0])
        self.assertEqual(self.groups(f"-e {PAIR},{PAIR}", "options"), [RECREATE] * 2)

    def test_only_on_the_pmu_that_is_crowded(self):
        box = "uncore_imc_0/cas_read/"
        self.adopts(f"-e {PAIR},{PAIR},{{{box},{box}}}", [1, 1, 0])

    def test_others_counters_count(self):
        self.env["FAKE_COUNTERS"] = "3 1"
        self.adopts(f"-e {PAIR},cycles", [1, 0])

    def test_a_group_that_would_never_run_stays_created(self):
        self.adopts(f"-e {{cycles,cycles,cycles}},{PAIR}", [0, 1], "does not fit")
        self.adopts(f"-e cycles:D,{PAIR},{{cycles,cs}}", [0, 0, 1], "does not fit")
        self.env["FAKE_COUNTERS"] = "2 1"
        self.adopts(f"-e {PAIR},{{cycles,cs}},{PAIR}", [0, 1, 0], "1 more like it")
        self.assertIn("NMI watchdog", self.notes)

    def test_a_rotation_that_hides_one_wait_changes_nothing(self):
        self.env["FAKE_COUNTERS"] = "2 1"
        for unseen in range(1, 7):
            self.env["FAKE_UNSEEN_WAIT"] = str(unseen)
            self.adopts(f"-t {os.getpid()} -e {PAIR}", [0], "hold counters")

    def test_other_groups_that_cannot_be_real(self):
        self.adopts(f"-e {{cycles/period=9/,cycles}}:S,{PAIR}", [0, 1], ":S group")
        self.adopts("-e {cycles,cs:D},cycles,cycles", [0, 0], "pinned")
        for error in errno.EACCES, errno.EPERM:
            self.env["FAKE_OPEN_FAILS"] = str(error)
            self.adopts(f"-e {PAIR},{PAIR}", [0, 0], "forbids perf_event_open")
        self.env["FAKE_OPEN_FAILS"] = str(errno.ENOSYS)
        self.adopts(f"-e {PAIR},{PAIR}", [0, 0], "refused as a real group")

    def test_thread_churn_does_not_bring_attribution(self):
        self.env["FAKE_OPEN_FAILS"] = f"{errno.EINVAL} 1"
        line = f"-p {os.getpid()} -e {PAIR},{PAIR}"
        self.adopts(line, [0, 0], "come and go")
        self.assertEqual(self.groups(line, "split"), [0, 0])

    def test_a_trial_pins_nothing(self):
        self.env["FAKE_COUNTERS"] = "4 0"
        self.adopts(f"-e cycles:D,{{cycles,cs}}:D,{PAIR},{PAIR}", [0, 0, 1, 1])
        trials = self.calls("create")[:-4]
        self.assertEqual({one["flags"] & PINNED_GROUP for one in trials}, {0})
        self.assertEqual({member["flags"] & PINNED_MEMBER
                          for one in trials for member in one["details"]}, {0})
        self.assertEqual(set(pick(self.calls("open"), "pinned")), {0})

    def test_tasks_are_tried_first_and_then_only_their_cpus(self):
        allowed = os.sched_getaffinity(0)
        self.addCleanup(os.sched_setaffinity, 0, allowed)
        os.sched_setaffinity(0, {min(allowed)})
        self.groups(f"-t {os.getpid()} -e {PAIR}")
        self.assertEqual(pick(self.calls("create")[:4], "cpus"),
                         [0] * 2 + [1 << min(allowed) & 0xffffffff] * 2)

    def test_repeated_runs_decide_once(self):
        self.run_line(f"stat -r 3 -e {PAIR},{{cycles,cycles,cycles}} -- /bin/true")
        trials = [0] * 8 + [ADOPT] * 3
        self.assertEqual(pick(self.calls("create"), "flags"),
                         trials + [INHERIT | ON_EXEC | ADOPT, INHERIT | ON_EXEC] * 3)
        self.assertEqual(self.notes.count("take turns"), 1)


class Namesakes(test_plan.Planning):
    def setUp(self):
        super().setUp()
        sysfs.server(self.sys)
        self.env["FAKE_COUNTERS"] = "2 0"

    def recording(self, line):
        """Has the description that stat writes. Event number n has counted 10 ** n."""
        self.run_line(f"stat -a --format raw -o out {line} /bin/true")
        lines = (self.dir / "out").read_bytes().decode("latin-1").split("\n")
        events = [one for one in lines if one.startswith("event ")]
        return totals(events, [value(10**n) for n in range(len(events))],
                      lines=[one for one in lines if one.startswith("arguments ")])

    def test_a_metric_prefers_events_without_modifiers_on_their_braces(self):
        for line, text, wanted in (
                ("-e {cs,faults}:u,cs", "cs", 100),
                ("-e {cs,faults}:u,cs,faults", "cs+faults", 1100),
                ("-e {cs,faults}:Dk --event={cs,faults}", "cs+faults", 1100),
                ("-e cs,{cs,faults}:G,faults", "cs+faults", 1001),
                ("-e {cs,migrations}:u,cs,faults", "cs+faults", 1100),
                ("-e {cs,faults}:u,cs,migrations", "cs+faults+migrations", 1110),
                ("-e {cycles,cycles,cycles}:W,{cs,faults}:u,{cs,faults}", "cs", 10**5),
                ("-e {cycles,cycles,cycles}:Wu,cycles", "cycles", 1000),
                ("--no-merge -e cas_read,{cs,faults}:u,cs", "cs", 10**5),
                # One group is still best if it counts the same, or if it alone has them all.
                ("-e cs,faults,{cs,faults}:D,cycles:u", "cs+faults", 1100),
                ("-e cs,{cs,faults}:u", "cs+faults", 110)):
            with self.subTest(line):
                rows = self.rows(self.recording(line), f"--metric=m={text}")
                self.assertEqual(rows[-1]["value"], wanted)

    def test_so_do_the_usual_ratios(self):
        raw = self.recording("-e {instructions,cycles}:u,cycles,instructions")
        self.assertEqual(pick(self.rows(raw, "--metric-only"), "event value"),
                         [("insn_per_cycle", 10)])

    def test_only_like_events_have_a_ratio(self):
        for events in "cycles,instructions", "{cycles,instructions}:u":
            self.assertEqual(pick(self.rows(self.recording(f"-e {events}"), "--metric-only"),
                                  "event value"), [("insn_per_cycle", 10)])
        self.refused(["report", "-", "--metric-only"], "nothing to show",
                     data=bytes(self.recording("-e {cycles,cs}:u,instructions")))
