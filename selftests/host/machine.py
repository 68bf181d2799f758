# SPDX-License-Identifier: GPL-2.0-only
"""Runs the helper on a simulated host. This answers what fake_module.c asks."""
import collections
import errno
import heapq
import itertools
import os
import socket
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import rawfile as r
from harness import OUT
from module_model import Group, members_of
from work import FOR_EVER

FAMILY, CONTROL_FAMILY = 30, 16
SUBSCRIBE, GET = 1, 3
A_ID, A_NAME, A_IDS, A_DESCRIPTION, A_OWNER, _, A_CREATED = range(2, 9)
A_EVERY, A_ACCEPTS = 15, 18
FORM_COMPACT = 2
STATUS_ENABLED, STATUS_GONE = 1, 2
COMMAND_NS = 100 * r.MS  # what any real command takes on the simulated clock


class Process:
    """One run of the helper."""

    def __init__(self, machine, pid):
        self.machine, self.pid = machine, pid
        self.memory = None
        self.sockets = collections.defaultdict(collections.deque)
        self.subscriptions = collections.defaultdict(list)  # by socket: (stream, taker)
        self.groups = []
        self.is_woken = False
        self.stalled_until = 0
        self.room = FOR_EVER  # for so many datagrams in a socket, meanwhile

    def peek(self, address, size):
        self.memory = self.memory or os.open(f"/proc/{self.pid}/mem", os.O_RDWR)
        return os.pread(self.memory, size, address)

    def poke(self, address, data):
        self.peek(address, 0)
        os.pwrite(self.memory, data, address)
        return len(data)

    def fields(self, address, layout):
        return struct.unpack("=" + layout, self.peek(address, struct.calcsize("=" + layout)))

    def signal(self, number):
        os.kill(self.pid, number)
        self.is_woken = True

    def ioctl(self, number, address, _):
        return getattr(self, "ioctl_" + (
            "features create adopt enable disable refresh read status destroy keep delete - lock "
            "history read").split()[number])(address) or 0

    def group_at(self, address):
        return self.machine.groups[self.fields(address, "2I")[1]]

    def ioctl_features(self, address):
        self.poke(address + 4, struct.pack("=IQ3I", 1, 31, 64, len(self.machine.work.cpus),
                                           2**32 - 1))

    def ioctl_lock(self, address):
        pass

    def ioctl_create(self, address):
        _, _, target, split, members, nr, size, cpus, _, nr_pids, pids, interval = \
            self.fields(address, "4IQ2IQ2I2Q")
        options, *_, history = self.fields(address + 216, "2IQ2IQ")
        mask = self.fields(cpus, "Q")[0] if cpus else -1
        pids = self.fields(pids, f"{nr_pids}i") if nr_pids else ()
        work, number = self.machine.work, next(self.machine.ids)
        if not {*pids} <= {thread.tid for thread in work.threads if thread.end > self.machine.now}:
            self.poke(address + 80, struct.pack("=2i120sI", -1, -1, b"there is no such task", 7))
            return -errno.ESRCH
        self.machine.groups[number] = Group(
            work, number, members_of(self.peek(members, nr * size), size), target, split, pids,
            [cpu for cpu in work.cpus if mask >> cpu & 1], interval, options, history)
        self.machine.groups[number].slept = lambda: self.machine.slept
        self.groups.append(number)
        self.poke(address + 72, struct.pack("=I", number))

    def ioctl_enable(self, address):
        group, now = self.group_at(address), self.machine.now
        _, _, from_now, _, origin = self.fields(address, "4IQ")
        if not group.enabled:
            group.origin = now if from_now else origin
        group.enable(now)

    def has_command(self):
        return bool(Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text())

    def ioctl_disable(self, address):
        self.group_at(address).disable(self.machine.now)

    def ioctl_read(self, address):
        return self.poke(self.fields(address, "2IQ")[2],
                         self.group_at(address).read(self.machine.now))

    def ioctl_status(self, address):
        group = self.group_at(address)
        flags = STATUS_ENABLED * group.is_enabled() | STATUS_GONE * (group.end <= self.machine.now)
        self.poke(address + 8, struct.pack("=2I3Q", flags, 0, group.interval, group.origin,
                                           sum(map(len, group.ticks.values()))))
        self.poke(address + 72, struct.pack("=3Q", *[group.history_ns] * 3))
        self.poke(address + 104, struct.pack("=Q", group.paused()))

    def ioctl_destroy(self, address):
        del self.machine.groups[self.group_at(address).number]

    def ioctl_keep(self, address):
        _, flags, name, ids, nr, _, text, size = self.fields(address, "2I64sQ2IQI")
        name = name.rstrip(b"\0")
        if name in self.machine.kept and not flags & 2:
            return -errno.EEXIST
        self.machine.delete(name)
        self.machine.kept[name] = self.fields(ids, f"{nr}I"), self.peek(text, size)
        for number in self.machine.kept[name][0]:
            self.machine.groups[number].kept_at = self.machine.now
        self.groups = [one for one in self.groups if one not in self.machine.kept[name][0]]

    def ioctl_delete(self, address):
        self.machine.delete(self.fields(address, "2I64s")[2].rstrip(b"\0"))

    def ioctl_history(self, address):
        """Nothing is ever dropped, so the baseline is empty. A position counts datagrams."""
        group = self.group_at(address)
        _, _, buffer, room, _, position = self.fields(address, "2IQ2IQ")
        if room < 32768:
            self.poke(address + 16, struct.pack("=I", 32768))
            return -errno.ENOSPC
        first = (group.enabled[0][0] - group.origin) // group.interval if group.enabled else 0
        self.poke(address + 20, struct.pack(
            "=I4Q2I", 0, position + 1, len(group.history), first, group.streams[1, True].passed,
            FORM_COMPACT, FORM_COMPACT))
        return self.poke(buffer, b"".join(group.history[position:position + 1]))

    def send(self, fd, address, size):
        data = self.peek(address, size)
        family, flags, command = struct.unpack_from("=4x2H8xB", data)
        given, replies = r.attributes(data[20:]), self.sockets[fd]
        if family == CONTROL_FAMILY:
            replies.append(r.message(family, 1, r.attribute(1, struct.pack("=H", FAMILY))))
        elif command == SUBSCRIBE:
            number, every, accepts = (struct.unpack("=I", given.get(key, bytes(4)))[0]
                                      for key in (A_ID, A_EVERY, A_ACCEPTS))
            stream = self.machine.groups[number].stream(every or 1, bool(accepts & FORM_COMPACT),
                                                        self.machine.now)

            def take(datagram):
                if self.stalled_until > self.machine.now and len(replies) >= self.room:
                    return False
                replies.append(datagram)
            stream.takers.append(take)
            self.subscriptions[fd].append((stream, take))
            replies.append(r.acknowledgement(0))
        else:
            wanted = given.get(A_NAME, b"").rstrip(b"\0")
            replies.extend(r.message(FAMILY, GET, b"".join(r.attribute(*one) for one in (
                (A_NAME, name + b"\0"), (A_IDS, struct.pack(f"={len(ids)}I", *ids)),
                (A_DESCRIPTION, text), (A_OWNER, bytes(4)),
                (A_CREATED, struct.pack("=Q", r.WALL)))))
                for name, (ids, text) in self.machine.kept.items() if wanted in (b"", name))
            replies.append(r.acknowledgement(0 if replies or not wanted else errno.ENOENT))
        return size

    def receive(self, fd, address, _):
        return self.poke(address, self.sockets[fd].popleft()) if self.sockets[fd] else -errno.EAGAIN

    def close(self, fd, *_):
        for stream, taker in self.subscriptions.pop(fd, ()):
            stream.takers.remove(taker)
        self.sockets.pop(fd, None)
        return 0

    def clock(self, which, *_):
        return self.machine.now + {
            time.CLOCK_REALTIME: r.WALL * 10**9 - r.T0 + self.machine.slept,
            time.CLOCK_BOOTTIME: self.machine.slept}.get(which, 0)

    def readable(self):
        has_ended = any(group.end <= self.machine.now for number, group in
                        self.machine.groups.items() if number in self.groups)
        return sum(1 << fd for fd, waiting in self.sockets.items() if waiting) | has_ended

    def wait(self, patience, _, wanted):
        machine = self.machine
        if self.has_command():
            starts = [machine.groups[number].enabled[-1][0] for number in self.groups
                      if number in machine.groups and machine.groups[number].is_enabled()]
            machine.pass_to(max(starts, default=0) + COMMAND_NS)
            return 0
        until = min(machine.now + patience, FOR_EVER)
        while machine.now < until and not self.readable() & wanted and not self.is_woken:
            machine.step(until)
        machine.pass_to(self.stalled_until)
        self.is_woken = False
        return self.readable() & wanted

    def serve(self, channel):
        answers = self.ioctl, self.send, self.receive, self.close, self.clock, self.wait
        while question := channel.recv(32):
            kind, *arguments = struct.unpack("=4q", question)
            try:
                answer = answers[kind](*arguments)
            except KeyError:
                answer = -errno.ENOENT
            channel.send(struct.pack("=q", answer))
        for fd in list(self.sockets):
            self.close(fd)
        for number in self.groups:
            self.machine.groups.pop(number, None)
        if self.memory:
            os.close(self.memory)


