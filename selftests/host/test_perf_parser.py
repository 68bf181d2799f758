# SPDX-License-Identifier: GPL-2.0-only
"""The strings of perf's tests/parse-events.c, judged by that file's own checks."""
import os
import re
import subprocess
from pathlib import Path

import sysfs
from harness import OUT, TOP, Case

HOST = TOP / "selftests/host"
MAIN = """
int main(void)
{
    for (size_t i = 0; i < ARRAY_SIZE(test__events); i++)
        check_string(test__events[i].name, test__events[i].check);
    for (size_t i = 0; i < ARRAY_SIZE(test__events_pmu); i++)
        check_string(test__events_pmu[i].name, test__events_pmu[i].check);
}
"""


class PerfParser(Case):
    def build(self):
        """Takes the file's checks and tables of strings, without those of perf's term lists."""
        text = Path(os.environ["KTOOLS"], "tools/perf/tests/parse-events.c").read_text()
        text = text[text.index("#define PERF_TP_SAMPLE_TYPE"):text.index("struct terms_test {")]
        text = re.sub(r"^static int test__checkterms.*?^}", "", text, flags=re.M | re.S)
        (self.dir / "checks.c").write_text(f'#include "perf_parser.h"\n{text}{MAIN}')
        library = [OUT / path.relative_to(TOP).with_suffix(".o")
                   for pattern in ("event/*.c", "util/*.c")
                   for path in (TOP / "helper").glob(pattern)]
        for arguments in (["-c", "checks.c", HOST / "perf_parser.c", f"-I{HOST}", f"-I{TOP}/helper",
                           f"-I{TOP}/module/uapi"],
                          ["-fsanitize=address,undefined", "-no-pie", "-o", "checks", "checks.o",
                           "perf_parser.o", *library, "-ljansson", "-lm"]):
            subprocess.run(["gcc", *arguments], cwd=self.dir, check=True, timeout=300)

    def test_strings(self):
        self.build()
        sysfs.pmu(self.sys, "cpu", 4, sysfs.formats(sysfs.INTEL))
        sysfs.pmu(self.sys, "software", 1, {})
        sysfs.pmu(self.sys, "intel_pt", 8, {})
        sysfs.write(self.sys / "kernel/tracing/events", {
            "syscalls/sys_enter_openat/id": 1, "syscalls/sys_exit_openat/id": 2,
            "9p/9p_client_req/id": 3})
        lines = subprocess.run([self.dir / "checks"], env=self.env, text=True, check=True,
                               stdout=subprocess.PIPE, timeout=60).stdout.splitlines()
        others = [line for line in lines if not line.startswith("ok\t")]
        print(f"# {len(lines) - len(others)} of {len(lines)} strings are encoded as by perf")
        # Only :I and :e are left out.
        for line in others:
            self.assertRegex(line, "^refused\t.*: '[Ie]' ")
        self.assertGreaterEqual(len(lines) - len(others), 99)
