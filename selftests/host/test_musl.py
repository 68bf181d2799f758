# SPDX-License-Identifier: GPL-2.0-only
"""The helper builds with musl, and then prints what it does with glibc."""
import os
import shutil
import subprocess
from pathlib import Path

import sysfs
from harness import TOP, Case
from rawfile import stream

# Debian's libmnl and jansson are built for glibc. This is all that they need and musl lacks.
SHIM = "void abort(void);\n" + "".join(
    f"void __{name}_chk(void) {{ abort(); }}\n"
    for name in ("fprintf", "snprintf", "vsnprintf", "memcpy", "strncpy"))


class Musl(Case):
    def build(self):
        """musl-gcc sees none of the system's headers, so it gets links to the few it needs."""
        triplet = subprocess.check_output(["gcc", "-dumpmachine"], text=True).strip()
        extra = self.dir / "extra"
        extra.mkdir()
        for path in ("include/linux", "include/asm-generic", f"include/{triplet}/asm",
                     "include/libmnl", "include/jansson.h", "include/jansson_config.h",
                     *(f"lib/{triplet}/lib{name}" for name in
                       ("mnl.so", "mnl.so.0", "jansson.so", "jansson.so.4"))):
            (extra / Path(path).name).symlink_to(Path("/usr", path))
        (extra / "shim.c").write_text(SHIM)
        shutil.copytree(TOP / "helper", self.dir / "helper",
                        ignore=shutil.ignore_patterns("*.[od]", "perfgroup"))
        shutil.copytree(TOP / "module/uapi", self.dir / "module/uapi")
        shutil.copy(TOP / "dkms.conf", self.dir)
        done = subprocess.run(
            ["make", "-s", f"-j{os.cpu_count()}", "-C", self.dir / "helper", "CC=musl-gcc",
             "CFLAGS=-O0", "WERROR=1", "LIBPFM=0", f"MNL_CFLAGS=-isystem {extra}",
             f"MNL_LIBS={extra}/shim.c -L{extra} -Wl,-rpath,{extra} -lmnl"],
            env={"PATH": os.environ["PATH"]}, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return self.dir / "helper/perfgroup"

    def test_same_output(self):
        program = self.build()
        self.assertIn(b"/ld-musl-", program.read_bytes())
        sysfs.server(self.sys)
        raw = bytes(stream("a", [5], [12]))
        for line in ("events --encode {cas_read,cpu/loads/,sched:*}:u", "events", "help stat",
                     "report - --metric m=a/3", "report --format=json -", "report - -x;",
                     "report - --format prometheus", "stat --together=1", "stat -aZ",
                     "report missing"):
            with self.subTest(line):
                done = subprocess.run([program, *line.split()], input=raw, env=self.env,
                                      cwd=self.dir, capture_output=True, timeout=60)
                self.assertEqual((done.stdout.decode(), done.stderr.decode()),
                                 self.call(*line.split(), data=raw, status=done.returncode))
