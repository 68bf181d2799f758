#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Prints some intervals of a kept group. usage: watch.py NAME INTERVALS"""
import errno
import select
import sys
from ctypes import (CDLL, POINTER, Structure, byref, c_char_p, c_double, c_size_t, c_uint64,
                    c_void_p)


# The library hands these out by pointer, so fields at their ends can be left out.
class Event(Structure):
    _fields_ = [("name", c_char_p), ("unit", c_char_p)]


class Row(Structure):
    _fields_ = [("count", c_uint64 * 6), ("value", c_double), ("margin", c_double),
                ("span_ns", c_uint64), ("event", POINTER(Event))]


class Interval(Structure):
    _fields_ = [("time_ns", c_uint64), ("monotonic_ns", c_uint64), ("realtime_ns", c_uint64),
                ("missed", c_uint64), ("lost", c_uint64), ("rows", POINTER(POINTER(Row))),
                ("nr_rows", c_size_t)]


def intervals(name):
    """Each is valid until the next is asked for."""
    lib = CDLL("libperfgroup.so.0")
    lib.perfgroup_stream_error.restype = c_char_p
    stream, interval = c_void_p(), POINTER(Interval)()
    try:
        # After a failure to open, the next call fails in the same way.
        lib.perfgroup_stream_open(byref(stream), name.encode(), 0)
        while result := lib.perfgroup_stream_next(stream, byref(interval)):
            if result == -errno.EAGAIN:
                select.select([lib.perfgroup_stream_fd(stream)], [], [])
            elif result < 0:
                sys.exit(lib.perfgroup_stream_error(stream).decode(errors="replace"))
            else:
                yield interval.contents
    finally:
        lib.perfgroup_stream_close(stream)


if len(sys.argv) != 3:
    sys.exit(__doc__)
for _, each in zip(range(int(sys.argv[2])), intervals(sys.argv[1])):
    for row in (pointer.contents for pointer in each.rows[:each.nr_rows]):
        event = row.event.contents
        print(f"{each.time_ns / 1e9:.3f}", event.name.decode(), row.value, event.unit.decode())
