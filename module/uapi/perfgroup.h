/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The interface of /dev/perfgroup and of the generic netlink family.
 *
 * Every ioctl takes a struct that starts with its own size. Structs grow at
 * the end, where zero always means the older behaviour. Unknown flags and
 * non-zero padding are refused with EINVAL. A "reserved" field is treated like
 * bytes past the end: anything but zero is refused with E2BIG. Pointers travel as
 * 64-bit integers, so each struct has one layout. Fields are the caller's to
 * write unless marked "out".
 */
#ifndef _UAPI_LINUX_PERFGROUP_H
#define _UAPI_LINUX_PERFGROUP_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define PERFGROUP_DEVICE "/dev/perfgroup"
#define PERFGROUP_ABI 1

#define PERFGROUP_MAX_MEMBERS 64
#define PERFGROUP_MAX_PIDS 1024
#define PERFGROUP_MAX_KEPT_GROUPS 512 /* under one name */
#define PERFGROUP_MAX_DESCRIPTION 28672 /* in one netlink message */
#define PERFGROUP_MAX_LONG_DESCRIPTION 1048576 /* with PERFGROUP_EXTENSION_LONG_DESCRIPTION */
#define PERFGROUP_MAX_CGROUPS_SIZE 65536
#define PERFGROUP_MAX_TASK_CGROUPS 64
#define PERFGROUP_MAX_DATAGRAM 32768
#define PERFGROUP_MAX_IDLE_TICKS 255
#define PERFGROUP_NAME_SIZE 64
#define PERFGROUP_MIN_INTERVAL_NS 10000
#define PERFGROUP_MIN_SLEEPING_INTERVAL_NS 1000000
#define PERFGROUP_MAX_INTERVAL_NS 86400000000000ULL
#define PERFGROUP_MAX_HISTORY_NS (7 * PERFGROUP_MAX_INTERVAL_NS)
#define PERFGROUP_MIN_ROTATE_NS 100000
#define PERFGROUP_MAX_ROTATE_NS 1000000000
#define PERFGROUP_ROTATE_AS_PERF 0xffffffff /* at random, as often as perf would */

/**
 * struct perfgroup_error - why a request was refused; all out
 * @member: index of the member at fault, or -1
 * @cpu: CPU at fault, or -1
 * @text: the reason in English, for people
 */
struct perfgroup_error {
	__s32 member;
	__s32 cpu;
	char text[120];
};

/**
 * enum perfgroup_reason - why a request was refused, for programs
 * @PERFGROUP_REASON_NONE: the errno says it all, or the module gives no reasons
 * @PERFGROUP_REASON_MALFORMED: fields are unknown, or contradict each other
 * @PERFGROUP_REASON_RANGE: a size, interval, period or sample limit is out of range
 * @PERFGROUP_REASON_PERF: perf refused &perfgroup_error.member; the errno is perf's
 * @PERFGROUP_REASON_MEMBER: that member cannot be counted in such a group
 * @PERFGROUP_REASON_KERNEL: this kernel or architecture lacks what it takes
 * @PERFGROUP_REASON_NO_CPU: a CPU does not exist, is offline or is not the group's
 * @PERFGROUP_REASON_NO_TASK: a task does not exist, or has exited
 * @PERFGROUP_REASON_TASK_CHURN: threads come and go too fast to attach to
 * @PERFGROUP_REASON_DESCRIPTOR: a descriptor is not of the kind that is needed
 * @PERFGROUP_REASON_STATE: the group's state forbids it
 * @PERFGROUP_REASON_NAME: the name is not valid, or is taken
 * @PERFGROUP_REASON_READERS: the readers are not valid, or would see kernel addresses
 * @PERFGROUP_REASON_MAX_MEMBERS: the module parameter max_members is reached
 * @PERFGROUP_REASON_MAX_GROUPS: max_groups is reached
 * @PERFGROUP_REASON_MAX_MEMORY: max_memory_mb is reached
 * @PERFGROUP_REASON_MAX_RATE: max_rate is reached
 * @PERFGROUP_REASON_MAX_SPLIT_MEMBERS: max_split_members is reached
 *
 * Later versions add reasons. Take one that you do not know for the first.
 */
enum perfgroup_reason {
	PERFGROUP_REASON_NONE,
	PERFGROUP_REASON_MALFORMED,
	PERFGROUP_REASON_RANGE,
	PERFGROUP_REASON_PERF,
	PERFGROUP_REASON_MEMBER,
	PERFGROUP_REASON_KERNEL,
	PERFGROUP_REASON_NO_CPU,
	PERFGROUP_REASON_NO_TASK,
	PERFGROUP_REASON_TASK_CHURN,
	PERFGROUP_REASON_DESCRIPTOR,
	PERFGROUP_REASON_STATE,
	PERFGROUP_REASON_NAME,
	PERFGROUP_REASON_READERS,
	PERFGROUP_REASON_MAX_MEMBERS,
	PERFGROUP_REASON_MAX_GROUPS,
	PERFGROUP_REASON_MAX_MEMORY,
	PERFGROUP_REASON_MAX_RATE,
	PERFGROUP_REASON_MAX_SPLIT_MEMBERS,
};

