# SPDX-License-Identifier: GPL-2.0-only
"""Where counters are opened: behind which leader, on which CPUs and on which PMU."""
import sysfs
from harness import pick
from test_plan import ADOPT, CS, CYCLES, Planning

SLOTS, RETIRING, BACK_END = 0x400, 0x8000, 0x8300
SPLIT_SUM = 1


class Topdown(Planning):
    def setUp(self):
        super().setUp()
        sysfs.sapphirerapids(self.sys)

    def real_groups(self, events):
        """The perf groups on a thread, as lists of a config and the modes that it counts."""
        self.assertEqual(self.groups(f"-t 1 -e {events}", "flags")[-1], ADOPT)
        groups = {}
        for one in self.calls("open"):
            if one["cpu"] < 0:
                if one["leads"]:
                    groups[one["fd"]] = []
                modes = "u" * (not one["exclude_user"]) + "k" * (not one["exclude_kernel"])
                groups[one["leader"]].append((one["config"], modes))
        return list(groups.values())

    def test_each_choice_of_modes_has_its_own_slots(self):
        apart = [[(SLOTS, "u"), (RETIRING, "u")], [(SLOTS, "k"), (BACK_END, "k")]]
        for events in ("topdown-retiring:u,topdown-be-bound:k",
                       "{topdown-retiring:u,topdown-be-bound:k}",
                       "topdown-retiring:u,topdown-be-bound:k,slots:u,slots:k"):
            self.assertEqual(self.real_groups(events), apart, events)
        for events in "slots,topdown-retiring:u", "{slots,topdown-retiring:u}":
            self.assertCountEqual(self.real_groups(events), [[(SLOTS, "uk")], apart[0]], events)
        self.assertEqual(self.real_groups("topdown-retiring:u,topdown-be-bound --all-user"),
                         [[(SLOTS, "u"), (RETIRING, "u"), (BACK_END, "u")]])
        self.run_line("create name --together -e {topdown-retiring:u,topdown-be-bound:k}", 125)
        self.assertIn("only if their modifiers agree", self.notes)

    def test_they_are_known_by_their_encoding(self):
        for events in ("{cpu/event=0,umask=4/,cpu/event=0,umask=0x80/}", "r8000", "r8000,r400",
                       "4:0x8000", "cpu/config=0x8000/", "{slots,r8000}:S",
                       "cpu/topdown-be-bound,umask=0x80/"):
            self.assertEqual(self.real_groups(events), [[(SLOTS, "uk"), (RETIRING, "uk")]], events)
        self.assertEqual(self.groups("-e cpu/topdown-retiring,event=0xc2/,msr/event=0x8000/",
                                     "flags"), [0])

    def test_a_pmu_without_slots_has_none(self):
        (self.sys / sysfs.DEVICES / "cpu/events/slots").unlink()
        self.assertEqual(self.groups("-e r8000", "flags members"), [(0, [[4, RETIRING]])])

    def test_a_counter_that_is_named_twice_is_opened_once(self):
        self.assertEqual(self.real_groups("slots,topdown-retiring,r400,r8000"),
                         [[(SLOTS, "uk"), (RETIRING, "uk")]])
        self.assertEqual(len(self.calls("create")[-1]["members"]), 4)

    def test_the_module_makes_a_trigger_and_adopts_the_rest(self):
        for events in "{cycles/period=9/,r8000,cs}:S", "{slots,cycles/period=9/,r8000,cs}:S":
            self.assertEqual(self.real_groups(events),
                             [[(SLOTS, "uk"), (RETIRING, "uk"), (3, "uk")]], events)
            self.assertEqual(self.calls("create")[-1]["members"][0], CYCLES)
        self.assertEqual(self.groups("-t 1 -e {slots/period=9/,cs}:S", "flags members"),
                         [(0, [[4, SLOTS], CS])])
        for events in "{slots/period=9/,r8000}:S", "r8000/period=9/S":
            self.refused(["events", "--encode", events], "cannot trigger samples")

    def test_a_pinned_follower_pins_its_leader(self):
        self.groups("-t 1 -e slots,topdown-retiring:D")
        self.assertEqual(pick(self.calls("open"), "config pinned"), [(SLOTS, 1), (RETIRING, 0)])


