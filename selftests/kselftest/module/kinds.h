/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KINDS_H
#define KINDS_H

#include "client.h"

enum {
	ON_CPUS,
	ON_THREAD,
	ON_PROCESS,
	BY_THREAD,
	BY_CGROUP,
	BY_SUM,
	AT_OVERFLOW,
	NR_KINDS
};

/* Each way of counting that takes a path of its own through the module. */
static inline void spec_of_kind(struct spec *spec, int kind, pid_t pid, uint64_t interval)
{
	static int cgroups;

	spec_init(spec, kind == AT_OVERFLOW ? 3 : 2);
	spec->create.interval_ns = kind == AT_OVERFLOW ? 0 : interval;
	if (kind == ON_THREAD)
		spec_on_task(spec, PERFGROUP_TARGET_THREADS, pid, PERFGROUP_CREATE_PINNED);
	if (kind == ON_PROCESS || kind == BY_SUM)
		spec_on_task(spec, PERFGROUP_TARGET_PROCESSES, pid, PERFGROUP_CREATE_INHERIT);
	if (kind == BY_THREAD || kind == BY_SUM)
		spec->create.split = kind == BY_SUM ? PERFGROUP_SPLIT_SUM : PERFGROUP_SPLIT_THREADS;
	if (kind == AT_OVERFLOW)
		spec_sample_faults(spec, 7, 0);
	if (kind == BY_CGROUP) {
		cgroups = cgroups ?: open("/sys/fs/cgroup", O_RDONLY);
		spec->create.split = PERFGROUP_SPLIT_CGROUPS;
		spec->create.cgroup_fd = cgroups;
	}
}

#endif