/* What the module can do on the running kernel. */
enum perfgroup_feature {
	PERFGROUP_FEATURE_ADOPT = 1 << 0,
	PERFGROUP_FEATURE_OVERFLOW = 1 << 1,
	PERFGROUP_FEATURE_SPLIT_TASKS = 1 << 2,
	PERFGROUP_FEATURE_SPLIT_CGROUPS = 1 << 3,
	PERFGROUP_FEATURE_KEEP = 1 << 4,
};

/* What the module has beyond the first version of this interface. */
enum perfgroup_extension {
	PERFGROUP_EXTENSION_REASONS = 1 << 0, /* refusals set their "reason" */
	PERFGROUP_EXTENSION_IPIS = 1 << 1, /* &perfgroup_status.ipis */
	PERFGROUP_EXTENSION_OPTIONS = 1 << 2, /* &perfgroup_create.options and .cgroups */
	PERFGROUP_EXTENSION_RESEND = 1 << 3, /* subscribers catch up after a loss */
	PERFGROUP_EXTENSION_RECREATE = 1 << 4, /* PERFGROUP_OPTION_RECREATE, and late adoption */
	PERFGROUP_EXTENSION_ROTATE = 1 << 5, /* &perfgroup_create.rotate_ns, and spreads */
	PERFGROUP_EXTENSION_PROCESSES = 1 << 6, /* their split, pids, and tasks of some cgroups */
	PERFGROUP_EXTENSION_HISTORY = 1 << 7, /* &perfgroup_create.history_ns, and its ioctl */
	PERFGROUP_EXTENSION_EVERY = 1 << 8, /* PERFGROUP_A_EVERY */
	PERFGROUP_EXTENSION_LONG_DESCRIPTION = 1 << 9, /* kept, and read with PERFGROUP_A_OFFSET */
	PERFGROUP_EXTENSION_ACCEPTS = 1 << 10, /* PERFGROUP_A_ACCEPTS */
	PERFGROUP_EXTENSION_ADOPT_PERIOD = 1 << 11, /* a group that adopts can have a period */
	PERFGROUP_EXTENSION_COMPACT = 1 << 12, /* PERFGROUP_FORM_COMPACT, also for a history */
	PERFGROUP_EXTENSION_TIMES = 1 << 13, /* PERFGROUP_A_TIMES, paused_ns, and closed ticks */
	PERFGROUP_EXTENSION_GROWTH = 1 << 14, /* the PERFGROUP_OPTION_NOTE_* */
	PERFGROUP_EXTENSION_STRATA = 1 << 15, /* ROTATE_THRIFTILY; spreads' flags and standstill */
	PERFGROUP_EXTENSION_WAITS = 1 << 16, /* enum perfgroup_wait_event */
	PERFGROUP_EXTENSION_REMOVED = 1 << 17, /* PERFGROUP_IOC_READ_WITH_REMOVED */
};

/**
 * struct perfgroup_features - PERFGROUP_IOC_FEATURES; needs no capability
 * @size: sizeof(struct perfgroup_features)
 * @abi: out: PERFGROUP_ABI of the module
 * @features: out: enum perfgroup_feature
 * @max_members: out: members in a group
 * @nr_cpus: out: highest possible CPU number, plus one
 * @extensions: out: enum perfgroup_extension. Zero it: the oldest modules do not.
 */
struct perfgroup_features {
	__u32 size;
	__u32 abi;
	__aligned_u64 features;
	__u32 max_members;
	__u32 nr_cpus;
	__u32 extensions;
	__u32 reserved;
};

#define PERFGROUP_WAIT_UNIT_NS 1024

/* The module's own configs of PERF_TYPE_SOFTWARE. A group has each once at most. */
enum perfgroup_wait_event {
	PERFGROUP_WAIT_TIME = 0x70670000, /* ns for which tasks were runnable and not running */
	PERFGROUP_WAIT_THROTTLED, /* the part of that under their cgroups' own quotas */
	PERFGROUP_WAIT_SQUARES, /* the rest of each wait for a busy CPU, in units, squared */
};

enum perfgroup_member_flag {
	PERFGROUP_MEMBER_EXCLUDE_USER = 1 << 0,
	PERFGROUP_MEMBER_EXCLUDE_KERNEL = 1 << 1,
	PERFGROUP_MEMBER_EXCLUDE_HV = 1 << 2,
	PERFGROUP_MEMBER_EXCLUDE_HOST = 1 << 3,
	PERFGROUP_MEMBER_EXCLUDE_GUEST = 1 << 4,
	PERFGROUP_MEMBER_PINNED = 1 << 5,
	PERFGROUP_MEMBER_LEVEL = 1 << 6, /* a gauge: passed on as read, never scaled */
};