class Cpus(Planning):
    """Two packages of two cores, whose threads are CPUs n and n + 4."""

    def setUp(self):
        super().setUp()
        sysfs.sapphirerapids(self.sys)
        sysfs.write(self.sys / "devices/system/cpu", {"online": "0-7", "possible": "0-7", **{
            f"cpu{cpu}/topology/{name}": value for cpu in range(8) for name, value in {
                "thread_siblings_list": f"{cpu % 4},{cpu % 4 + 4}",
                "core_siblings_list": "2-3,6-7" if cpu & 2 else "0-1,4-5"}.items()}})
        sysfs.write(self.sys / sysfs.DEVICES, {"power/cpumask": "0,2",
                                               "cstate_core/cpumask": "0-3"})

    def masks(self, line):
        return [pick(members, "cpus") for members in self.groups(line, "details")]

    def test_any_cpu_stands_for_its_package_or_core(self):
        for line, cpus in {"-C 1 -e power/energy-pkg/": 0b1, "-C 7 -e power/energy-pkg/": 0b100,
                           "-C 0,1,3 -e power/energy-pkg/": 0b101, "-a -e power/energy-pkg/": 0b101,
                           "-C 5,6 -e cstate_core/c6-residency/": 0b110,
                           "-C 7 -e uncore_cha_0/event=1/": 0b1,
                           "-a -e power/energy-pkg,cpu=3/": 0b100}.items():
            self.assertEqual(self.groups(line, "cpus"), [cpus], line)
        self.assertEqual(self.groups("-e energy-pkg/cpu=0/,energy-ram/cpu=2/", "cpus"), [1, 4])

    def test_a_counter_is_not_guessed(self):
        self.fails("-C 9 -e uncore_cha_0/event=1/",
                   "uncore_cha_0/event=1/ is counted on CPUs '0' only: include one of them")
        sysfs.write(self.sys / sysfs.DEVICES, {"power/cpumask": "0,4"})
        self.fails("-C 1 -e energy-pkg",
                   "energy-pkg is counted on CPUs '0,4' only: include one of them")

    def test_the_cpu_term_limits_one_event(self):
        self.assertEqual(self.masks("-e cs/cpu=1/,msr/tsc,cpu=0,cpu=2-3/,cycles"),
                         [[0b10, 0b1101, 0]])
        self.assertEqual(self.masks("-e msr/tsc,cpu=power/"), [[0b101]])
        self.assertEqual(pick(self.encode("cs/cpu=1,cpu=4-5/"), "cpus"), ["1,4-5"])

    def test_the_cpu_term_on_types_of_core(self):
        (self.sys / sysfs.DEVICES / "cpu").rename(self.sys / "away")
        sysfs.hybrid(self.sys)
        self.assertEqual(self.masks("-e msr/tsc,cpu=cpu_atom/,cycles/cpu=3-4/,cycles/cpu=1/"),
                         [[0xf0, 0b10000, 0b1000, 0b10]])

    def test_the_cpu_term_needs_a_counted_cpu(self):
        self.assertEqual(self.groups("-C 0 -e cs,faults/cpu=1/"), [[CS]])
        for line in "-C 0 -e cs/cpu=1/", "-C 0 -e cs/cpu=8/":
            self.fails(line, f"cannot count {line[8:]} on CPUs 0: its cpu= leaves no CPU")

    def test_the_cpu_term_on_tasks_takes_attribution(self):
        self.assertEqual(self.groups("-p 1 -e cs/cpu=1/", "split"), [SPLIT_SUM])
        self.fails("-t 1 -e cs/cpu=1,period=9/S",
                   "a thread with a :S group is counted on every CPU: drop cpu=")


class SharedAlias(Planning):
    def setUp(self):
        super().setUp()
        refill = {"format/event": "config:0-15", "events/l3d_cache_refill": "event=0x2a"}
        sysfs.pmu(self.sys, "armv8_pmuv3_0", 8, {"cpus": "0-1", **refill})
        sysfs.pmu(self.sys, "arm_dsu_0", 9, {"cpumask": "0", **refill})

    def test_tasks_get_the_cores_event(self):
        for target in "-p 1", "-a --per-thread", "-G /":
            self.assertEqual(self.groups(f"{target} -e l3d_cache_refill,cycles"),
                             [[[8, 0x2a], CYCLES]])
        self.run_line("stat -v -e l3d_cache_refill -- /bin/true")
        self.assertIn(": l3d_cache_refill: pmu=armv8_pmuv3_0", self.notes)

    def test_cpus_get_both_under_whole_names(self):
        self.assertEqual(self.groups("-C 1 -e l3d_cache_refill"), [[[9, 0x2a]], [[8, 0x2a]]])
        self.assertEqual(pick(self.encode("l3d_cache_refill"), "event"),
                         ["l3d_cache_refill [arm_dsu_0]", "l3d_cache_refill [armv8_pmuv3_0]"])

    def test_boxes_lose_only_the_numbers_in_which_they_differ(self):
        for number, name in enumerate(["smmuv3_pmcg_ff88840", "smmuv3_pmcg_ff98840"], 20):
            sysfs.pmu(self.sys, name, number, {**sysfs.BOX, "events/l3d_cache_refill": "event=1"})
        self.assertIn("l3d_cache_refill [smmuv3_pmcg]",
                      pick(self.encode("l3d_cache_refill"), "event"))
