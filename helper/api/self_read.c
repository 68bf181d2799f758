// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reading a thread's counters. All of this runs in signal handlers, and writes only to the stack. */
#include <sys/syscall.h>
#include <unistd.h>

#include "api/registers.h"
#include "api/self.h"

/* A thread that is stepped by a debugger is switched out in every attempt. */
#define DIRECT_ATTEMPTS 3

enum attempt {
	ATTEMPT_DONE,
	ATTEMPT_INTERRUPTED, /* the kernel has changed a page meanwhile */
	ATTEMPT_DENIED, /* the group is off the PMU, or access to it has been switched off */
};

/*
 * Only this thread's own CPU writes the pages while it runs, in interrupts and task switches, so
 * only the compiler has to be kept in order.
 */
static inline uint32_t page_lock(const struct perf_event_mmap_page *page)
{
	uint32_t lock;

	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	lock = __atomic_load_n(&page->lock, __ATOMIC_RELAXED);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return lock;
}

/* The nanoseconds since the kernel wrote the page's times. */
static inline uint64_t page_age(const struct perf_event_mmap_page *page)
{
	uint64_t ticks = registers_clock(), mult = page->time_mult, whole;
	unsigned int shift = page->time_shift;

	if (page->cap_user_time_short) {
		uint64_t epoch = page->time_cycles;

		ticks = epoch + ((ticks - epoch) & page->time_mask);
	}
	/* In two parts, since the product has up to 96 bits. */
	whole = ticks >> shift;
	return page->time_offset + whole * mult + ((ticks - (whole << shift)) * mult >> shift);
}

static inline enum attempt page_count(const struct perf_event_mmap_page *page, uint64_t *count)
{
	uint32_t lock = page_lock(page);
	unsigned int unused = (64 - page->pmc_width) % 64U;
	uint64_t counter;

	if (!registers_counter(__atomic_load_n(&page->index, __ATOMIC_RELAXED), &counter))
		return ATTEMPT_DENIED;
	/* The kernel starts a counter below zero, and has put that into the offset. */
	*count = page->offset + ((int64_t)(counter << unused) >> unused);
	return page_lock(page) == lock ? ATTEMPT_DONE : ATTEMPT_INTERRUPTED;
}

/* A task switch changes the leader's lock, which therefore covers the group. */
static inline enum attempt group_read_directly(const struct self_group *group,
					       struct perfgroup_count *counts)
{
	const struct self_member *member = group->members, *end = member + group->nr;
	const struct perf_event_mmap_page *leader = member->page;
	uint32_t lock = page_lock(leader);
	uint64_t age, enabled, running;

	/* A member's page has an index only if its counter may be read. */
	if (!leader->index || !leader->cap_user_rdpmc || !leader->cap_user_time ||
	    !registers_are_open())
		return ATTEMPT_DENIED;
	age = page_age(leader);
	enabled = leader->time_enabled + age;
	running = leader->time_running + age;
	do {
		struct perfgroup_count *count = &counts[member->index];
		enum attempt attempt = page_count(member->page, &count->count);

		if (attempt)
			return attempt;
		/* Field by field, since gcc would build a whole struct on the stack and copy it. */
		count->enabled_ns = enabled;
		count->running_ns = running;
		count->flags = PERFGROUP_COUNT_DIRECT;
		count->reserved = 0;
		count_scale(count);
	} while (++member < end);
	return page_lock(leader) == lock ? ATTEMPT_DONE : ATTEMPT_INTERRUPTED;
}

/* Each type of core's counter is enabled while the thread runs on any, and is read at its own time. */
static void count_add_core_type(struct perfgroup_count *sum, uint64_t count, uint64_t enabled,
				uint64_t running)
{
	if (sum->state == PERFGROUP_COUNT_ERROR)
		return;
	sum->count += count;
	sum->running_ns += running;
	sum->enabled_ns = max_u64(min_u64(sum->enabled_ns, enabled), sum->running_ns);
	count_scale(sum);
}

/* A pinned group that has lost the PMU reads as empty. */
static void group_set_error(const struct self_group *group, struct perfgroup_count *counts)
{
	for (size_t i = 0; i < group->nr; i++)
		counts[group->members[i].index] =
			(struct perfgroup_count){ .state = PERFGROUP_COUNT_ERROR };
}

/* Not inline, so that a direct read does not pay for this one's stack. */
static noinline int group_read_by_syscall(const struct self_group *group,
					  struct perfgroup_count *counts)
{
	struct group_reading reading;
	int saved = errno;
	/* Not read(), in which a thread can be cancelled. */
	ssize_t size = syscall(SYS_read, group->members->fd, &reading, sizeof(reading));

	if (size != (ssize_t)((3 + group->nr) * sizeof(uint64_t))) {
		int error = size < 0 ? -errno : -EIO;

		errno = saved;
		group_set_error(group, counts);
		return size ? error : 0;
	}
	for (size_t i = 0; i < group->nr; i++) {
		const struct self_member *member = &group->members[i];
		struct perfgroup_count *count = &counts[member->index];

		if (member->adds) {
			count_add_core_type(count, reading.counts[i], reading.enabled,
					    reading.running);
			continue;
		}
		count->count = reading.counts[i];
		count->enabled_ns = member->never_scaled ? reading.running : reading.enabled;
		count->running_ns = reading.running;
		count->flags = 0;
		count->reserved = 0;
		count_scale(count);
	}
	return 0;
}

/* A caller that ignores the result must not take what was in its array for values. */
static noinline int read_fail(struct perfgroup_count *counts, size_t nr, int error)
{
	for (size_t i = 0; i < nr; i++)
		counts[i] = (struct perfgroup_count){ .state = PERFGROUP_COUNT_ERROR };
	return error;
}

int perfgroup_self_read(const struct perfgroup_self *self, struct perfgroup_count *counts,
			size_t nr)
{
	int error = self_check(self);
	bool is_mine;

	if (error || nr < self->nr_events)
		return read_fail(counts, nr, error ?: -ERANGE);
	/* Another thread's registers hold other events, or trap. */
	is_mine = self_is_mine(self);
	for (size_t i = 0; i < self->nr_groups; i++) {
		const struct self_group *group = &self->groups[i];
		enum attempt attempt = ATTEMPT_DENIED;
		int left = DIRECT_ATTEMPTS;

		if (is_mine && group->is_direct) {
			do
				attempt = group_read_directly(group, counts);
			while (attempt == ATTEMPT_INTERRUPTED && --left);
		}
		error = attempt ? group_read_by_syscall(group, counts) : 0;
		if (error)
			return read_fail(counts, self->nr_events, error);
	}
	return 0;
}
