# SPDX-License-Identifier: GPL-2.0-only
"""Small sysfs trees."""

DEVICES = "bus/event_source/devices"

CORE = {
    "format/event": "config:0-7,32-35",
    "format/umask": "config:8-15",
    "format/edge": "config:18",
    "format/offcore": "config1:0-63",
    "format/core": "config2:4-7",
    "events/loads": "event=0xcd,umask=0x1,offcore=3",
    "events/slots": "event=0x3c",
    "events/slots.scale": "4",
    "events/chosen": "event=0x10,core=?",
}

BOX = {
    "cpumask": "0,10",
    "format/event": "config:0-7",
    "events/cas_read": "event=0x04",
    "events/cas_read.scale": "6.103515625e-5",
    "events/cas_read.unit": "MiB",
}


def write(root, files):
    for name, value in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(value if isinstance(value, bytes) else f"{value}\n".encode())


def pmu(root, name, number, files):
    write(root / DEVICES / name, {"type": number, **files})


def server(root):
    pmu(root, "cpu", 4, CORE)
    for box in (0, 2, 10):
        pmu(root, f"uncore_imc_{box}", 20 + box, BOX)
    pmu(root, "uncore_imc_free_running_0", 40, {"cpumask": "0", "format/event": "config:0-7"})
    pmu(root, "cache", 41, {
        "format/event": "config:0-7",
        "events/occupancy": "event=1",
        "events/occupancy.snapshot": "1",
        "events/occupancy.per-pkg": "1",
    })
    write(root / "kernel/tracing/events", {
        "sched/sched_switch/id": 301, "sched/sched_wakeup/id": 302, "sched/enable": 0,
        "irq/softirq_entry/id": 77,
    })


def hybrid(root):
    pmu(root, "cpu_core", 4, {**CORE, "cpus": "0-3", "events/big_only": "event=7"})
    pmu(root, "cpu_atom", 8, {**CORE, "cpus": "4-7"})
