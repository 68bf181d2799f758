// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reading a thread's counters. All of this runs in signal handlers, and writes only to the stack. */
#include <sys/syscall.h>
#include <unistd.h>

#include "api/registers.h"
#include "api/self.h"

/* A thread that is stepped by a debugger is switched out in every attempt. */
#define DIRECT_ATTEMPTS 3

/* Between the clocks of two CPUs. */
#define CLOCK_SKEW_NS 20000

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

static inline void count_set(struct perfgroup_count *count, const struct group_reading *reading,
			     size_t member)
{
	count->count = reading->counts[member];
	count->enabled_ns = reading->enabled;
	count->running_ns = reading->running;
	count->flags = 0;
	count->reserved = 0;
	count_scale(count);
}

/* Each type is scaled at its own rate; one that has never had a turn, at that of the others. */
static void count_add_core_type(struct perfgroup_count *sum, const struct group_reading *reading,
				size_t member)
{
	struct perfgroup_count part, before = *sum;

	if (sum->state == PERFGROUP_COUNT_ERROR)
		return;
	count_set(&part, reading, member);
	sum->count += part.count;
	sum->enabled_ns += part.enabled_ns;
	sum->running_ns += part.running_ns;
	count_scale(sum);
	if (before.state != PERFGROUP_COUNT_NOT_COUNTED &&
	    part.state != PERFGROUP_COUNT_NOT_COUNTED)
		sum->scaled = before.scaled + part.scaled;
}

/* A pinned group that has lost the PMU reads as empty. */
static void group_set_error(const struct self_group *group, struct perfgroup_count *counts)
{
	for (size_t i = 0; i < group->nr; i++)
		counts[group->members[i].index] =
			(struct perfgroup_count){ .state = PERFGROUP_COUNT_ERROR };
}

/* Returns 0, -ENODATA for a pinned group that has lost the PMU, or another negative errno. */
static inline int leader_read(int fd, size_t nr, struct group_reading *reading)
{
	int saved = errno, error;
	/* Not read(), in which a thread can be cancelled. */
	ssize_t size = syscall(SYS_read, fd, reading, sizeof(*reading));

	if (size == (ssize_t)((3 + nr) * sizeof(uint64_t)))
		return 0;
	error = size < 0 ? -errno : size ? -EIO : -ENODATA;
	errno = saved;
	return error;
}

/*
 * Leaves a reading only the enabled time that the thread has spent on the group's type of core.
 * The group and the clock are read one after the other, so there are two figures for the time that
 * the group has lost there. Neither is too high, and one of them is exact.
 */
static int group_leave_out_other_types(const struct self_group *group,
				       struct group_reading *reading)
{
	struct group_reading clock;
	int error = leader_read(group->clock_fd, 2, &clock);
	uint64_t lost, lag;

	if (error)
		return error;
	/* Exact if the thread is on this type, so that its time on the others stands still. */
	lost = sub_or_zero(reading->enabled - reading->running, clock.enabled - clock.running);
	if (lost || clock.running > reading->running + group->clock_lead) {
		error = leader_read(group->members->fd, group->nr, reading);
		/* Exact if it is on another, so that the group's running time stands still. */
		lag = sub_or_zero(clock.running, reading->running);
		if (lost || lag > group->clock_lead)
			lost = max_u64(lost, lag);
	}
	reading->enabled = reading->running + lost;
	return error;
}

/* For a group that has_parts. */
static noinline int group_store_parts(const struct self_group *group, struct group_reading *reading,
				      struct perfgroup_count *counts)
{
	int error = 0;

	if (group->core_type && reading->running < reading->enabled)
		error = group_leave_out_other_types(group, reading);
	for (size_t i = 0; i < group->nr && !error; i++) {
		const struct self_member *member = &group->members[i];

		if (member->is_hidden)
			continue;
		if (member->adds)
			count_add_core_type(&counts[member->index], reading, i);
		else
			count_set(&counts[member->index], reading, i);
	}
	return error;
}

/*
 * The thread's exit erases a pinned group's error, which leaves it behind its witness. That starts
 * later, and is read earlier.
 */
static int group_check_witness(const struct self_group *group)
{
	struct group_reading witness, reading;
	int error = leader_read(group->witness.fd, 2, &witness);

	error = error ?: leader_read(group->members->fd, group->nr, &reading);
	if (error || reading.enabled + CLOCK_SKEW_NS >= witness.enabled)
		return error;
	return -ENODATA;
}

/* Not inline, so that a direct read does not pay for this one's stack. */
static noinline int group_read_by_syscall(const struct self_group *group,
					  struct perfgroup_count *counts)
{
	struct group_reading reading;
	int error = leader_read(group->members->fd, group->nr, &reading);

	if (!error && !group->has_parts) {
		for (size_t i = 0; i < group->nr; i++)
			count_set(&counts[group->members[i].index], &reading, i);
		return 0;
	}
	error = error ?: group_store_parts(group, &reading, counts);
	if (error)
		group_set_error(group, counts);
	return error == -ENODATA ? 0 : error;
}

/*
 * Time on a type of core that was offline at the start has no counter, so it is estimated as time
 * off the PMU is. It is what the other types' clocks, which are read later, leave of the whole.
 */
static void self_add_missed_type(const struct perfgroup_self *self, struct perfgroup_count *counts)
{
	uint64_t missed = 0;

	for (size_t i = 0; i < self->nr_clocks; i++) {
		struct group_reading clock;

		if (leader_read(self->clocks[i].clock.fd, 2, &clock))
			return;
		missed = sub_or_zero(i ? missed : clock.enabled, clock.running);
	}
	for (size_t i = 0; i < self->nr_events && missed > self->clocks_lead; i++) {
		if (!self->misses_a_type[i] || counts[i].state == PERFGROUP_COUNT_ERROR)
			continue;
		counts[i].enabled_ns += missed;
		count_scale(&counts[i]);
	}
}

/* A caller that ignores the result must not take what was in its array for values. */
static noinline int read_fail(struct perfgroup_count *counts, size_t nr, int error)
{
	for (size_t i = 0; i < nr; i++)
		counts[i] = (struct perfgroup_count){ .state = PERFGROUP_COUNT_ERROR };
	return error;
}

/* Corrects @counts for what their groups' own readings cannot show. */
static noinline int self_amend(const struct perfgroup_self *self, struct perfgroup_count *counts)
{
	for (size_t i = 0; i < self->nr_groups && !self_is_mine(self); i++) {
		const struct self_group *group = &self->groups[i];
		int error = group->witness.is_open ? group_check_witness(group) : 0;

		if (error == -ENODATA)
			group_set_error(group, counts);
		else if (error)
			return read_fail(counts, self->nr_events, error);
	}
	if (self->misses_a_type)
		self_add_missed_type(self, counts);
	return 0;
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
	return self->needs_amending ? self_amend(self, counts) : 0;
}
