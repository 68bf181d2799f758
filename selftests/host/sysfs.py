# SPDX-License-Identifier: GPL-2.0-only
"""Small sysfs trees."""
import os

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


def formats(text):
    """From "event=0-7 ldlat=1:0-15", where a number before a colon is that of the config."""
    return {f"format/{name}": f"config{bits}" if ":" in bits else f"config:{bits}"
            for name, bits in (word.split("=") for word in text.split())}


def aliases(events):
    return {f"events/{name}": terms for name, terms in events.items()}


def boxes(root, number, names, text):
    for offset, name in enumerate(names.split()):
        pmu(root, name, number + offset, {"cpumask": 0, **formats(text)})


INTEL = ("event=0-7 umask=8-15 edge=18 pc=19 inv=23 cmask=24-31 in_tx=32 in_tx_cp=33 "
         "offcore_rsp=1:0-63 ldlat=1:0-15")
TRANSACTIONS = {"cycles-t": "event=0x3c,in_tx=1", "cycles-ct": "event=0x3c,in_tx=1,in_tx_cp=1",
                "tx-start": "event=0xc9,umask=0x1", "el-start": "event=0xc8,umask=0x1"}
TOPDOWN = {"slots": "event=0x00,umask=0x4", **{
    f"topdown-{name}": f"event=0x00,umask={0x80 + number:#x}" for number, name in enumerate(
        "retiring bad-spec fe-bound be-bound heavy-ops br-mispredict fetch-lat mem-bound".split())}}


def x86_extras(root, energy, **states):
    pmu(root, "msr", 10, {**formats("event=0-63"), **aliases(
        {"tsc": "event=0", "aperf": "event=1", "mperf": "event=2", "smi": "event=4"})})
    pmu(root, "power", 11, {"cpumask": 0, **formats("event=0-7"), **aliases({
        f"energy-{name}{suffix}": value for number, name in enumerate(energy, 2)
        for suffix, value in [("", f"event={number}"), (".unit", "Joules"), (".scale", 2**-32)]})})
    for number, (name, levels) in enumerate(states.items(), 12):
        pmu(root, name, number, {"cpumask": 0, **formats("event=0-63"), **aliases(
            {f"c{level}-residency": f"event={level}" for level in levels})})


def broadwell(root):
    pmu(root, "cpu", 4, {**formats(f"{INTEL} any=21"), **aliases(TRANSACTIONS)})
    x86_extras(root, ["pkg", "ram"], cstate_core="367", cstate_pkg="2367")
    boxes(root, 20, "uncore_cbox_0 uncore_cbox_1 uncore_arb uncore_clock",
          "event=0-7 umask=8-15 edge=18 inv=23 cmask=24-28")


def sapphirerapids(root):
    pmu(root, "cpu", 4, {**formats(f"{INTEL} frontend=1:0-23"),
                         **aliases({**TRANSACTIONS, **TOPDOWN})})
    x86_extras(root, ["pkg", "ram"], cstate_core="16", cstate_pkg="26")
    box = "event=0-7 edge=18 inv=23 thresh=24-31"
    boxes(root, 20, "uncore_cha_0 uncore_cha_1 uncore_upi_0 uncore_m2m_0 uncore_imc_0 uncore_imc_1 "
          "uncore_pcu_0 uncore_irp_0 uncore_m3upi_0", f"{box} umask=8-15,32-63")
    boxes(root, 40, "uncore_iio_0", f"{box} umask=8-15 ch_mask=36-47 fc_mask=48-50")


def zen4(root):
    pmu(root, "cpu", 4, formats("event=0-7,32-35 umask=8-15 edge=18 inv=23 cmask=24-31"))
    x86_extras(root, ["pkg"])
    boxes(root, 20, "amd_l3", "event=0-7 umask=8-15 coreid=42-44 enallslices=46 enallcores=47 "
          "sliceid=48-50 threadmask=56-57")
    boxes(root, 21, "amd_df", "event=0-7,32-37 umask=8-15,24-27")
    boxes(root, 22, "amd_umc_0 amd_umc_1", "event=0-7 rdwrmask=8-9")


def neoverse_n2(root):
    pmu(root, "armv8_pmuv3_0", 8, {"cpus": "0-1", "caps/slots": "0x00000005",
                                   **formats("event=0-15 long=1:0")})


MACHINES = {
    "broadwell": ("GenuineIntel-6-3D-4", broadwell),
    "sapphirerapids": ("GenuineIntel-6-8F-8", sapphirerapids),
    "zen4": ("AuthenticAMD-25-11-1", zen4),
    "neoverse-n2": ("0x00000000410fd490", neoverse_n2),
}


def machine(root, name):
    """Writes the PMUs of one of MACHINES. Returns the environment that selects perf's tables."""
    cpuid, make = MACHINES[name]
    make(root)
    return {"PERF_CPUID": cpuid,
            "PERFGROUP_TABLES": f"{os.environ['KTOOLS']}/tools/perf/pmu-events/arch"}