class Machine:
    def __init__(self, case, work):
        self.case, self.work = case, work
        self.now, self.slept = r.T0, 0
        self.ids, self.order = itertools.count(1), itertools.count()
        self.groups, self.kept = {}, {}
        self.plans = []
        self.process = None  # the outermost that is running

    def at(self, when, action):
        heapq.heappush(self.plans, (when, next(self.order), action))

    def delete(self, name):
        for number in self.kept.pop(name, [()])[0]:
            self.groups.pop(number).disable(self.now)

    def sleep(self, length):
        """The monotonic clock stands still meanwhile."""
        counting = [group for group in self.groups.values() if group.is_enabled()]
        for group in counting:
            group.disable(self.now)
        self.slept += length
        for group in counting:
            group.enable(self.now)

    def step(self, until):
        """Goes on to the next thing that happens, but not beyond a time."""
        streams = [stream for group in self.groups.values() for stream in group.streams.values()]
        ends = [group.end for group in self.groups.values() if group.end > self.now]
        self.now = min(until, *(stream.next_tick()[1] for stream in streams), *ends,
                       *(plan[0] for plan in self.plans[:1]), FOR_EVER)
        self.case.assertLess(self.now, r.T0 + 3600 * 10**9, "the helper waits for ever")
        for stream in streams:
            if stream.next_tick()[1] <= self.now:
                stream.take_tick()
        while self.plans and self.plans[0][0] <= self.now:
            heapq.heappop(self.plans)[2]()

    def pass_to(self, when):
        while self.now < when:
            self.step(when)

    def run(self, *args, program="perfgroup"):
        """Returns the exit status, standard output and standard error."""
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        ours.settimeout(60)
        with ours, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            with theirs:
                child = subprocess.Popen(
                    [OUT / program, *args], cwd=self.case.dir, pass_fds=[theirs.fileno()],
                    env={**self.case.env, "FAKE_DEVICE": "working",
                         "FAKE_MODULE": str(theirs.fileno())},
                    stdin=subprocess.DEVNULL, stdout=out, stderr=err)
            outer, process = self.process, Process(self, child.pid)
            self.process = outer or process
            try:
                process.serve(ours)
                child.wait(60)
            finally:
                self.process = outer
                child.kill()
                child.wait()
            return child.returncode, *(os.pread(file.fileno(), 1 << 26, 0).decode()
                                       for file in (out, err))
