# SPDX-License-Identifier: GPL-2.0-only
"""perfgroup doctor, on made-up machines. fake_device.c stands in for the module."""
from pathlib import Path

import sysfs
from harness import TROUBLE, Case, pick, strict_json

SECURE_BOOT = "firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"


class Doctor(Case):
    def finds(self, check, status, pattern, usable=False):
        text, _ = self.call("doctor", "--format=json", status=0 if usable else TROUBLE)
        found = strict_json(text)
        self.assertEqual(found["usable"], usable)
        one, = [one for one in found["checks"] if one["check"] == check]
        self.assertEqual(one["status"], status)
        self.assertRegex(one["message"], pattern)

    def test_not_loaded(self):
        self.finds("module", "error", "not loaded.*modprobe perfgroup")
        self.assertRegex(self.call("doctor", status=TROUBLE)[0], "^error +module +.*not loaded")
        self.refused(["stat", "-a", "-e", "cs"], "not loaded", "modprobe perfgroup")

    def test_secure_boot(self):
        sysfs.write(self.sys, {SECURE_BOOT: b"\6\0\0\0\0"})
        self.finds("lockdown", "ok", "may load")
        sysfs.write(self.sys, {SECURE_BOOT: b"\6\0\0\0\1"})
        self.finds("module", "error", "Secure Boot is on.*unsigned.*sign it")

    def test_lockdown(self):
        sysfs.write(self.sys, {"kernel/security/lockdown": "[none] integrity"})
        self.finds("lockdown", "ok", "may load")
        sysfs.write(self.sys, {"kernel/security/lockdown": "none [integrity]"})
        self.finds("module", "error", "lockdown.*unsigned.*sign it")

    def test_enforced_signatures(self):
        sysfs.write(self.sys, {"module/module/parameters/sig_enforce": "Y"})
        self.finds("module", "error", "enforces module signatures.*sign it")

    def test_loaded_without_a_device(self):
        sysfs.write(self.sys, {"module/perfgroup/version": "1"})
        self.finds("module", "error", "no /dev/perfgroup.*container")

    def test_older_module(self):
        for self.env["FAKE_DEVICE"] in "old", "ancient":
            self.finds("module", "error", "older than this helper.*rmmod")
            self.refused(["stat", "-a", "-e", "cs"], "older than this helper")

    def test_another_version(self):
        self.env["FAKE_DEVICE"] = "working"
        sysfs.write(self.sys, {"module/perfgroup/version": "0.0.0"})
        self.finds("version", "warning", "0.0.0 does not match.*reload", usable=True)

    def test_a_module_without_extensions(self):
        self.env["FAKE_DEVICE"] = "working"
        self.finds("extensions", "ok", "the module", usable=True)
        self.env["FAKE_DEVICE"] = "released"
        self.finds("extensions", "error", "older than this helper.*rmmod")
        for line in "stat -a -e cs", "create name -e cs", "top":
            self.refused(line.split(), "older than this helper", "Upgrading")

    def test_missing_rights(self):
        self.env["FAKE_DEVICE"] = "denied"
        self.finds("module", "error", "no permission")
        self.env["FAKE_DEVICE"] = "unprivileged"
        self.finds("rights", "error", "CAP_PERFMON")

    def test_a_missing_pmu_is_only_a_warning(self):
        self.env["FAKE_DEVICE"] = "working"
        self.finds("pmu", "warning", "no hardware PMU", usable=True)
        sysfs.server(self.sys)
        self.finds("pmu", "ok", "hardware counters", usable=True)

    def test_the_sample_rate_is_shown(self):
        self.env["FAKE_DEVICE"] = "working"
        rate = Path("/proc/sys/kernel/perf_event_max_sample_rate")
        if rate.exists():
            self.finds("sample-rate", "ok", f"_rate is {int(rate.read_text())}:", usable=True)
        else:
            self.finds("sample-rate", "warning", "cannot read", usable=True)

    def test_verifying_nothing_is_no_pass(self):
        sysfs.server(self.sys)
        for self.env["FAKE_DEVICE"], pmus in ("unprivileged", 0), ("working", 6):
            found = strict_json(self.call("doctor", "--verify", "--format=json", status=TROUBLE)[0])
            self.assertEqual(pick(found["checks"][-1:], "check status"), [("verify", "error")])
            self.assertEqual(pick(found["comparisons"], "status"), ["unchecked"] * pmus)
        self.refused(["list", "--verify"], "not for this subcommand")