/**
 * struct perfgroup_member - one counter of a group
 * @type: as in struct perf_event_attr
 * @flags: enum perfgroup_member_flag
 * @config: as in struct perf_event_attr
 * @config1: likewise; a breakpoint's address
 * @config2: likewise; a breakpoint's length
 * @period: first member only: sample the group each time it has counted this
 * @cpus: pointer to a mask like &perfgroup_create.cpus: the CPUs that have
 *	this counter, or 0 for all. On tasks, adjacent members with masks and
 *	the same @id are one event on several types of core. A CPU that comes online
 *	later lacks the member after all if perf refuses it there with ENOENT.
 * @id: the caller's name for the member, repeated in each value
 * @bp_type: as in struct perf_event_attr
 */
struct perfgroup_member {
	__u32 type;
	__u32 flags;
	__aligned_u64 config;
	__aligned_u64 config1;
	__aligned_u64 config2;
	__aligned_u64 period;
	__aligned_u64 cpus;
	__u32 id;
	__u32 bp_type;
};

enum perfgroup_target {
	PERFGROUP_TARGET_CPUS,
	PERFGROUP_TARGET_THREADS,
	PERFGROUP_TARGET_PROCESSES, /* with every thread that they have */
};

/* Any split counts on CPUs and charges, at each switch, whoever ran. */
enum perfgroup_split {
	PERFGROUP_SPLIT_NONE,
	PERFGROUP_SPLIT_SUM, /* one account for all the target's tasks */
	PERFGROUP_SPLIT_THREADS,
	PERFGROUP_SPLIT_CGROUPS,
	PERFGROUP_SPLIT_PROCESSES = 5, /* 4 stays refused: the first release's tests expect it */
};

enum perfgroup_create_flag {
	PERFGROUP_CREATE_INHERIT = 1 << 0, /* later threads and children too */
	PERFGROUP_CREATE_ON_EXEC = 1 << 1, /* nothing before the next exec */
	PERFGROUP_CREATE_PINNED = 1 << 2, /* pin all; if one fails, all do */
	PERFGROUP_CREATE_ADOPT = 1 << 3, /* events come by PERFGROUP_IOC_ADOPT */
};

enum perfgroup_option {
	PERFGROUP_OPTION_PER_CPU = 1 << 0, /* a cgroup is a source on each CPU, not over all */
	PERFGROUP_OPTION_QUIET = 1 << 1, /* with a split: see PERFGROUP_SAMPLE_QUIET */
	PERFGROUP_OPTION_RECREATE = 1 << 2, /* make members for adopted events that hotplug ends */
	PERFGROUP_OPTION_COMPACT_HISTORY = 1 << 3, /* the history has PERFGROUP_FORM_COMPACT */
	PERFGROUP_OPTION_NOTE_GROWTH = 1 << 4, /* flag a new thread or package that is left out */
	PERFGROUP_OPTION_NOTE_CORE_TYPE = 1 << 5, /* likewise a type of core that comes online */
	PERFGROUP_OPTION_ROTATE_THRIFTILY = 1 << 6, /* turns are longer where rotating is dear */
};

/**
 * struct perfgroup_create - PERFGROUP_IOC_CREATE: make a disabled group
 * @size: sizeof(struct perfgroup_create)
 * @flags: enum perfgroup_create_flag
 * @target: enum perfgroup_target
 * @split: enum perfgroup_split
 * @members: pointer to an array of struct perfgroup_member
 * @nr_members: its length
 * @member_size: sizeof(struct perfgroup_member)
 * @cpus: pointer to __u32 words, CPU n at bit n % 32 of word n / 32; 0 for all
 * @cpus_size: bytes at @cpus and at each &perfgroup_member.cpus
 * @nr_pids: length of @pids
 * @pids: pointer to __s32 ids in the caller's pid namespace; 0 is the caller
 * @interval_ns: time between ticks while somebody is subscribed; 0 for none
 * @sample_limit: stop after this many overflow samples; 0 for no limit
 * @cgroup_fd: with PERFGROUP_SPLIT_CGROUPS or @cgroups: the cgroup v2 directory to look below
 * @id: out: the group
 * @error: out
 * @reason: out: enum perfgroup_reason. Zero it: the oldest modules do not.
 * @options: enum perfgroup_option
 * @cgroups_size: bytes at @cgroups; 0 for every cgroup
 * @cgroups: pointer to the cgroups that get samples, as NUL-terminated paths below
 *	@cgroup_fd, one after another. "a/b" is that cgroup and "" the root. With a
 *	slash after it, a path also stands for each of its descendants. They need
 *	not exist yet, and only those descendants count against max_cgroups.
 *	A split by thread or process charges a task only while it is in one of them or
 *	a descendant, slash or not, and takes up to PERFGROUP_MAX_TASK_CGROUPS paths.
 * @rotate_ns: while members are multiplexed, have perf rotate them at random times
 *	this far apart on average, but no further than its own interval, and measure their
 *	spreads; 0 leaves perf's fixed grid
 * @history_ns: tick even without subscribers, and keep this much of the stream for
 *	PERFGROUP_IOC_HISTORY; needs @interval_ns
 */
