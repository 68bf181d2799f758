# SPDX-License-Identifier: GPL-2.0-only
"""A made-up machine for one CPU's tables, and the values that perf's rules give its metrics.

Nothing here is shared with the helper: events are encoded from the JSON files, and formulas are
parsed by Python, as perf's build parses them.
"""
import ast
import json
import math
import operator
import re
import zlib

import sysfs

CORE = (f"{sysfs.INTEL} any=21 frontend=1:0-23"
        .replace("event=0-7", "event=0-7,36-43").replace("umask=8-15", "umask=8-15,44-51"))
BOX = ("event=0-15 umask=16-61 edge=62 inv=63 filter_opc=1:0-11 filter_tid=1:12-23 cmask=2:0-7 "
       "thresh=2:0-7 ch_mask=2:8-23 fc_mask=2:24-31 rdwrmask=2:32-33 enallcores=2:34 "
       "enallslices=2:35 sliceid=2:36-39 threadmask=2:40-43")
TERMS = {"UMask": "umask", "CounterMask": "cmask", "EdgeDetect": "edge", "Invert": "inv",
         "AnyThread": "any", "PortMask": "ch_mask", "FCMask": "fc_mask", "RdWrMask": "rdwrmask",
         "EnAllCores": "enallcores", "EnAllSlices": "enallslices", "SliceId": "sliceid",
         "ThreadMask": "threadmask"}
FIXED = {"inst_retired.any": "event=0xc0", "inst_retired.any_p": "event=0xc0",
         "cpu_clk_unhalted.thread": "event=0x3c", "cpu_clk_unhalted.core": "event=0x3c",
         "cpu_clk_unhalted.thread_any": "event=0x3c,any=1", "cpu_clk_unhalted.ref": "umask=3"}
UNITS = {"CBO": "uncore_cbox", "SBO": "uncore_sbox", "QPI LL": "uncore_qpi", "UPI LL": "uncore_upi",
         "iMPH-U": "uncore_arb", "L3PMC": "amd_l3", "DFPMC": "amd_df", "UMCPMC": "amd_umc"}
GENERIC = {"cycles": 0, "cpu-cycles": 0, "instructions": 1, "branches": 4, "branch-misses": 5}
OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
             ast.Div: lambda a, b: a / b if b else math.nan, ast.Lt: operator.lt,
             ast.Gt: operator.gt, ast.BitOr: lambda a, b: bool(a or b),
             ast.BitXor: lambda a, b: bool(a) != bool(b)}
FUNCTIONS = {"min": lambda a, b: a if a < b else b, "max": lambda a, b: a if a > b else b,
             "d_ratio": lambda a, b: a / b if b else 0}
WORD = re.compile(r"(?<![\w.])(?:0x|[#A-Za-z])(?:\\.|[\w.:@=])*")
CPUS, SECONDS = 16, 2


class Uncountable(Exception):
    """Perf cannot count this metric on this machine either."""


def made_up_count(*identity):
    return 10**6 + zlib.crc32(repr(identity).encode()) % 10**6


def read_entries(folder):
    return [entry for path in sorted(folder.glob("*.json"))
            for entry in json.loads(path.read_text()) if isinstance(entry, dict)]


def first_number(entry, key):
    return int(entry.get(key, "0").split(",")[0], 0)


def terms_of(entry):
    register = {0x3f6: "ldlat", 0x3f7: "frontend"}.get(first_number(entry, "MSRIndex"),
                                                       "offcore_rsp")
    terms = {"event": first_number(entry, "EventCode") | first_number(entry, "ExtSel") << 8,
             register: first_number(entry, "MSRValue"),
             **{term: first_number(entry, key) for key, term in TERMS.items()}}
    return FIXED.get(entry["EventName"].lower()) or ",".join(
        [f"{term}={number}" for term, number in terms.items() if number] +
        entry.get("Filter", "").split())


