# SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause)
---
name: perfgroup
protocol: genetlink-legacy
version: 1
uapi-header: linux/perfgroup.h
kernel-policy: per-op

doc: >-
  Streams the samples of groups of perf counters, and lists the groups that are
  kept under a name. Groups are made through /dev/perfgroup.

definitions:
  - name: name-size
    type: const
    value: 64
  - name: max-description
    type: const
    value: 28672
    doc: The most bytes of a description in one message.
  - name: max-long-description
    type: const
    value: 1048576
  - name: max-datagram
    type: const
    value: 32768
    doc: A receive buffer of this size holds any message.

  - name: state
    type: enum
    entries: [ok, scaled, not-counted, absent, gone, unsupported, error]
  - name: source
    type: enum
    entries: [cpu, tasks, thread, cgroup, other, exited, process]
  - name: sample-flag
    type: flags
    name-prefix: perfgroup-sample-
    entries: [together, spread, stale, gone, detached, overflow, partial, limit, no-memory, quiet,
              uncounted, throttled, wrapped, spreads, task]
  - name: spread-flag
    type: flags
    name-prefix: perfgroup-spread-
    entries: [strata, up-to-date]
  - name: form
    type: flags
    name-prefix: perfgroup-form-
    entries: [overflow-steps, compact]

  - name: perfgroup-sample
    type: struct
    doc: >-
      One source's totals at one time. Followed by nr-values of perfgroup-value
      and, for a thread or cgroup, by a NUL-terminated name. As its flags say, it
      ends with nr-values of perfgroup-spread, and then of perfgroup-wraps.
    members:
      - {name: size, type: u32, doc: "Bytes, with all that follows; a multiple of 8."}
      - {name: source, type: u16, enum: source}
      - {name: nr-values, type: u16}
      - {name: flags, type: u32, enum: sample-flag}
      - {name: cpu, type: s32, doc: "The source's CPU, or -1."}
      - {name: time-ns, type: u64, doc: CLOCK_MONOTONIC.}
      - {name: tick, type: u64, doc: 0 in overflow samples.}
      - {name: seq, type: u64, doc: The source's count of samples. A jump is loss.}
      - {name: missed, type: u64, doc: Ticks that the source has missed.}
      - {name: key, type: u64, doc: "A cgroup's id, a thread's unique number, or an address."}
      - {name: tid, type: u32}
      - {name: breaks, type: u32, doc: Grows when counts go missing.}
  - name: perfgroup-value
    type: struct
    doc: One member's totals.
    members:
      - {name: count, type: u64}
      - {name: enabled-ns, type: u64}
      - {name: running-ns, type: u64}
      - {name: scaled, type: u64, doc: "The count, plus an estimate for time off the PMU."}
      - {name: state, type: u32, enum: state}
      - {name: id, type: u32, doc: As given when the group was made.}
  - name: perfgroup-task
    type: struct
    doc: What follows the values of a sample with the flag task.
    members:
      - {name: comm, type: string, len: 16}
      - {name: pid, type: u32, doc: The id of the thread's process.}
      - {name: pad, type: u32}
  - name: perfgroup-spread
    type: struct
    doc: How much a multiplexed member's rate varies; zero but for its flags if that is unknown.
    members:
      - {name: squares, type: u64, doc: The sum of the squared differences between batches.}
      - {name: squares-high, type: u64, doc: Its high 64 bits.}
      - {name: weight-ns, type: u64, doc: "Divides it, for the variance of a nanosecond's count."}
      - {name: batches, type: u32, doc: The number of differences.}
      - {name: flags, type: u16, enum: spread-flag}
      - {name: standstill, type: u16, doc: "The share of time, in 2^-16, that rotating takes."}
  - name: perfgroup-wraps
    type: struct
    doc: How often each figure of a value has passed 2^64.
    members:
      - {name: count, type: u16}
      - {name: enabled-ns, type: u16}
      - {name: running-ns, type: u16}
      - {name: scaled, type: u16}
  - name: perfgroup-step
    type: struct
    doc: >-
      What to add to the previous sample, besides 1 to its tick and seq.
      Followed by a u32 for each value, to add to its count and scaled count.
    members:
      - {name: time-ns, type: u32}
      - {name: running-ns, type: u32, doc: Adds to each value's enabled and running time.}
  - name: perfgroup-overflow-step
    type: struct
    doc: >-
      The key of the next overflow sample. Followed by a perfgroup-step, which
      adds nothing to the tick.
    members:
      - {name: key-low, type: u32}
      - {name: key-high, type: u32}
  - name: perfgroup-summed-steps
    type: struct
    doc: >-
      Steps to share out evenly. Followed by one perfgroup-step with their sums
      and, unless the CPU was idle, by a u32 time for each.
    members:
      - {name: nr, type: u32}
  - name: perfgroup-times
    type: struct
    doc: What turns the times of the ticks that have just passed into spans and dates.
    members:
      - {name: paused-ns, type: u64}
      - {name: realtime-ns, type: u64}
      - {name: boottime-ns, type: u64}
      - {name: closed-ns, type: u64}
  - name: perfgroup-charges
    type: struct
    doc: >-
      What one thread, process or cgroup has counted itself. Followed by nr-keys
      u64 keys, its own and its ancestors', and then by any number of
      perfgroup-charge, to add to each.
    members:
      - {name: time-ns, type: u64, doc: Skip a source whose last sample is no older.}
      - {name: tick, type: u64}
      - {name: cpu, type: s32, doc: As in the sources' samples.}
      - {name: source, type: u16, enum: source}
      - {name: nr-values, type: u16}
      - {name: nr-keys, type: u16}
      - {name: flags, type: u16, doc: 1 if the first key too is only an ancestor's.}
      - {name: pad, type: u32}
  - name: perfgroup-charge
    type: struct
    doc: >-
      Counts on one CPU, from one tick on. Followed by a u32 running time and a u32
      count for each value; or, if it is wide, by a u64 count, enabled time and
      running time for each.
    members:
      - {name: tick, type: s32, doc: Adds to that of the perfgroup-charges.}
      - {name: cpu, type: s16, doc: -1 if it is not known.}
      - {name: ticks, type: u8, doc: Those that share their counts were idle.}
      - {name: flags, type: u8, doc: "1: wide; 2: has earlier ticks; 4: counts for each tick."}

attribute-sets:
  - name: perfgroup
    name-prefix: perfgroup-a-
    attributes:
      - name: pad
        type: pad
      - name: id
        type: u32
        doc: A group.
      - name: name
        type: string
        doc: The name of some kept groups.
        checks:
          max-len: name-size - 1
      - name: ids
        type: binary
        sub-type: u32
        doc: The groups under the name.
      - name: description
        type: binary
        doc: >-
          The bytes that their maker gave. With description-size, only the part
          that offset asks for, and none without it.
        checks:
          max-len: max-description
      - name: owner
        type: u32
        doc: The maker's uid.
      - name: readers
        type: u32
        doc: The gid that may read them. Absent if there is none.
      - name: created
        type: u64
        doc: Seconds since 1970.
      - name: seq
        type: u32
        doc: The group's count of datagrams.
      - name: sample
        type: binary
        struct: perfgroup-sample
        multi-attr: true
      - name: steps
        type: binary
        multi-attr: true
        doc: >-
          An array of perfgroup-step, which continues the sample attribute just
          before it.
      - name: passed
        type: u64
        doc: >-
          All samples up to this tick have been sent. For a group with a period,
          a CLOCK_MONOTONIC time instead.
      - name: roll-call
        type: flag
        doc: Every live thread or cgroup is now sent again, to this socket alone.
      - name: roll-call-end
        type: u32
        doc: >-
          Those that have not come since roll-call are gone. The value is the
          number of last samples that this socket has lost for good.
      - name: every
        type: u32
        doc: >-
          Send the stream of a group with this many times the interval. Its
          ticks, seq and missed are then the subscriber's own.
        checks:
          min: 1
      - name: description-size
        type: u32
        doc: The size of a description that is too long for one message.
      - name: offset
        type: u32
        doc: Get the description from this byte on.
      - name: accepts
        type: u32
        enum: form
        doc: The short forms that the subscriber can read. Unknown bits are ignored.
      - name: overflow-steps
        type: binary
        multi-attr: true
        doc: >-
          An array of perfgroup-overflow-step, which continues the sample
          attribute just before it.
      - name: charges
        type: binary
        struct: perfgroup-charges
        multi-attr: true
      - name: summed-steps
        type: binary
        struct: perfgroup-summed-steps
        multi-attr: true
        doc: Continues the sample or steps just before it.
      - name: times
        type: binary
        struct: perfgroup-times

operations:
  name-prefix: perfgroup-cmd-
  list:
    - name: subscribe
      doc: Send a group's samples to this socket.
      attribute-set: perfgroup
      do:
        request:
          attributes: [id, every, accepts]
    - name: unsubscribe
      doc: Stop sending them.
      attribute-set: perfgroup
      do:
        request:
          attributes: [id]
    - name: get
      doc: Describe one name, or dump all that the caller may read.
      attribute-set: perfgroup
      do:
        request:
          attributes: [name, offset]
        reply: &kept
          attributes: [name, ids, description, owner, created, readers, description-size]
      dump:
        reply: *kept
    - name: samples
      doc: A batch of one group's samples, sent by unicast to each subscriber.
      attribute-set: perfgroup
      event:
        attributes: [id, seq, sample, steps, passed, roll-call, roll-call-end, overflow-steps,
                     charges, summed-steps, times]