struct perfgroup_create {
	__u32 size;
	__u32 flags;
	__u32 target;
	__u32 split;
	__aligned_u64 members;
	__u32 nr_members;
	__u32 member_size;
	__aligned_u64 cpus;
	__u32 cpus_size;
	__u32 nr_pids;
	__aligned_u64 pids;
	__aligned_u64 interval_ns;
	__u32 sample_limit;
	__s32 cgroup_fd;
	__u32 id;
	__u32 pad;
	struct perfgroup_error error;
	__u32 reason;
	__u32 reserved;
	__u32 options;
	__u32 cgroups_size;
	__aligned_u64 cgroups;
	__u32 rotate_ns;
	__u32 pad2;
	__aligned_u64 history_ns;
};

/**
 * struct perfgroup_adopt - PERFGROUP_IOC_ADOPT: hand over one CPU's or one
 * thread's events. The caller may then close them. After the first enable, only
 * a CPU that has no adopted events takes any, and its totals carry on. Inherited
 * events have to be enabled already, or to be enabled on exec.
 * @size: sizeof(struct perfgroup_adopt)
 * @id: a group made with PERFGROUP_CREATE_ADOPT
 * @cpu: the events' CPU, or -1
 * @pid: the events' thread, if @cpu is -1
 * @fds: pointer to an __s32 per member; -1 where the CPU lacks the member, and for
 *	a first member with a period, whose event the module makes
 * @error: out
 * @reason: out: enum perfgroup_reason. Zero it: the oldest modules do not.
 */
struct perfgroup_adopt {
	__u32 size;
	__u32 id;
	__s32 cpu;
	__s32 pid;
	__aligned_u64 fds;
	struct perfgroup_error error;
	__u32 reason;
	__u32 reserved;
};

enum perfgroup_enable_flag {
	PERFGROUP_ENABLE_ORIGIN_NOW = 1 << 0, /* the origin is the baseline */
};

/**
 * struct perfgroup_enable - PERFGROUP_IOC_ENABLE: start or resume counting
 * @size: sizeof(struct perfgroup_enable)
 * @id: the group
 * @flags: enum perfgroup_enable_flag
 * @origin_ns: tick n falls at CLOCK_MONOTONIC @origin_ns + n * interval. Not
 *	in the future. Only the first enable sets it.
 */
struct perfgroup_enable {
	__u32 size;
	__u32 id;
	__u32 flags;
	__u32 pad;
	__aligned_u64 origin_ns;
};

/**
 * struct perfgroup_ref - PERFGROUP_IOC_DISABLE and PERFGROUP_IOC_DESTROY
 * @size: sizeof(struct perfgroup_ref)
 * @id: the group
 */
struct perfgroup_ref {
	__u32 size;
	__u32 id;
};

/**
 * struct perfgroup_refresh - PERFGROUP_IOC_REFRESH: allow more overflow
 * samples, and resume if the limit had stopped the group
 * @size: sizeof(struct perfgroup_refresh)
 * @id: a group made with a sample limit
 * @samples: how many more
 */
struct perfgroup_refresh {
	__u32 size;
	__u32 id;
	__u32 samples;
	__u32 pad;
};

/**
 * struct perfgroup_read - PERFGROUP_IOC_READ: totals now. Returns the number
 * of bytes written.
 * @size: sizeof(struct perfgroup_read)
 * @id: the group
 * @buffer: pointer to room for consecutive struct perfgroup_sample
 * @buffer_size: bytes of room; out after ENOSPC: bytes needed
 *
 * With PERFGROUP_IOC_READ_WITH_REMOVED, a split by cgroup also has PERFGROUP_SOURCE_EXITED.
 */
struct perfgroup_read {
	__u32 size;
	__u32 id;
	__aligned_u64 buffer;
	__u32 buffer_size;
	__u32 pad;
};

enum perfgroup_status_flag {
	PERFGROUP_STATUS_ENABLED = 1 << 0,
	PERFGROUP_STATUS_GONE = 1 << 1, /* every target task has exited */
	PERFGROUP_STATUS_EXHAUSTED = 1 << 2, /* stopped by the sample limit */
	PERFGROUP_STATUS_BACKLOG = 1 << 3, /* more is sent once a subscriber has room */
	PERFGROUP_STATUS_RECREATED = 1 << 4, /* some CPU has members in place of adopted events */
	PERFGROUP_STATUS_UNCOUNTED = 1 << 5, /* some source is PERFGROUP_SAMPLE_UNCOUNTED */
	PERFGROUP_STATUS_ROTATING = 1 << 6, /* members are multiplexed, and rotate at random */
	PERFGROUP_STATUS_CANNOT_ROTATE = 1 << 7, /* the kernel, or allow_rotation, rules it out */
	PERFGROUP_STATUS_HISTORY_CUT = 1 << 8, /* the history is short for lack of memory */
	PERFGROUP_STATUS_PINNED = 1 << 9, /* some member is pinned */
};

