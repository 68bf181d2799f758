# SPDX-License-Identifier: GPL-2.0-only
"""Resctrl's events: reading a made-up tree for the whole host, and laying readings over ticks."""
import shutil
import struct

import rawfile as r
import sysfs
from harness import Case, json_lines, pick
from machine import Machine
from rawfile import MS, T0, Raw, event, sample
from work import Work

EVENTS = "llc_occupancy", "mbm_total_bytes", "mbm_local_bytes"
UNAVAILABLE, GAP = 1, 4


class Reading(Case):
    """Two sockets, each with a CPU and a cache."""

    def setUp(self):
        super().setUp()
        self.root = self.sys / "fs/resctrl"
        sysfs.write(self.sys / "devices/system/cpu", {
            "online": "0-1", "present": "0-1",
            **{f"cpu{cpu}/{name}": number for cpu in (0, 1) for name, number in (
                ("topology/physical_package_id", cpu), ("topology/die_id", 0),
                ("topology/core_id", 0), ("cache/index0/level", 2), ("cache/index0/id", 1 - cpu),
                ("cache/index1/level", 3), ("cache/index1/id", cpu))}})
        sysfs.write(self.root, {"info/L3_MON/mon_features": "\n".join(EVENTS[:2]),
                                "info/L3_MON/num_rmids": 64})

    def stat(self, files, *args, name="mbm_total_bytes"):
        """Each file has what it reads at the start, and then at each tick; None if it is gone."""
        machine = Machine(self, Work())
        ticks = max(map(len, files.values())) - 1

        def show(tick):
            for folder, words in files.items():
                if words[tick] is None:
                    shutil.rmtree(self.root / folder, ignore_errors=True)
                else:
                    sysfs.write(self.root / folder, {name: words[tick]})

        show(0)
        for tick in range(1, ticks + 1):
            machine.at(machine.now + tick * 100 * MS - 50 * MS, lambda tick=tick: show(tick))
        status, out, self.notes = machine.run("stat", "-a", "-e", f"{name},faults", "--format",
                                              "json", "--timeout", str(ticks * 100 + 1), *args)
        self.assertEqual(status, 0, self.notes)
        rows = [row for row in json_lines(out) if not row["tick"] or row["tick"] <= ticks]
        self.assertEqual({row["flags"] for row in rows if row["event"] == "faults"}, {None})
        return [row for row in rows if row["event"] == name]

    def test_a_total_that_falls_was_reset(self):
        files = {"mon_data/mon_L3_00": [1000, 5000, 200, 700]}
        self.assertEqual(pick(self.stat(files, "-I", "100"), "value flags unit"),
                         [(4000, None, "bytes"), (0, "gap", "bytes"), (500, None, "bytes")])
        self.assertEqual(pick(self.stat(files), "value flags"), [(4500, "gap")])

    def test_each_byte_is_summed_once(self):
        files = {"mon_data/mon_L3_00": [0, 300], "mon_data/mon_L3_01": [5, 25],
                 "mon_data/mon_L3_00/mon_sub_L3_00": [0, 100], "mon_data/mon_MB_00": [0, 7],
                 "mon_groups/other/mon_data/mon_L3_00": [0, 50],
                 "gold/mon_data/mon_L3_01": [1000, 5000], ".late/mon_data/mon_L3_00": [None, 1]}
        self.assertEqual(pick(self.stat(files), "value status flags"), [(4321, "ok", None)])
        self.assertEqual(pick(self.stat(files, "--per-socket"), "socket value"),
                         [("S0", 301), ("S1", 4020)])

    def test_a_group_that_is_removed_leaves_a_gap(self):
        files = {"mon_data/mon_L3_00": [0, 1, 2], "gold/mon_data/mon_L3_00": [0, 10, None]}
        self.assertEqual(pick(self.stat(files, "-I", "100"), "value flags"),
                         [(11, None), (1, "gap")])

    def test_a_monitoring_group_that_is_removed_leaves_a_gap_in_a_total_that_still_rises(self):
        files = {"mon_data/mon_L3_00": [0, 100, 150, 250],
                 "mon_groups/other/mon_data/mon_L3_00": [0, 50, None, None],
                 "mon_groups/other": [0, 0, None, None]}
        self.assertEqual(pick(self.stat(files, "-I", "100"), "flags"), [None, "gap", None])

    def test_a_reset_between_two_ticks_is_noticed(self):
        files = {"mon_data/mon_L3_00": [100, 200, 0, 300, 400]}
        self.assertEqual(pick(self.stat(files, "-I", "400"), "value flags")[0], (500, "gap"))

    def test_a_new_counter_may_start_with_a_word(self):
        rows = self.stat({"mon_data/mon_L3_00": [0, "Unavailable", 70]}, "-I", "100")
        self.assertEqual(pick(rows, "value flags"), [(None, "partial"), (70, "late")])

    def test_a_word_is_never_a_zero(self):
        for word in "Unavailable", "Error", "Unassigned":
            rows = self.stat({"mon_data/mon_L3_00": [10, 20, word, 70]}, "-I", "100")
            self.assertEqual(pick(rows, "value status flags"), [
                (10, "ok", None), (None, "not-counted", "partial"), (0, "ok", "gap")])
            self.assertIn(f"mon_L3_00/mbm_total_bytes reads '{word}'", self.notes)
            rows = self.stat({"mon_data/mon_L3_00": [word, word]})
            self.assertEqual(pick(rows, "value status"), [(None, "not-counted")])

    def test_the_other_caches_give_a_partial_sum(self):
        files = {"mon_data/mon_L3_00": [10, 30], "mon_data/mon_L3_01": ["Unavailable"] * 2}
        self.assertEqual(pick(self.stat(files), "value flags"), [(20, "partial")])

    def test_a_counter_that_comes_late_brings_no_past(self):
        rows = self.stat({"mon_data/mon_L3_00": ["Unavailable", 10**12, 10**12 + 5]})
        self.assertEqual(pick(rows, "value flags"), [(5, "gap")])

    def test_occupancy_is_a_level(self):
        files = {"mon_data/mon_L3_00": [1, 400, 200, "Error", 300],
                 "mon_data/mon_L3_01": [1, 40, 20, "Error", 30]}
        rows = self.stat(files, "-I", "100", "--summary", name="llc_occupancy")
        self.assertEqual(pick(rows, "value status"), [
            (440, "ok"), (220, "ok"), (None, "not-counted"), (330, "ok"), (330, "ok")])

    def test_what_cannot_be_counted_says_what_to_use(self):
        for args, advice in (("create k -a", "only 'perfgroup stat' reads"),
                             ("top", "only 'perfgroup stat' reads"),
                             ("stat -G /", "cgroup.procs"), ("stat -a --per-thread", "-t"),
                             ("stat -C 0", "-a --per-socket"), ("stat -a -I 1", "10ms"),
                             ("stat -a --all-user", "modifiers")):
            self.refused([*args.split(), "-e", "mbm_total_bytes"], "mbm_total_bytes", advice)
        self.env.update(FAKE_DEVICE="working")
        self.refused(["stat", "-aA", "-e", "llc_occupancy", "true"], "--per-socket")

    def test_doctor_and_events_say_what_the_host_has(self):
        lines = self.call("events", "resctrl")[0].splitlines()
        self.assertEqual([line.split()[0] for line in lines], [*EVENTS[:2]])
        self.assertIn("llc_occupancy, mbm_total_bytes, with 64 monitoring ids",
                      self.call("doctor", status=125)[0])
        self.refused(["stat", "-a", "-e", "mbm_local_bytes"], "does not monitor it")
        for gone, cause in ((self.root / "info", "is not mounted"),
                            (self.root, "there is no resctrl")):
            shutil.rmtree(gone)
            self.refused(["stat", "-a", "-e", "mbm_total_bytes"], cause)
            self.assertIn(cause, self.call("doctor", status=125)[0])
            self.assertIn(cause, self.call("events", "llc_occupancy")[1])


