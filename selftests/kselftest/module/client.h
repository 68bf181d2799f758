/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CLIENT_H
#define CLIENT_H

/* The ioctls, as a test wants them: a result or a negative errno. */

#include <errno.h>
#include <linux/perf_event.h>
#include <linux/perfgroup.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "load.h"

#define US 1000ULL
#define MS 1000000ULL
#define PARAMETERS "/sys/module/perfgroup/parameters/"

enum {
	CLOCK,
	FAULTS,
	SWITCHES,
	TASK_CLOCK,
	NR_USUAL
};

/* A create request with room for all that it points to. */
struct spec {
	struct perfgroup_create create;
	struct perfgroup_member members[PERFGROUP_MAX_MEMBERS + 1];
	uint32_t cpus[8];
	int32_t pids[2];
};

struct totals {
	uint64_t buffer[16384];
	int size;
};

#define samples_for_each(sample, totals)                                 \
	for (struct perfgroup_sample *sample = (void *)(totals)->buffer; \
	     (char *)sample < (char *)(totals)->buffer + (totals)->size; \
	     sample = (void *)((char *)sample + sample->size))

static inline int pg_open(void)
{
	return open(PERFGROUP_DEVICE, O_RDWR);
}

static inline int pg_call(int fd, unsigned long request, void *argument)
{
	int ret = ioctl(fd, request, argument);

	return ret < 0 ? -errno : ret;
}

/* @nr software members, the usual four over and over, on all CPUs. */
static inline void spec_init(struct spec *spec, int nr)
{
	static const int configs[NR_USUAL] = { PERF_COUNT_SW_CPU_CLOCK, PERF_COUNT_SW_PAGE_FAULTS,
					       PERF_COUNT_SW_CONTEXT_SWITCHES,
					       PERF_COUNT_SW_TASK_CLOCK };

	memset(spec, 0, sizeof(*spec));
	for (int i = 0; i < nr; i++) {
		spec->members[i].type = PERF_TYPE_SOFTWARE;
		spec->members[i].config = configs[i % NR_USUAL];
		spec->members[i].id = 100 + i;
	}
	spec->create.size = sizeof(spec->create);
	spec->create.members = (uintptr_t)spec->members;
	spec->create.nr_members = nr;
	spec->create.member_size = sizeof(*spec->members);
}

static inline void spec_on_cpu(struct spec *spec, int cpu)
{
	spec->cpus[cpu / 32] |= 1U << cpu % 32;
	spec->create.cpus = (uintptr_t)spec->cpus;
	spec->create.cpus_size = sizeof(spec->cpus);
}

static inline void spec_on_task(struct spec *spec, int target, pid_t pid, int flags)
{
	spec->pids[0] = pid;
	spec->create.target = target;
	spec->create.flags |= flags;
	spec->create.pids = (uintptr_t)spec->pids;
	spec->create.nr_pids = 1;
}

static inline void spec_sample_faults(struct spec *spec, uint64_t period, uint32_t limit)
{
	spec->members[0].config = PERF_COUNT_SW_PAGE_FAULTS;
	spec->members[0].period = period;
	spec->create.sample_limit = limit;
}

/* Returns the id. */
static inline int pg_create(int fd, struct spec *spec)
{
	return pg_call(fd, PERFGROUP_IOC_CREATE, &spec->create) ?: (int)spec->create.id;
}

static inline int pg_enable(int fd, int id)
{
	return pg_call(fd, PERFGROUP_IOC_ENABLE,
		       &(struct perfgroup_enable){ .size = sizeof(struct perfgroup_enable),
						   .id = id });
}

static inline int pg_start(int fd, struct spec *spec)
{
	int id = pg_create(fd, spec);

	return id < 0 ? id : pg_enable(fd, id) ?: id;
}

static inline int pg_disable(int fd, int id)
{
	return pg_call(fd, PERFGROUP_IOC_DISABLE,
		       &(struct perfgroup_ref){ sizeof(struct perfgroup_ref), id });
}

static inline int pg_destroy(int fd, int id)
{
	return pg_call(fd, PERFGROUP_IOC_DESTROY,
		       &(struct perfgroup_ref){ sizeof(struct perfgroup_ref), id });
}