/**
 * struct perfgroup_status - PERFGROUP_IOC_STATUS
 * @size: sizeof(struct perfgroup_status)
 * @id: the group
 * @flags: out: enum perfgroup_status_flag
 * @subscribers: out
 * @interval_ns: out
 * @origin_ns: out: see struct perfgroup_enable
 * @samples: out: ticks and overflows taken, over all CPUs
 * @missed: out: ticks not taken
 * @lost: out: samples that a CPU's queue or, each time, a subscriber had no room for
 * @busy_ns: out: time spent in ticks and in delivery
 * @ipis: out: calls that the module has made to other CPUs for this group; wraps
 * @history_ns: out: &perfgroup_create.history_ns
 * @history_held_ns: out: how much of that time the history has now
 * @history_fits_ns: out: how much of it there is memory for. Until the history is cut,
 *	this is an estimate that knows nothing of threads, cgroups or multiplexing.
 * @history_bytes: out: the memory that the history holds
 * @paused_ns: out: &perfgroup_times.paused_ns
 */
struct perfgroup_status {
	__u32 size;
	__u32 id;
	__u32 flags;
	__u32 subscribers;
	__aligned_u64 interval_ns;
	__aligned_u64 origin_ns;
	__aligned_u64 samples;
	__aligned_u64 missed;
	__aligned_u64 lost;
	__aligned_u64 busy_ns;
	__u32 ipis;
	__u32 reserved;
	__aligned_u64 history_ns;
	__aligned_u64 history_held_ns;
	__aligned_u64 history_fits_ns;
	__aligned_u64 history_bytes;
	__aligned_u64 paused_ns;
};

enum perfgroup_keep_flag {
	PERFGROUP_KEEP_READERS = 1 << 0, /* @readers is set */
	PERFGROUP_KEEP_REPLACE = 1 << 1, /* delete what has the name now */
};

/**
 * struct perfgroup_keep - PERFGROUP_IOC_KEEP: let groups outlive their file
 * @size: sizeof(struct perfgroup_keep)
 * @flags: enum perfgroup_keep_flag
 * @name: letters, digits, '_', '.' and '-', not starting with '-'; zero-padded
 * @ids: pointer to the __u32 ids of groups that this file owns
 * @nr_ids: their number
 * @readers: a gid whose members may list, read and subscribe
 * @description: pointer to bytes that are given, unread, to every reader
 * @description_size: their number
 * @error: out
 * @reason: out: enum perfgroup_reason. Zero it: the oldest modules do not.
 */
struct perfgroup_keep {
	__u32 size;
	__u32 flags;
	char name[PERFGROUP_NAME_SIZE];
	__aligned_u64 ids;
	__u32 nr_ids;
	__u32 readers;
	__aligned_u64 description;
	__u32 description_size;
	__u32 pad;
	struct perfgroup_error error;
	__u32 reason;
	__u32 reserved;
};

/**
 * struct perfgroup_delete - PERFGROUP_IOC_DELETE: destroy kept groups
 * @size: sizeof(struct perfgroup_delete)
 * @name: as kept
 */
struct perfgroup_delete {
	__u32 size;
	__u32 pad;
	char name[PERFGROUP_NAME_SIZE];
};

/**
 * struct perfgroup_lock - PERFGROUP_IOC_LOCK: wait until no other open file has the
 * host's one lock, and hold it until this one is closed. It is advisory, for
 * programs that change kept groups in several steps.
 * @size: sizeof(struct perfgroup_lock)
 */
struct perfgroup_lock {
	__u32 size;
	__u32 pad;
};

/**
 * struct perfgroup_history - PERFGROUP_IOC_HISTORY: the next piece of a group's history.
 * Returns the number of bytes written: any baseline, then whole PERFGROUP_CMD_SAMPLES
 * messages. Fails with ESTALE if what was at @position has been dropped meanwhile.
 * @size: sizeof(struct perfgroup_history)
 * @id: the group
 * @buffer: pointer to room for the baseline and PERFGROUP_MAX_DATAGRAM bytes, or more
 * @buffer_size: bytes of room; out after ENOSPC: bytes to try again with
 * @baseline_size: out: bytes of consecutive struct perfgroup_sample that start the first
 *	piece: every source's totals before the first message. 0 in later pieces.
 * @position: 0 for the first piece; out: what to give for the next
 * @end: out: the position after the newest message
 * @baseline_tick: out: the history has all samples of later ticks than this one
 * @passed: out: and of ticks up to this one, once @position has reached @end
 * @accepts: enum perfgroup_form. A history in a form that is not among them fails with EPROTO.
 * @forms: out: those that the history has
 */
struct perfgroup_history {
	__u32 size;
	__u32 id;
	__aligned_u64 buffer;
	__u32 buffer_size;
	__u32 baseline_size;
	__aligned_u64 position;
	__aligned_u64 end;
	__aligned_u64 baseline_tick;
	__aligned_u64 passed;
	__u32 accepts;
	__u32 forms;
};

