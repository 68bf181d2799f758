# SPDX-License-Identifier: GPL-2.0-only
"""Fills a folder with the fuzzers' seeds and dictionaries, and a sysfs tree."""
import json
import sys
from pathlib import Path

import rawfile as r
import sysfs
from rawfile import MS, T0, Raw, event, sample, steps, value


def raw_files():
    def account(source, key, tick, **more):
        return sample([tick, tick], tick, source=source, key=key, tid=key, name=b"a1", **more)

    yield r.totals([event("a", "MiB", 0.5, braced=1), event("b", level=1)],
                   [value(9, 4, 2, 18), value(0, 4, 0)], [value(1), value(1, state=r.ERROR)])
    yield Raw("a", "b", groups=["1 -1 1 0", "2 -1 0 0"]).baseline(sample([1, 1])).start().send(
        sample([2, 3], 1), steps((MS, MS, 1, 2), (MS, MS, 3, 4)), passed=3).send(
        sample([5], 2, cpu=1), group=2, passed=2).final(sample([20, 20], seq=5)).end()
    yield Raw("a", "b", interval=0, groups=["1 -1 1 1"]).start(r.STREAMED).send(
        sample([2, 3], seq=1, key=99, flags=r.OVERFLOW), r.overflow_steps((7, MS, MS, 1, 2)),
        passed=T0).end()
    for lines in [], ["name n"]:
        raw = Raw(event("a", braced=1), event("b", braced=1), groups=["1 -1 1 0"], lines=lines)
        raw.start()
        for tick in range(1, 5):
            values = [value(9 * (tick // 2), tick * MS, tick // 2 * MS)] * 2
            raw.send(sample(values, tick, spreads=[(tick << 62, tick * MS, 20 * tick)] * 2,
                            flags=r.TOGETHER | r.WRAPPED * (tick == 3)), passed=tick)
        yield raw.end()
    yield Raw("a", "b", interval=0, split=r.SPLIT_THREADS).start().final(sample(
        [value(9, 4, 2, 18)] * 2, source=r.THREAD, name=b"a1", spreads=[(7, 2, 5)] * 2)).end()
    for split, source in (r.SPLIT_THREADS, r.THREAD), (r.SPLIT_CGROUPS, r.CGROUP):
        for lines in ["cgroups a1", "name n"], ["cgroup-regex a.*", "arguments -a"]:
            raw = Raw("a", "b", split=split, lines=lines).baseline(account(source, 1, 0)).start()
            raw.send(sample([4, 4], 1), account(source, 1, 1), account(source, 2, 1), passed=1)
            raw.send(account(source, 1, 2, flags=r.GONE), passed=2)
            yield raw.final(account(source, 3, 3), sample([9, 9], 3, source=r.EXITED)).end()
            raw = Raw("a", "b", split=split, lines=[*lines, "compact 1"])
            raw.baseline(account(source, 1, 0), account(source, 2, 0)).start()
            raw.send(sample([4, 4], 1), r.summed_steps(4, MS, MS, 4, 4), *(
                r.charges(keys, T0 + MS + len(keys), r.charge(1, 0, MS, 1, 1, ticks=3 - len(keys)),
                          r.charge(2, 1, wide=[(5, 4, 3)] * 2), source=source, nr_values=2)
                for keys in ([1], [2, 1])), passed=5)
            yield raw.send(account(source, 1, 6, flags=r.GONE), passed=6).end()


MAPFILE = b"# pattern\nMade-6-(1|[[:xdigit:]]+)-[0-4],v1,m,core\n0x410fd490,v1,m,core\n"
STANDARD = json.dumps([{"EventName": "std", "EventCode": "0x11", "PublicDescription": "d"},
                       {"MetricName": "ratio", "MetricExpr": "std / 2"}]).encode()
MODEL = json.dumps([
    {"EventName": "a.b", "EventCode": "0xB7, 0xBB", "UMask": "1", "EdgeDetect": "1"},
    {"EventName": "c", "EventCode": "4", "Unit": "iMC", "ScaleUnit": "64Bytes"},
    {"EventName": "d", "ConfigCode": "9", "Filter": "offcore=3", "ScaleUnit": "1e-3"},
    {"EventName": "e", "MSRIndex": "0x1a6", "MSRValue": "7", "Unit": "x,y"},
    {"ArchStdEvent": "std"}, {"ArchStdEvent": "ratio", "MetricGroup": "g;h"}]).encode()

SEEDS = {
    "tables": [b"\0".join([cpu, MAPFILE, STANDARD, MODEL])
               for cpu in (b"Made-6-1-0", b"0x410fd491")],
    "catalog": [b"m~d_ratio(a.b, cpu_core@loads\\,edge@) * n~100%~g\nn~c / duration_time~~g;h",
                b"m~cs if #SMT_on | has_event(slots) else min(page\\-faults:u, #num_cpus)\n"
                b"n~source_count(c) * m + strcmp_cpuid_str(Made\\-6\\-1)~1e3B",
                b"m~a.b:k / cycles~~~cpu_atom\nm~a.b - slots~~~cpu_core~NO_GROUP_EVENTS"],
    "event": [b"cycles:u,cs,L1-dcache-load-misses,r1a8", b"sched:sched_*/period=2/kS",
              b"{cpu_core/loads,umask=0x1,period=9,name='x'/,slots}:SD", b"mem:0x1000/8:w:u",
              b"g{A.B:pp,cpu/a.b,freq=1/,c,duration_time}:W,4:0x1a/name=n/h,mem:1:x/name=b/k",
              b"imc/cas_read/,chosen/core=1/,uncore_*/event=1/,cpu_atom/cycles/,occupancy"],
    "metric": [b"m=a/a-b", b"x y = -(cpu/x=1/ + 1.5e3) * seconds / zero",
               b"m=min(a, n) if a >= 2 && !zero else d_ratio(a\\-b, cpu@x\\=1@);100%\n"
               b"n=$1(a % 3) * $1",
               b"m=" + b"1+1*(" * 31 + b"1+1*a" + b")" * 31],
    "sysfs": [b"9\nconfig:0-7,32-35\nconfig1:0-63\nevent=0x18e,umask=?\n6.1e-5\n0,10\nMiB\n1\n0\n",
              b"4\nconfig2:3\nconfig:8-15\nevent,period=5,config1=7\n\n\n\n\n\n0-3"],
    "config": [b"\xef\xbb\xbfa -e '{cs,faults}' -aI 1.5s -C 0,2-3 # note\r\nb -p 1,2 --disabled\n",
               b"c -G \"x\\\" y\",/ --for-each-cgroup $'\\x41\\'' --readers=adm --per-thread\n",
               b"d -e a:b --filter x\\ y -t 5 -i --together --samples 3 --\n"],
    "raw": [bytes([choice]) + bytes(raw) for raw in raw_files()
            for choice in (*range(32, 39), 8, 21, 64, 65, 128, 136)],
}

FORMULA = "1e308 0x1p9 min( max( d_ratio( if else $1( $1 ;100% <= != && || @"
WORDS = {
    "event": "name= period= config1= freq mem: cpu_core/ uncore_imc :S 0x offcore= edge -misses",
    "metric": f"seconds zero a-b {FORMULA}",
    "catalog": "duration_time cycles slots TSC #num_cores #core_wide #slots has_event( "
               f"source_count( strcmp_cpuid_str( {FORMULA}",
    "tables": "EventName EventCode EventidCode ExtSel UMask CounterMask Filter Unit ScaleUnit "
              "MSRIndex MSRValue ArchStdEvent MetricName MetricExpr 0x3f6 =? [[:xdigit:]]+",
    "sysfs": "config: config1: config2: event= umask= period= name freq =? 0x 63 1e100",
    "config": "--event --filter --cgroup --samples --readers --cpu us ms $' /../",
    "raw": "cgroups cgroup-regex event group split interval start 1e100 18446744073709551615",
}


def main(root):
    sysfs.server(root / "sys")
    sysfs.hybrid(root / "sys")
    sysfs.write(root / "sys/devices/system/cpu", {"online": "0-7", "present": "0-7"})
    sysfs.write(root / "pmu-events/x86",
                {"mapfile.csv": MAPFILE, "standard.json": STANDARD, "m/model.json": MODEL})
    for target, seeds in SEEDS.items():
        sysfs.write(root / target, {str(number): seed for number, seed in enumerate(seeds)})
        (root / f"{target}.dict").write_text("".join(f'"{w}"\n' for w in WORDS[target].split()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
