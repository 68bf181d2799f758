# SPDX-License-Identifier: GPL-2.0-only
"""Pods, containers, VMs and units by name, and the labels that PromQL needs."""
import rawfile as r
from harness import Case
from rawfile import Raw, event, sample, totals, value
from test_formats import read_prometheus

ID, UID, STATIC = "5e" * 32, "0a1b2c3d-1111-2222-3333-444455556666", "7f" * 16
SLICED = UID.replace("-", "_")
POD = dict(uid=UID, qos="burstable", container_id=ID)
DB = r"machine-qemu\x2d7\x2ddb\x2d02.scope"

# By path: its labels, and what people see in its place.
PATHS = {
    f"kubepods.slice/kubepods-pod{SLICED}.slice/cri-containerd-{ID}.scope":
        (dict(POD, qos="guaranteed", systemd_unit=f"cri-containerd-{ID}.scope"),
         f"pod:{UID}/{ID[:12]}"),
    f"kubepods/besteffort/pod{UID}/{ID}": (dict(POD, qos="besteffort"), f"pod:{UID}/{ID[:12]}"),
    f"kubepods/besteffort/pod{STATIC}/{ID}":
        (dict(POD, uid=STATIC, qos="besteffort"), f"pod:{STATIC}/{ID[:12]}"),
    f"system.slice/containerd.service/kubepods-burstable-pod{SLICED}.slice:cri-containerd:{ID}":
        (dict(POD, systemd_unit="containerd.service"), f"pod:{UID}/{ID[:12]}"),
    f"kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod{SLICED}.slice/crio-{ID}.scope":
        (dict(POD, systemd_unit=f"crio-{ID}.scope"), f"pod:{UID}/{ID[:12]}"),
    f"kubepods/burstable/pod{UID}/crio-{ID}/container": (POD, f"pod:{UID}/{ID[:12]}/container"),
    f"kubepods/burstable/pod{UID}/crio-conmon-{ID}":
        (dict(uid=UID, qos="burstable"), f"pod:{UID}/crio-conmon-{ID}"),
    f"kubepods/unburstable/pod{UID}": (dict(uid=UID, qos="guaranteed"), f"pod:{UID}"),
    f"docker/{'ab' * 32}/kubepods/burstable/pod{UID}/{ID}": (POD, f"pod:{UID}/{ID[:12]}"),
    f"machine.slice/{DB}/libvirt/emulator":
        (dict(vm="db-02", systemd_unit=DB), "vm:db-02/libvirt/emulator"),
    "machine/qemu-7-db-02.test.libvirt-qemu/vcpu1": (dict(vm="db-02.test"), "vm:db-02.test/vcpu1"),
    "machine.slice/systemd-nspawn@ci.service/payload":
        (dict(systemd_unit="systemd-nspawn@ci.service"), None),
    "machine.slice/machine-ci.scope/payload": (dict(systemd_unit="machine-ci.scope"), None),
    f"machine.slice/libpod-conmon-{ID}.scope":
        (dict(systemd_unit=f"libpod-conmon-{ID}.scope"), None),
    **{path: (None, None) for path in (
        f"system.slice/var-lib-docker-containers-{ID}-shm.mount", f"a/{ID}0", f"a/0{ID}",
        f"a/{ID[1:]}", f"tripod{UID}", f"pod{UID[1:]}", "/", ".scope", "qemu-7-.libvirt-qemu")},
}
for top, runtime in ("system", "nerdctl"), ("system", "docker"), ("machine", "libpod"):
    PATHS[f"{top}.slice/{runtime}-{ID}.scope"] = (
        dict(container_id=ID, systemd_unit=f"{runtime}-{ID}.scope"), f"container:{ID[:12]}")
for top in "default/", "docker/", "libpod_parent/libpod-", "":
    PATHS[top + ID] = dict(container_id=ID), f"container:{ID[:12]}"


def cgroups(*paths):
    raw = Raw("a", "b", interval=0, split=r.SPLIT_CGROUPS, lines=["cgroup-regex .*"]).start()
    return raw.final(*(sample([value(7), value(8)], source=r.CGROUP, key=key, name=path.encode())
                       for key, path in enumerate(paths, 1))).end()


class Own(Case):
    def own(self, pattern, *more):
        raw = Raw("a", interval=0, split=r.SPLIT_CGROUPS, lines=[f"cgroup-regex {pattern}"]).start()
        raw.final(sample([value(10)], source=r.CGROUP, key=1, name=b"vm"),
                  sample([value(7)], source=r.CGROUP, key=2, name=b"vm/vcpu0"), *more)
        return [row["value"] for row in self.rows(raw.end(), "--own")]

    def test_what_had_no_room_for_a_row_counts_once(self):
        self.assertEqual(sum(self.own(".*", sample([value(2)], source=r.OTHER))), 10)
        self.assertNotIn("leaves out", self.notes)

    def test_a_child_that_was_removed_during_one_total_counts_once(self):
        raw = Raw("a", interval=0, split=r.SPLIT_CGROUPS, lines=["cgroup-regex .*"]).start()
        raw.send(sample([value(7)], source=r.CGROUP, key=2, name=b"vm/vcpu0", seq=1, flags=r.GONE))
        raw.final(sample([value(10)], source=r.CGROUP, key=1, name=b"vm"))
        self.assertEqual(sorted(row["value"] for row in self.rows(raw.end(), "--own")), [3, 7])

    def test_children_without_a_row_are_named(self):
        self.assertEqual(self.own("vm"), [3])
        self.assertIn("no row, such as 'vm/vcpu0'", self.notes)


class Names(Case):
    def info(self, raw):
        return [one.labels for one in
                read_prometheus(self.report(raw, "--format", "prometheus"), "cgroup_info")]

    def test_each_path_has_its_labels_once(self):
        self.assertEqual(self.info(cgroups(*PATHS, *PATHS)),
                         [dict(labels, cgroup=path) for path, (labels, _) in PATHS.items()
                          if labels])

    def test_a_script_gets_the_path_and_then_the_name(self):
        for path, (_, name) in PATHS.items():
            lines = [line.split() for line in self.report(cgroups(path)).splitlines()]
            self.assertIn([path, "7", "a", "100.00%", *(["#", name] if name else [])], lines)

    def test_a_name_is_users_text(self):
        path = r"machine-qemu\x2d1\x2d\x22\x5c\x0a\x1b\xff\x00caf\xc3\xa9\x2.scope"
        self.assertEqual(self.info(cgroups(path))[0]["vm"], '"\\\n\\x1b\\xff\\x00café\\x2')
        self.assertIn(r'# vm:"\\x0a\x1b\xff\x00café\x2' + "\n", self.report(cgroups(path)))

    def test_rows_of_one_name_are_not_merged(self):
        paths = [f"machine/qemu-{number}-db.libvirt-qemu" for number in (1, 2)]
        self.assertEqual(self.report(cgroups(*paths)).count("# vm:db\n"), 4)

    def test_only_twins_have_an_index(self):
        raw = totals(["a", "b", "a", event("b", "ms", group=3), event("\x01", group=4),
                      event(r"\x01", group=5)], [1, 2, 3, 4, 5, 6])
        text = self.report(raw, "--format", "prometheus", "--metric", "m=1")
        self.assertEqual([one.labels.get("index") for one in read_prometheus(text, "events_total")],
                         ["0", None, "2", None, "4", "5"])
        self.assertEqual([one.labels for one in read_prometheus(text, "metric")], [{"metric": "m"}])