def recording(*readings, tool=r.MBM_TOTAL_BYTES):
    """Six ticks of 100 ms. Each reading is its time in ms, its total, and its flags."""
    raw = Raw("a", event("mem", "bytes", group=1, level=int(tool == r.LLC_OCCUPANCY), tool=tool),
              interval=100 * MS).start()
    for ms, total, flags in readings:
        raw.add(r.RESCTRL, struct.pack("=2Q2HI", T0 + ms * MS, total, tool, 0, flags))
    for tick in range(1, 7):
        raw.send(sample([tick * 10], tick, time=T0 + tick * 100 * MS), passed=tick)
    return raw.end()


class Rows(Case):
    STALLED = recording((0, 0, 0), (101, 7, 0), (200, 1000, GAP), (450, 3500, 0), (500, 4000, 0),
                        (602, 4001, 0))

    def test_ticks_without_a_reading_share_the_next_and_say_so(self):
        rows = self.rows(self.STALLED)
        self.assertEqual(pick(rows[1::2], "value status flags"), [
            (7, "ok", None), (993, "ok", "gap"), *[(1000, "scaled", "interpolated")] * 3,
            (1, "ok", None)])
        self.assertEqual(set(pick(rows[::2], "value flags span_ns")), {(10, None, 100 * MS)})

    def test_slices_and_metrics(self):
        rows = self.rows(self.STALLED, "-I", "200", "--metric", "each=mem/a")
        self.assertEqual([row["value"] for row in rows],
                         [20, 1000, 50, 20, 2000, 100, 20, 1001, 50.05])

    def test_a_reading_that_is_a_little_late_is_not_taken_for_the_ticks_own(self):
        rows = self.rows(recording(*((ms, ms * 10, 0) for ms in (0, 100, 209, 300, 400, 500, 600))))
        self.assertEqual(pick(rows[1::2], "value"), [1000] * 6)

    def test_an_interpolated_level_is_kept_in_sums(self):
        raw = recording((0, 0, 0), (650, 6500, 0), tool=r.LLC_OCCUPANCY)
        self.assertEqual(pick(self.rows(raw, "-I", "200")[1::2], "value status"),
                         [(2000, "scaled"), (4000, "scaled"), (6000, "scaled")])

    def test_a_cut_has_the_same_rows(self):
        (self.dir / "whole").write_bytes(bytes(self.STALLED))
        for time in "0.1,0.2", "0.2,0.3", "0.4,0.5", "0.6,":
            self.call("report", "whole", "--time", time, "--format", "raw", "-o", "cut")
            wanted = pick(self.rows(self.STALLED, "--time", time), "tick value status flags")
            self.assertEqual(pick(self.rows((self.dir / "cut").read_bytes()),
                                  "tick value status flags"), wanted)

    def test_readings_out_of_order_are_damage(self):
        self.report(recording((100, 0, 0), (0, 0, UNAVAILABLE)), status=125)
        self.assertIn("damaged", self.notes)