class Pmu:
    def __init__(self, name, layout, cpus=None, cpumask=None, aliases=()):
        self.name, self.cpus, self.cpumask = name, cpus, cpumask
        self.formats, self.aliases, self.events = sysfs.formats(layout), dict(aliases), {}

    def write(self, root, number):
        masks = {"cpus": self.cpus, "cpumask": self.cpumask}
        sysfs.pmu(root, self.name, number, {**self.formats, **sysfs.aliases(self.aliases),
                                            **{key: mask for key, mask in masks.items() if mask}})

    def is_named(self, name):
        return re.fullmatch(rf"(uncore_)?{re.escape(name)}(_\d)?", self.name)

    def has(self, name):
        return name in self.aliases or name in self.events or \
            (name in GENERIC and self.name.startswith("cpu"))

    def encode(self, terms):
        configs = {"config": 0, "config1": 0, "config2": 0}
        while terms:
            name, _, text = terms.pop(0).lower().partition("=")
            if name in self.aliases or name in self.events:
                terms[:0] = (self.aliases.get(name) or terms_of(self.events[name])).split(",")
            elif name in GENERIC:
                return "generic", GENERIC[name]
            elif name in configs:
                configs[name] = int(text, 0)
            elif f"format/{name}" in self.formats:
                config, ranges = self.formats[f"format/{name}"].split(":")
                spans = [[int(end) for end in span.split("-")] for span in ranges.split(",")]
                bits = [bit for span in spans for bit in range(span[0], span[-1] + 1)]
                for place, bit in enumerate(bits):
                    configs[config] &= ~(1 << bit)
                    configs[config] |= (int(text or "1", 0) >> place & 1) << bit
            elif name:
                raise Uncountable(f"{self.name} has no {name}")
        return tuple(configs.values())