static inline int pg_refresh(int fd, int id, uint32_t samples)
{
	return pg_call(fd, PERFGROUP_IOC_REFRESH,
		       &(struct perfgroup_refresh){ sizeof(struct perfgroup_refresh), id,
						    samples });
}

static inline int pg_read_with(int fd, int id, unsigned long command, struct totals *totals)
{
	struct perfgroup_read request = { sizeof(request), id, (uintptr_t)totals->buffer,
					  sizeof(totals->buffer) };

	totals->size = pg_call(fd, command, &request);
	return totals->size < 0 ? totals->size : 0;
}

static inline int pg_read(int fd, int id, struct totals *totals)
{
	return pg_read_with(fd, id, PERFGROUP_IOC_READ, totals);
}

static inline struct perfgroup_sample *first_sample(struct totals *totals)
{
	return (void *)totals->buffer;
}

/* Its size is 0 on an error. */
static inline struct perfgroup_status pg_status(int fd, int id)
{
	struct perfgroup_status status = { .size = sizeof(status), .id = id };

	return pg_call(fd, PERFGROUP_IOC_STATUS, &status) ? (struct perfgroup_status){} : status;
}

/* @readers is a gid, or -1. */
static inline int pg_keep(int fd, uint32_t id, const char *name, int readers)
{
	struct perfgroup_keep request = {
		.size = sizeof(request),
		.flags = readers < 0 ? 0 : PERFGROUP_KEEP_READERS,
		.ids = (uintptr_t)&id,
		.nr_ids = 1,
		.readers = readers < 0 ? 0 : readers,
		.description = (uintptr_t) "test",
		.description_size = 4,
	};

	memcpy(request.name, name, strnlen(name, sizeof(request.name)));
	return pg_call(fd, PERFGROUP_IOC_KEEP, &request);
}

static inline int pg_delete(int fd, const char *name)
{
	struct perfgroup_delete request = { .size = sizeof(request) };

	memcpy(request.name, name, strnlen(name, sizeof(request.name)));
	return pg_call(fd, PERFGROUP_IOC_DELETE, &request);
}

static inline int pg_adopt(int fd, int id, int cpu, const int *fds)
{
	return pg_call(fd, PERFGROUP_IOC_ADOPT,
		       &(struct perfgroup_adopt){ sizeof(struct perfgroup_adopt), id, cpu, 0,
						  (uintptr_t)fds });
}

static inline struct perf_event_attr perf_attr(const struct perfgroup_member *member)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = member->type,
		.config = member->config,
		.config1 = member->config1,
		.sample_period = member->period,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
}

/* A real perf event for a member, on @cpu or with -1 on this thread. */
static inline int perf_open(const struct perfgroup_member *member, int cpu, int leader)
{
	struct perf_event_attr attr = perf_attr(member);

	return syscall(SYS_perf_event_open, &attr, cpu < 0 ? 0 : -1, cpu, leader, 0);
}

/* Whether no total of @now is below that of @before, which may be zeroed. */
static inline bool never_fell(const struct perfgroup_sample *before,
			      const struct perfgroup_sample *now)
{
	for (int i = 0; i < before->nr_values; i++) {
		const struct perfgroup_value *a = &before->values[i], *b = &now->values[i];

		if (b->count < a->count || b->scaled < a->scaled || b->enabled_ns < a->enabled_ns ||
		    b->running_ns < a->running_ns)
			return false;
	}
	return true;
}

/* Compares the CPUs and tasks of two reads. */
static inline bool totals_never_fell(struct totals *before, struct totals *now)
{
	samples_for_each(a, before) {
		samples_for_each(b, now) {
			if (a->source == b->source && a->cpu == b->cpu &&
			    a->source <= PERFGROUP_SOURCE_TASKS && !never_fell(a, b))
				return false;
		}
	}
	return true;
}

/* Waits up to ten seconds for a condition, and evaluates to whether it came. */
#define eventually(condition)                                        \
	({                                                           \
		unsigned long long end__ = load_now() + 10000 * MS;  \
		bool met__;                                          \
		while (!(met__ = (condition)) && load_now() < end__) \
			usleep(5000);                                \
		met__;                                               \
	})

#endif