#define PERFGROUP_IOC_TYPE 0xBE
#define PERFGROUP_IOC_FEATURES _IO(PERFGROUP_IOC_TYPE, 0)
#define PERFGROUP_IOC_CREATE _IO(PERFGROUP_IOC_TYPE, 1)
#define PERFGROUP_IOC_ADOPT _IO(PERFGROUP_IOC_TYPE, 2)
#define PERFGROUP_IOC_ENABLE _IO(PERFGROUP_IOC_TYPE, 3)
#define PERFGROUP_IOC_DISABLE _IO(PERFGROUP_IOC_TYPE, 4)
#define PERFGROUP_IOC_REFRESH _IO(PERFGROUP_IOC_TYPE, 5)
#define PERFGROUP_IOC_READ _IO(PERFGROUP_IOC_TYPE, 6)
#define PERFGROUP_IOC_STATUS _IO(PERFGROUP_IOC_TYPE, 7)
#define PERFGROUP_IOC_DESTROY _IO(PERFGROUP_IOC_TYPE, 8)
#define PERFGROUP_IOC_KEEP _IO(PERFGROUP_IOC_TYPE, 9)
#define PERFGROUP_IOC_DELETE _IO(PERFGROUP_IOC_TYPE, 10)
/* 11 always gives ENOTTY. */
#define PERFGROUP_IOC_LOCK _IO(PERFGROUP_IOC_TYPE, 12)
#define PERFGROUP_IOC_HISTORY _IO(PERFGROUP_IOC_TYPE, 13)
#define PERFGROUP_IOC_READ_WITH_REMOVED _IO(PERFGROUP_IOC_TYPE, 14)

enum perfgroup_state {
	PERFGROUP_STATE_OK, /* counted all the time that it was enabled */
	PERFGROUP_STATE_SCALED, /* counted part of it */
	PERFGROUP_STATE_NOT_COUNTED, /* enabled, but never on the PMU */
	PERFGROUP_STATE_ABSENT, /* not one of this CPU's members */
	PERFGROUP_STATE_GONE, /* right until its CPU or PMU went away */
	PERFGROUP_STATE_UNSUPPORTED, /* a CPU that came online refused it */
	PERFGROUP_STATE_ERROR, /* pinned, and lost the PMU */
};

/**
 * struct perfgroup_value - a member's totals over the time that its group was
 * enabled, modulo 2^64. Only a level ever falls.
 * @count: as counted
 * @enabled_ns: time that it should have been counting
 * @running_ns: time that it was
 * @scaled: @count, plus an estimate for the rest of @enabled_ns
 * @state: enum perfgroup_state
 * @id: &perfgroup_member.id
 */
struct perfgroup_value {
	__aligned_u64 count;
	__aligned_u64 enabled_ns;
	__aligned_u64 running_ns;
	__aligned_u64 scaled;
	__u32 state;
	__u32 id;
};

enum perfgroup_spread_flag {
	PERFGROUP_SPREAD_STRATA = 1 << 0, /* it is of &perfgroup_value.scaled, by kind of work */
	PERFGROUP_SPREAD_UP_TO_DATE = 1
				      << 1, /* which leaves no time for a later sample to fill in */
};

/**
 * struct perfgroup_spread - how much a multiplexed member's rate varies; zero, but for @flags,
 * if that is unknown. Its running time is cut into batches, and each batch's count is
 * compared with the one before. The figures only rise, so differences between two
 * samples are about the time between them.
 * @squares: the sum of the squared differences: the low 64 bits
 * @squares_high: the high 64 bits
 * @weight_ns: what to divide that by for v, the variance of a nanosecond's count.
 *	A scaled count has a variance of v * (enabled - running) * enabled / running or more.
 * @batches: the number of comparisons; wraps
 * @flags: enum perfgroup_spread_flag
 * @standstill: the share of time, in 2^-16, for which the PMU has lately stood still to rotate
 */
struct perfgroup_spread {
	__aligned_u64 squares;
	__aligned_u64 squares_high;
	__aligned_u64 weight_ns;
	__u32 batches;
	__u16 flags;
	__u16 standstill;
};

/**
 * struct perfgroup_wraps - how often each figure of a value has passed 2^64, as of
 * the sample that has it; steps do not say
 * @count: for &perfgroup_value.count
 * @enabled_ns: likewise
 * @running_ns: likewise
 * @scaled: likewise
 */
struct perfgroup_wraps {
	__u16 count;
	__u16 enabled_ns;
	__u16 running_ns;
	__u16 scaled;
};

enum perfgroup_source {
	PERFGROUP_SOURCE_CPU,
	PERFGROUP_SOURCE_TASKS, /* all the target's tasks */
	PERFGROUP_SOURCE_THREAD,
	PERFGROUP_SOURCE_CGROUP, /* with its descendants */
	PERFGROUP_SOURCE_OTHER, /* what found no account */
	PERFGROUP_SOURCE_EXITED, /* the sum of the tasks, or of a cgroup's children, that are gone */
	PERFGROUP_SOURCE_PROCESS,
};