class Model:
    """Two packages of two dies. There are two boxes for each unit that the tables name."""

    def __init__(self, folder, architecture):
        standard = {one.get("MetricName", one.get("EventName")): one
                    for one in read_entries(architecture)}
        self.entries = [{**standard.get(one.get("ArchStdEvent"), {}), **one}
                        for one in read_entries(folder)]
        self.metrics, self.is_arm = {}, architecture.name == "arm64"
        for entry in self.entries:
            if "MetricExpr" in entry:
                self.metrics.setdefault((entry["MetricName"], entry.get("Unit")), entry)
        self.trees = {key: ast.parse(WORD.sub(self.quote, entry["MetricExpr"]).strip(),
                                     mode="eval").body for key, entry in self.metrics.items()}

    @staticmethod
    def quote(match):
        is_call = match.string[match.end():].startswith("(")
        return match[0] if is_call or match[0] in ("if", "else") else \
            repr(match[0].replace("\\", ""))

    def core_pmus(self, has_extras):
        types = sorted({one["Unit"] for one in self.entries
                        if one.get("Unit", "").startswith("cpu_")})
        topdown = sysfs.TOPDOWN if any(r"topdown\-" in entry["MetricExpr"]
                                       for entry in self.metrics.values()) else {}
        aliases = {**topdown, **(sysfs.TRANSACTIONS if has_extras else {})}
        if self.is_arm:
            return [Pmu("armv8_pmuv3_0", "event=0-15", cpus=f"0-{CPUS - 1}")]
        return [Pmu(name, CORE, cpus=f"{4 * number}-{4 * number + 3}",
                    aliases=aliases if name == "cpu_core" else {})
                for number, name in enumerate(types)] or [Pmu("cpu", CORE, aliases=aliases)]

    def build(self, root, smt, has_extras):
        """Writes sysfs. The extras are transactional memory and persistent memory."""
        def numbered(names):
            return {name: f"event={number}" for number, name in enumerate(names)}

        cores = self.core_pmus(has_extras)
        states = numbered(f"c{level}-residency" for level in range(11))
        self.pmus = [
            *cores, Pmu("msr", "event=0-63", aliases=numbered(["tsc", "aperf", "mperf", "smi"])),
            Pmu("power", "event=0-7", cpumask="0,8", aliases={
                **numbered(["energy-pkg", "energy-ram"]), "energy-pkg.scale": 2**-32}),
            *(Pmu(f"cstate_{scope}", "event=0-63", cpumask="0,8", aliases=states)
              for scope in ("core", "module", "pkg"))]
        owners = {None: cores, **{pmu.name: [pmu] for pmu in cores}}
        for entry in (one for one in self.entries if "EventName" in one):
            unit = entry.get("Unit")
            # Haswell's uncore clock is listed under two units, of which a kernel has one.
            if unit and not unit.startswith("cpu_") and \
                    any(entry["EventName"].lower() in pmu.events for pmu in self.pmus):
                continue
            if unit not in owners:
                owners[unit] = self.boxes(UNITS.get(unit, f"uncore_{unit.lower()}"))
            for pmu in owners[unit]:
                pmu.events.setdefault(entry["EventName"].lower(), entry)
        for number, pmu in enumerate(self.pmus):
            pmu.write(root, 4 if pmu.name in ("cpu", "cpu_core") else 10 + number)
        threads = 2 if smt else 1
        sysfs.write(root / "devices/system/cpu", {
            "online": f"0-{CPUS - 1}", "present": f"0-{CPUS + 1}", "smt/active": int(smt),
            **{f"cpu{cpu}/topology/{name}": cpu // size for cpu in range(CPUS) for name, size in
               (("physical_package_id", 8), ("die_id", 4), ("core_id", threads))}})
        sysfs.write(root, {f"{sysfs.DEVICES}/{cores[0].name}/caps/slots": 5,
                           **({"firmware/acpi/tables/NFIT": ""} if has_extras else {})})
        self.facts = {"#smt_on": smt, "#has_pmem": has_extras, "#num_cpus": CPUS + 2,
                      "#num_cpus_online": CPUS, "#num_cores": CPUS // threads, "#num_dies": 4,
                      "#num_packages": 2, "#slots": 5, "duration_time": SECONDS}

    def boxes(self, unit):
        names = [unit] if re.search(r"_\d$", unit) else [f"{unit}_0", f"{unit}_1"]
        self.pmus += [Pmu(name, BOX, cpumask="0,8") for name in names
                      if not any(pmu.name == name for pmu in self.pmus)]
        return [pmu for pmu in self.pmus if pmu.name in names]

    def counters(self, word, unit):
        """What an event's name stands for: the PMUs, its terms and its modifiers."""
        head, terms, modifiers = re.fullmatch(r"([^@:]*)(?:@(.*)@|:)?(\w*)", word).groups()
        terms = terms.split(",") if terms else []
        pmus = [pmu for pmu in self.pmus if terms and pmu.is_named(head)]
        if not pmus:
            terms.insert(0, head)
            pmus = [pmu for pmu in self.pmus if pmu.has(head.lower())]
            pmus = [pmu for pmu in pmus if pmu.name == unit] or pmus
        if not pmus:
            raise Uncountable(f"no PMU has {head}")
        return pmus, terms, modifiers

    def count(self, word, unit):
        pmus, terms, modifiers = self.counters(word, unit)
        if modifiers == "R":
            mean = pmus[0].events[terms[0].lower()].get("RetirementLatencyMean")
            self.lacks_latency |= mean is None
            return round(mean or 0)
        if pmus[0].cpumask and not self.facts["#target_cpu"]:
            raise Uncountable("only with -a")
        limit = [pmu.cpus for pmu in self.pmus if f"cpu={pmu.name}" in terms]
        terms = [term for term in terms if not term.startswith("cpu=")]
        return sum(made_up_count(pmu.name, pmu.encode(terms[:]), modifiers, *limit) for pmu in pmus)

    def call(self, name, word, unit):
        if name == "strcmp_cpuid_str":
            return word == "0x410fd490"
        if name == "source_count":
            return len(self.counters(word, unit)[0])
        try:
            return bool(self.counters(word, unit))
        except Uncountable:
            return False

    def word(self, word, unit):
        if word.lower() in self.facts:
            return self.facts[word.lower()]
        for key in (word, unit), (word, None):
            if key in self.trees:
                return self.evaluate(self.trees[key], unit)
        return self.count(word, unit)

    def evaluate(self, node, unit):
        def values(*nodes):
            return [self.evaluate(one, unit) for one in nodes]

        if isinstance(node, ast.Constant):
            return self.word(node.value, unit) if isinstance(node.value, str) else node.value
        if isinstance(node, ast.IfExp):
            return self.evaluate(node.body if values(node.test)[0] else node.orelse, unit)
        if isinstance(node, ast.UnaryOp):
            return -self.evaluate(node.operand, unit)
        if isinstance(node, ast.BinOp):
            return OPERATORS[type(node.op)](*values(node.left, node.right))
        if isinstance(node, ast.Compare):
            return OPERATORS[type(node.ops[0])](*values(node.left, *node.comparators))
        if node.func.id in FUNCTIONS:
            return FUNCTIONS[node.func.id](*values(*node.args))
        return self.call(node.func.id, node.args[0].value, unit)

    def row_name(self, key):
        namesakes = sum(name == key[0] for name, _ in self.metrics)
        return f"{key[0]} [{key[1]}]" if namesakes > 1 and key[1] else key[0]

    def value(self, key):
        """Leaves in self.lacks_latency whether it has a 0 for a latency that the tables lack."""
        self.lacks_latency = False
        scale = re.match(r"[\d.]+([eE]-?\d+)?", self.metrics[key].get("ScaleUnit", "1"))[0]
        return float(scale) * self.evaluate(self.trees[key], key[1])
