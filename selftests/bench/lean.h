/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef LEAN_H
#define LEAN_H

/* What the BPF peer shares with its loader. */

#include <linux/types.h>

#define LEAN_MEMBERS 4
#define LEAN_ACCOUNTS 8192
#define LEAN_STEPS 4096

/* Only the leader's times are kept: the members are one perf group. */
struct lean_totals {
	__u64 enabled;
	__u64 running;
	__u64 counts[LEAN_MEMBERS];
};

/* The differences from the sample before: as many bytes as a struct perfgroup_step. */
struct lean_step {
	__u32 time;
	__u32 running;
	__u32 counts[LEAN_MEMBERS];
};

struct lean_log {
	__u64 written;
	__u64 time;
	struct lean_totals last;
	struct lean_step steps[LEAN_STEPS];
};

#endif