enum perfgroup_sample_flag {
	PERFGROUP_SAMPLE_TOGETHER = 1 << 0, /* the members cover the same time */
	PERFGROUP_SAMPLE_SPREAD = 1 << 1, /* not read in one instant */
	PERFGROUP_SAMPLE_STALE = 1 << 2, /* repeats the previous values */
	PERFGROUP_SAMPLE_GONE = 1 << 3, /* exited, removed or offline */
	PERFGROUP_SAMPLE_DETACHED = 1 << 4, /* a setuid exec is not counted */
	PERFGROUP_SAMPLE_OVERFLOW = 1 << 5, /* @key is the instruction pointer */
	PERFGROUP_SAMPLE_PARTIAL = 1 << 6, /* some of its earlier counts may be in OTHER */
	PERFGROUP_SAMPLE_LIMIT = 1 << 7, /* OTHER: max_threads or max_cgroups was reached */
	PERFGROUP_SAMPLE_NO_MEMORY = 1 << 8, /* OTHER: memory, or max_memory_mb, ran out */
	PERFGROUP_SAMPLE_QUIET = 1 << 9, /* an isolated CPU ticks no more until a target runs */
	PERFGROUP_SAMPLE_UNCOUNTED = 1 << 10, /* it runs, but has lost events for good */
	PERFGROUP_SAMPLE_THROTTLED = 1 << 11, /* perf has stopped the trigger for a while */
	PERFGROUP_SAMPLE_WRAPPED = 1 << 12, /* it ends with a struct perfgroup_wraps per value */
	PERFGROUP_SAMPLE_SPREADS = 1 << 13, /* likewise a struct perfgroup_spread, before those */
	PERFGROUP_SAMPLE_TASK = 1 << 14, /* its name is the start of a struct perfgroup_task */
};

/**
 * struct perfgroup_sample - one source's totals at one time; all out
 * @size: bytes from here to the next sample; a multiple of 8
 * @source: enum perfgroup_source; skip the ones that you do not know
 * @nr_values: length of @values
 * @flags: enum perfgroup_sample_flag
 * @cpu: the source's CPU, or -1
 * @time_ns: CLOCK_MONOTONIC when it was taken
 * @tick: the tick that it belongs to; 0 in reads and overflows
 * @seq: samples that this source has streamed, this one included; a jump is loss
 * @missed: ticks that this source has missed
 * @key: a cgroup's id, a thread's or process's unique number, or an instruction pointer
 * @tid: a thread's or process's id in the pid namespace of the group's maker
 * @breaks: grows when counts go missing: hotplug, suspend, or an event reset, moved or removed
 * @values: one per member. For threads, processes and cgroups a NUL-terminated name or
 *	path follows. Later versions may add fields after that, but before any spreads or wraps.
 */
struct perfgroup_sample {
	__u32 size;
	__u16 source;
	__u16 nr_values;
	__u32 flags;
	__s32 cpu;
	__aligned_u64 time_ns;
	__aligned_u64 tick;
	__aligned_u64 seq;
	__aligned_u64 missed;
	__aligned_u64 key;
	__u32 tid;
	__u32 breaks;
	struct perfgroup_value values[];
};

/**
 * struct perfgroup_task - what follows the values with PERFGROUP_SAMPLE_TASK
 * @comm: the thread's name, or that of the process's first thread; NUL-terminated
 * @pid: the process's id, in the same pid namespace as &perfgroup_sample.tid
 */
struct perfgroup_task {
	char comm[16];
	__u32 pid;
	__u32 pad;
};

/**
 * struct perfgroup_step - the short form of a sample: the one before it, with
 * @tick and @seq one higher and these added
 * @time_ns: to the sample's time
 * @running_ns: to every value's enabled and running time
 * @counts: to each value's count and scaled count
 */
struct perfgroup_step {
	__u32 time_ns;
	__u32 running_ns;
	__u32 counts[];
};

/**
 * struct perfgroup_overflow_step - the short form of an overflow sample: the one
 * before it, with @seq one higher and a new key. A struct perfgroup_step follows.
 * @key_low: the low half of &perfgroup_sample.key
 * @key_high: its high half
 */
struct perfgroup_overflow_step {
	__u32 key_low;
	__u32 key_high;
};

/**
 * struct perfgroup_summed_steps - steps whose counts are to be shared out evenly. One struct
 * perfgroup_step follows, with their sums. If each step's time_ns follows that, as a __u32, they are
 * of a split's CPU. Otherwise the CPU was idle, and they differed only in their times and clocks.
 * @nr: the number of steps; without their times, up to PERFGROUP_MAX_IDLE_TICKS
 */
struct perfgroup_summed_steps {
	__u32 nr;
};

enum perfgroup_charges_flag {
	PERFGROUP_CHARGES_ANCESTORS = 1 << 0, /* the first key too is only an ancestor's */
};

/**
 * struct perfgroup_charges - what one thread, process or cgroup has counted itself, by CPU and
 * tick. Consecutive struct perfgroup_charge follow the keys. Add them to the last sample of
 * each key, unless that is no older than @time_ns.
 * @time_ns: when they were sent, like the time of such a source's sample
 * @tick: what their ticks are relative to
 * @cpu: &perfgroup_sample.cpu of the sources
 * @source: likewise
 * @nr_values: likewise
 * @nr_keys: length of @keys
 * @flags: enum perfgroup_charges_flag
 * @keys: &perfgroup_sample.key of the source that ran, and then of its ancestors
 */
