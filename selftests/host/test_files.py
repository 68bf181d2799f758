# SPDX-License-Identifier: GPL-2.0-only
"""perfgroup report: raw files that are cut, foreign, damaged, newer or long."""
import itertools
import os
import re
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import rawfile as r
from harness import OUT, TROUBLE, Case, pick
from rawfile import MS, Raw, sample, steps, stream


class Files(Case):
    def test_cut_at_every_length(self):
        raw = stream("a", [5], [12])
        data, ends = bytes(raw), list(itertools.accumulate(map(len, raw.parts)))

        def check(length):
            text, notes = self.call("report", "-", "-x,", data=data[:length],
                                    status=TROUBLE if length < ends[1] else 0)
            self.assertEqual([line.split(",")[1] for line in text.splitlines()],
                             [count for count, end in zip("57", ends[3:]) if end <= length], length)
            self.assertEqual("cut off" in notes, ends[0] <= length < len(data), length)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(check, range(len(data) + 1)))

    def test_foreign_files(self):
        good = bytes(stream("a", [5]))
        for data, phrase in [
            (b"PERFILE2" + bytes(96), "not a perfgroup raw file"),
            (b"time,value\n1,2\n3,4\n", "not a perfgroup raw file"),
            (good[:8] + good[8:12][::-1] + good[12:], "byte order"),
            (good[:12] + struct.pack("=I", 3) + good[16:], "upgrade"),
            (good.replace(b"description 1", b"description 2"), "newer"),
        ]:
            self.refused(["report", "-"], phrase, data=data)
        self.refused(["report", "missing"], "missing", "No such file")
        self.refused(["report", "."], "Is a directory")

    def test_damaged_files(self):
        whole = sample([1], 1)
        for raw in [
            Raw("a").add(0), Raw("a").add(r.DATAGRAM, bytes(24)), Raw("a").send(whole[:-8]),
            Raw("a").final(bytes(64)), Raw("a").send(whole, sample([1, 2], 2)),
            Raw("a").add(r.START, bytes(56)), Raw("a").add(r.BASELINE, bytes(4)),
            Raw("a").add(r.FINAL), Raw("a").send([r.attribute(12, bytes(4))]),
            Raw("a").send([r.attribute(14, b"")]), Raw("a").send(whole, steps((MS, MS))),
            Raw("a").send(whole, r.overflow_steps((1, MS, MS))),
            Raw("a").send([r.attribute(10, whole)[:-8]]),
            Raw("a").send(sample([1], 1, flags=r.WRAPPED).replace(b"p", b"h", 1)),
            bytes(stream("a", [5])) + b"more",
            bytes(Raw("a")) + struct.pack("=2I", r.DATAGRAM, 2**32 - 1),
        ]:
            self.refused(["report", "-"], "damaged", data=bytes(raw))
        for line in "event a", "event a '' nan 0 0 0", "split 9", "group x -1 0 0":
            self.refused(["report", "-"], "description", data=bytes(Raw("a", lines=[line])))

    def test_a_second_recording_is_not_dropped_in_silence(self):
        second = bytes(stream("a", [7]))
        for first in bytes(stream("a", [5])), bytes(stream("a", [5]))[:-8]:
            self.assertEqual(pick(self.rows(first + second, status=TROUBLE), "value"), [5])
            self.assertRegex(self.notes, rf"second recording.*tail -c \+{len(first) + 1}\b")

    def test_what_a_later_version_adds_is_skipped(self):
        raw = Raw(r.event("a") + " 0" * 9 + " more", lines=["colour blue"])
        raw.add(99, b"new").start()
        longer = struct.pack("=I", 112) + sample([5], 1)[4:] + b"8 bytes!"
        raw.send([r.attribute(77, b"x")], sample([3], 1, source=9), longer).end()
        self.assertEqual(pick(self.rows(raw), "value"), [5])
        self.assertEqual(self.notes, "")

    def test_the_input_is_not_overwritten(self):
        data = bytes(stream("a", [5]))
        (self.dir / "f").write_bytes(data)
        self.refused(["report", "f", "-o", "./f"], "overwrite")
        self.assertEqual((self.dir / "f").read_bytes(), data)

    def growth(self, raw, add, rounds, *args):
        """KiB by which the peak grows, from a fifth of the file to its end."""
        self.env["ASAN_OPTIONS"] += ":quarantine_size_mb=0:thread_local_quarantine_size_kb=0"
        peaks = []
        with subprocess.Popen([OUT / "perfgroup", "report", "-", *args], env=self.env,
                              stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as helper:
            for number in range(rounds):
                add(number)
                if number + 1 in (rounds // 5, rounds):
                    # More than a pipe holds, so that all before it has been read.
                    helper.stdin.write(bytes(raw.add(99, bytes(1 << 18))))
                    raw.parts.clear()
                    status = Path(f"/proc/{helper.pid}/status").read_text()
                    peaks.append(int(re.search(r"VmHWM:\s*(\d+)", status)[1]))
            helper.stdin.write(bytes(raw.end()))
        self.assertEqual(helper.returncode, 0)
        return peaks[1] - peaks[0]

    def test_memory_is_flat_over_many_ticks(self):
        raw, more = Raw("a").start(), steps(*[(MS, MS, 1)] * 499)

        def add(number):
            raw.send(sample([500 * number + 1], 500 * number + 1), more, passed=500 * number + 500)
        self.assertLess(self.growth(raw, add, 400, "-x,"), 1024)

    def test_memory_is_flat_over_many_threads(self):
        for form in "trace", "prometheus":
            raw = Raw("a", split=r.SPLIT_THREADS).start()

            def add(number):
                raw.send(*(sample([1], number + 1, source=r.THREAD, key=key, tid=key, seq=1,
                                  name=b"w", flags=r.GONE)
                           for key in range(50 * number, 50 * number + 50)), passed=number + 1)
            # Prometheus has reached its 10,000 threads that are gone within the first fifth.
            self.assertLess(self.growth(raw, add, 2000, "--format", form), 1024)