struct perfgroup_charges {
	__aligned_u64 time_ns;
	__aligned_u64 tick;
	__s32 cpu;
	__u16 source;
	__u16 nr_values;
	__u16 nr_keys;
	__u16 flags;
	__u32 pad;
	__aligned_u64 keys[];
};

enum perfgroup_charge_flag {
	PERFGROUP_CHARGE_WIDE = 1 << 0, /* see &perfgroup_charge.words */
	PERFGROUP_CHARGE_MERGED = 1 << 1, /* it also has the counts of earlier, lost ticks */
	PERFGROUP_CHARGE_EACH = 1 << 2, /* not wide, and each of its ticks has words of its own */
};

/**
 * struct perfgroup_charge - counts that fell on one CPU
 * @tick: to add to &perfgroup_charges.tick
 * @cpu: the CPU, or -1 if that is not known
 * @ticks: how many, from @tick on. Several that share their words were idle: share those out evenly.
 * @flags: enum perfgroup_charge_flag
 * @words: the time for which all members were enabled and running, and each one's count. A wide
 *	charge has instead each member's count, enabled time and running time, as a __u64 each.
 */
struct perfgroup_charge {
	__s32 tick;
	__s16 cpu;
	__u8 ticks;
	__u8 flags;
	__u32 words[];
};

/**
 * struct perfgroup_times - what turns the times of the ticks that have just passed into spans and dates
 * @paused_ns: for how long the group has not counted, in all the pauses that have ended
 * @realtime_ns: the host's CLOCK_REALTIME less its CLOCK_MONOTONIC, modulo 2^64
 * @boottime_ns: likewise for CLOCK_BOOTTIME
 * @closed_ns: 0; or if the latest tick that was taken is one that a pause has closed, its time.
 *	The other fields are then as of that time.
 */
struct perfgroup_times {
	__aligned_u64 paused_ns;
	__aligned_u64 realtime_ns;
	__aligned_u64 boottime_ns;
	__aligned_u64 closed_ns;
};

/* Short forms that only a subscriber which asks for them is sent. */
enum perfgroup_form {
	PERFGROUP_FORM_OVERFLOW_STEPS = 1 << 0, /* PERFGROUP_A_OVERFLOW_STEPS */
	PERFGROUP_FORM_COMPACT = 1 << 1, /* PERFGROUP_A_CHARGES and PERFGROUP_A_SUMMED_STEPS */
};

#define PERFGROUP_FAMILY_NAME "perfgroup"
#define PERFGROUP_FAMILY_VERSION 1

enum {
	PERFGROUP_CMD_SUBSCRIBE = 1,
	PERFGROUP_CMD_UNSUBSCRIBE,
	PERFGROUP_CMD_GET,
	PERFGROUP_CMD_SAMPLES,

	__PERFGROUP_CMD_MAX,
	PERFGROUP_CMD_MAX = __PERFGROUP_CMD_MAX - 1
};

enum {
	PERFGROUP_A_PAD = 1,
	PERFGROUP_A_ID, /* u32 */
	PERFGROUP_A_NAME, /* string */
	PERFGROUP_A_IDS, /* u32[] */
	PERFGROUP_A_DESCRIPTION, /* binary */
	PERFGROUP_A_OWNER, /* u32: uid */
	PERFGROUP_A_READERS, /* u32: gid */
	PERFGROUP_A_CREATED, /* u64: seconds since 1970 */
	PERFGROUP_A_SEQ, /* u32: the group's count of datagrams */
	PERFGROUP_A_SAMPLE, /* struct perfgroup_sample; repeats */
	PERFGROUP_A_STEPS, /* struct perfgroup_step[], after a sample */
	PERFGROUP_A_PASSED, /* u64: all is sent up to this tick; for overflows, time */
	PERFGROUP_A_ROLL_CALL, /* flag: every live thread or cgroup is now sent again */
	PERFGROUP_A_ROLL_CALL_END, /* u32: last samples that were lost for good */
	PERFGROUP_A_EVERY, /* u32: subscribe as to a group with this many times the interval */
	PERFGROUP_A_DESCRIPTION_SIZE, /* u32: of a description that is too long for one message */
	PERFGROUP_A_OFFSET, /* u32: get the description from this byte on */
	PERFGROUP_A_ACCEPTS, /* u32: enum perfgroup_form; unknown bits are ignored */
	PERFGROUP_A_OVERFLOW_STEPS, /* struct perfgroup_overflow_step[], after a sample */
	PERFGROUP_A_CHARGES, /* struct perfgroup_charges; repeats */
	PERFGROUP_A_SUMMED_STEPS, /* struct perfgroup_summed_steps, after a sample or steps */
	PERFGROUP_A_TIMES, /* struct perfgroup_times, before each PERFGROUP_A_PASSED */

	__PERFGROUP_A_MAX,
	PERFGROUP_A_MAX = __PERFGROUP_A_MAX - 1
};

#endif
