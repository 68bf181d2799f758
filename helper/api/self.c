// SPDX-License-Identifier: LGPL-2.1-or-later
/* Opening real perf groups on the calling thread, and mapping their pages. */
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "api/c_locale.h"
#include "api/registers.h"
#include "api/self.h"
#include "event/pmu.h"
#include "event/attr.h"
#include "plan/init.h"
#include "plan/topdown.h"
#include "util/cpus.h"
#include "util/files.h"

#ifdef __aarch64__
#define ASK_FOR_ACCESS 2 /* in config1: the term "rdpmc" of Arm's core PMUs */
#else
#define ASK_FOR_ACCESS 0
#endif

__thread int opener_tid SIGNAL_SAFE;

static bool counter_is_on_core(struct context *ctx, const struct counter *counter)
{
	return counter->type == PERF_TYPE_HARDWARE || counter->type == PERF_TYPE_HW_CACHE ||
	       counter->type == PERF_TYPE_RAW ||
	       file_exists(
		       sysfs_path(ctx, "bus/event_source/devices/%s/format/rdpmc", counter->pmu));
}

/* Why the counter cannot be read directly, as far as is known before it is opened; or NULL. */
static const char *counter_why_syscall(struct context *ctx, const struct counter *counter)
{
	if (!counter_is_on_core(ctx, counter))
		return "only a core's hardware events have a counter to read";
	if (!HAVE_REGISTERS)
		return "this architecture has no direct reads";
	if (counter->hybrid)
		return "a direct read can trap if the thread moves to another type of core";
	if (counter->needs_slots)
		return "the kernel has to compute topdown events";
	if (ASK_FOR_ACCESS && !streq(file_value(ctx, "/proc/sys/kernel/perf_user_access"), "1"))
		return "the sysctl kernel.perf_user_access is not 1";
	return NULL;
}

static bool event_is_pinned(const struct event *event)
{
	return event->pinned_group || event->flags & PERFGROUP_MEMBER_PINNED;
}

/* Whether the event still means something without the kernel. The others would only read 0. */
static bool event_may_leave_out_kernel(const struct event *event)
{
	const struct counter *counter = event->counters;
	uint64_t config = counter->config[0];

	if ((event->flags | event->named) &
	    (PERFGROUP_MEMBER_EXCLUDE_USER | PERFGROUP_MEMBER_EXCLUDE_KERNEL))
		return false;
	if (counter->type == PERF_TYPE_SOFTWARE)
		return config != PERF_COUNT_SW_CONTEXT_SWITCHES &&
		       config != PERF_COUNT_SW_CPU_MIGRATIONS &&
		       config != PERF_COUNT_SW_CGROUP_SWITCHES;
	return counter->type != PERF_TYPE_TRACEPOINT;
}

/* Returns a descriptor or a negative errno. */
static int counter_try_open(const struct event *event, const struct counter *counter, int leader,
			    bool direct)
{
	struct perf_event_attr attr = attr_from_member(&(struct perfgroup_member){
		.type = counter->type,
		.flags = event->flags,
		.config = counter->config[0],
		.config1 = counter->config[1] | (direct ? ASK_FOR_ACCESS : 0),
		.config2 = counter->config[2],
		.bp_type = counter->bp_type,
	});
	long fd;

	attr.disabled = leader < 0;
	/* Without this, Arm leaves a disabled leader out when it checks that a group fits. */
	attr.enable_on_exec = attr.disabled;
	attr.pinned = leader < 0 && event_is_pinned(event);
	attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			   PERF_FORMAT_TOTAL_TIME_RUNNING;
	fd = syscall(SYS_perf_event_open, &attr, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? -errno : (int)fd;
}

/* The same, giving up what perf refuses and the caller has not asked for. */
static int counter_open(struct context *ctx, struct event *event, const struct counter *counter,
			int leader, const char **why_syscall)
{
	int fd = counter_try_open(event, counter, leader, !*why_syscall);

	if (fd == -EACCES && event_may_leave_out_kernel(event)) {
		event->flags |= PERFGROUP_MEMBER_EXCLUDE_KERNEL | PERFGROUP_MEMBER_EXCLUDE_HV;
		event->name = ctx_printf(ctx, "%s:u", event->name);
		fd = counter_try_open(event, counter, leader, !*why_syscall);
	}
	if (fd == -EOPNOTSUPP && ASK_FOR_ACCESS && !*why_syscall) {
		*why_syscall = "the PMU gives no access to such a counter";
		fd = counter_try_open(event, counter, leader, false);
	}
	if (fd == -EOPNOTSUPP && !(event->named & PERFGROUP_MEMBER_EXCLUDE_GUEST)) {
		event->flags |= PERFGROUP_MEMBER_EXCLUDE_GUEST;
		fd = counter_try_open(event, counter, leader, !*why_syscall);
	}
	return fd;
}

static int self_refuse(struct context *ctx, const struct event *event, int error, const char *why)
{
	if (error == -EACCES || error == -EPERM)
		why = "perf does not allow it: that takes CAP_PERFMON or a lower kernel.perf_event_paranoid, and no seccomp filter against it";
	else if (error == -ENOENT)
		why = pmu_why_none(ctx) ?: "this machine's PMU does not have it";
	return ctx_fail(ctx, error, "cannot count %s: %s", event->name, why ?: strerror(-error));
}

/* Returns 0 or a negative errno. */
static int clock_open(struct context *ctx, struct self_clock *clock, struct event *event,
		      const struct counter *counter, uint32_t flags)
{
	static const struct counter dummy = { .type = PERF_TYPE_SOFTWARE,
					      .config = { PERF_COUNT_SW_DUMMY } };
	const struct event leader = { .flags = flags | PERFGROUP_MEMBER_EXCLUDE_KERNEL };
	const char *why_syscall = "it never counts";

	clock->fd = counter_try_open(&leader, &dummy, -1, false);
	if (clock->fd < 0)
		return clock->fd;
	clock->member_fd = counter_open(ctx, event, counter, clock->fd, &why_syscall);
	if (clock->member_fd < 0) {
		close(clock->fd);
		return clock->member_fd;
	}
	ioctl(clock->member_fd, PERF_EVENT_IOC_DISABLE, 0);
	clock->is_open = true;
	return 0;
}

static void clock_close(const struct self_clock *clock)
{
	if (!clock->is_open)
		return;
	close(clock->member_fd);
	close(clock->fd);
}

/*
 * Returns the descriptor of the core_clock for the counter's type of core, or a negative errno. It is
 * opened before the type's events, since a pinned group that fails takes later ones with it.
 */
static int self_open_clock(struct perfgroup_self *self, struct event *event,
			   const struct counter *counter)
{
	struct core_clock *core;

	for (size_t i = 0; i < self->nr_clocks; i++) {
		if (streq(self->clocks[i].core_type, counter->pmu))
			return self->clocks[i].clock.fd;
	}
	core = APPEND(self->ctx, self->clocks, self->nr_clocks);
	if (!core)
		return ctx_error(self->ctx);
	*core = (struct core_clock){ .core_type = counter->pmu };
	return clock_open(self->ctx, &core->clock, event, counter, PERFGROUP_MEMBER_PINNED) ?:
		       core->clock.fd;
}

/* The group to join: that of its slots counter, or of its braces, or the last one of neither. */
static struct self_group *self_find_group(const struct perfgroup_self *self,
					  const struct event *event, const char *core_type,
					  const struct counter *slots)
{
	for (size_t i = self->nr_groups; i--;) {
		struct self_group *group = &self->groups[i];
		const struct event *first = group->first;

		if (!streq(group->core_type, core_type))
			continue;
		if (slots ? group->slots == slots :
		    event->braced ?
			    first->group == event->group :
			    !first->braced && !group->slots && group->nr < self->max_loose &&
				    event_is_pinned(first) == event_is_pinned(event))
			return group;
	}
	return NULL;
}

/* Why a thread cannot count @planned, as far as is known without opening it; or NULL. */
static const char *self_find_obstacle(const struct perfgroup_self *self,
				      const struct planned_member *planned, const char *core_type)
{
	const struct counter *counter = planned->counter;
	const struct event *event = planned->event;

	if (counter_is_shared(counter) || counter->level)
		return "it belongs to a package or device, not to a thread";
	if (counter_is_wait(counter))
		return "only the module counts it: use a stream";
	if (counter->chosen_cpus)
		return "a thread is counted on every CPU: drop cpu=";
	if (event->sampled)
		return "a thread is read, not sampled: drop :S";
	if (counter->needs_slots && planned->twin)
		return "a core has this counter once: name it once";
	if (planned->slots == counter && event->braced && !event->weak &&
	    self_find_group(self, event, core_type, NULL))
		return TOPDOWN_MODES_DIFFER;
	return NULL;
}

static int self_add_counter(struct perfgroup_self *self, const struct planned_member *planned,
			    size_t index, const char *why)
{
	const struct counter *counter = planned->counter;
	const char *core_type = counter->hybrid ? counter->pmu : NULL;
	const char *obstacle = self_find_obstacle(self, planned, core_type);
	struct event *event = planned->event;
	struct self_group *group = self_find_group(self, event, core_type, planned->slots);
	struct context *ctx = self->ctx;
	struct self_member *member;
	int fd = -EINVAL, clock_fd = 0;

	if (obstacle)
		return self_refuse(ctx, event, -EINVAL, obstacle);
	if (group && group->nr == PERFGROUP_MAX_MEMBERS)
		return self_refuse(ctx, event, -E2BIG, "a group has at most 64 events: split it");
	if (group && event_is_pinned(event) && !event_is_pinned(group->first))
		return self_refuse(ctx, event, -EINVAL, "only a whole group can be pinned");
	why = why ?: counter_why_syscall(ctx, counter);
	if (core_type)
		clock_fd = self_open_clock(self, event, counter);
	if (clock_fd < 0)
		return self_refuse(ctx, event, clock_fd, NULL);
	if (group)
		fd = counter_open(ctx, event, counter, group->members->fd, &why);
	if (fd == -EINVAL) {
		fd = counter_open(ctx, event, counter, -1, &why);
		if (fd >= 0 && group && event->braced && !event->weak) {
			close(fd);
			return self_refuse(
				ctx, event, -EINVAL,
				"its group does not fit on one PMU at one time: split it");
		}
		group = NULL;
	}
	if (fd < 0)
		return self_refuse(ctx, event, fd, NULL);
	if (!group)
		PUSH(ctx, self->groups, self->nr_groups,
		     ((struct self_group){ .first = event,
					   .core_type = core_type,
					   .cpus = counter->cpus,
					   .clock_fd = clock_fd,
					   .slots = planned->twin ? NULL : planned->slots }));
	group = group ?: ctx_error(ctx) ? NULL : &self->groups[self->nr_groups - 1];
	member = group ? APPEND(ctx, group->members, group->nr) : NULL;
	if (!member) {
		close(fd);
		return ctx_error(ctx);
	}
	*member = (struct self_member){
		.index = index,
		.fd = fd,
		.is_hidden = member_is_hidden(planned),
	};
	group->has_parts |= core_type || member->is_hidden;
	group->why_syscall = group->why_syscall ?: why;
	if (group->nr == 1 && event_is_pinned(event)) {
		int error = clock_open(ctx, &group->witness, event, counter, 0);

		if (error)
			return self_refuse(ctx, event, error, NULL);
		self->needs_amending = true;
	}
	return ctx_error(ctx);
}

static void group_unmap(struct self_group *group)
{
	for (struct self_member *member = group->members; member < group->members + group->nr;
	     member++) {
		if (member->page)
			munmap((void *)member->page, getpagesize());
		member->page = NULL;
	}
}

/* Returns why the group has to be read by system call after all, or NULL. */
static const char *group_map(struct self_group *group)
{
	for (size_t i = 0; i < group->nr; i++) {
		const struct perf_event_mmap_page *page =
			mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, group->members[i].fd, 0);

		if (page == MAP_FAILED)
			return "an event's page cannot be mapped: raise kernel.perf_event_mlock_kb";
		group->members[i].page = page;
		if (!page->cap_user_rdpmc)
			return "the kernel gives no access to the counters: see the PMU's rdpmc file in sysfs";
		if (!page->cap_user_time)
			return "the kernel's clock cannot be read from user space, as in many virtual machines";
	}
	return NULL;
}

/* Pages are mapped first: mapping a counter that runs can give its page a wrong offset. */
static void self_start(struct perfgroup_self *self, size_t nr_events)
{
	bool *seen = ctx_alloc(self->ctx, nr_events * sizeof(*seen));
	struct group_reading clock;

	if (!seen || ctx_error(self->ctx))
		return;
	for (size_t i = 0; i < self->nr_groups && !ctx_error(self->ctx); i++) {
		struct self_group *group = &self->groups[i];

		for (size_t j = 0; j < group->nr; j++) {
			group->members[j].adds = seen[group->members[j].index];
			seen[group->members[j].index] |= !group->members[j].is_hidden;
		}
		group->why_syscall = group->why_syscall ?: group_map(group);
		group->is_direct = !group->why_syscall;
		self->why_syscall = self->why_syscall ?: group->why_syscall;
		if (!group->is_direct)
			group_unmap(group);
	}
	/* Clocks start first and are read last, so that they see all of the time on other types. */
	for (size_t i = 0; i < self->nr_clocks; i++)
		ioctl(self->clocks[i].clock.fd, PERF_EVENT_IOC_ENABLE, 0);
	for (size_t i = 0; i < self->nr_groups && !ctx_error(self->ctx); i++) {
		if (ioctl(self->groups[i].members->fd, PERF_EVENT_IOC_ENABLE, 0))
			self_refuse(self->ctx, self->groups[i].first, -errno, NULL);
	}
	for (size_t i = 0; i < self->nr_groups; i++) {
		struct self_group *group = &self->groups[i];

		if (group->core_type && read(group->clock_fd, &clock, sizeof(clock)) > 0)
			group->clock_lead = clock.running;
		if (group->witness.is_open)
			ioctl(group->witness.fd, PERF_EVENT_IOC_ENABLE, 0);
	}
	if (self->nr_clocks && read(self->clocks->clock.fd, &clock, sizeof(clock)) > 0)
		self->clocks_lead = clock.enabled;
}

/* A child of fork() has neither the counters nor their pages, and finds out without a system call. */
static int self_mark_owner(struct perfgroup_self *self)
{
	uintptr_t *owner = mmap(NULL, sizeof(*owner), PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (owner == MAP_FAILED)
		return ctx_out_of_memory(self->ctx);
	self->owner = owner;
	*owner = (uintptr_t)&opener_tid;
	if (madvise(owner, sizeof(*owner), MADV_WIPEONFORK))
		return ctx_fail(self->ctx, -errno, "cannot guard the handle against fork(): %m");
	opener_tid = gettid();
	self->tid = opener_tid;
	prctl(PR_GET_NAME, self->comm);
	return 0;
}

/* Closes the events. The handle's memory, and so its message, stay. */
static void self_stop(struct perfgroup_self *self)
{
	for (size_t i = 0; i < self->nr_groups; i++) {
		struct self_group *group = &self->groups[i];

		/*
		 * A child's copies of the descriptors would keep the events on the PMU. In the child,
		 * something else may have been mapped at the pages' addresses.
		 */
		if (*self->owner && group->nr) {
			ioctl(group->members->fd, PERF_EVENT_IOC_DISABLE, 0);
			group_unmap(group);
		}
		for (size_t j = group->nr; j--;)
			close(group->members[j].fd);
		clock_close(&group->witness);
	}
	for (size_t i = 0; i < self->nr_clocks; i++)
		clock_close(&self->clocks[i].clock);
	self->nr_groups = 0;
	self->nr_clocks = 0;
}

/* All the counters to open, each after its leader. */
static struct member_list self_list_members(struct context *ctx, const struct events *events)
{
	struct member_list list = {};

	for (size_t i = 0; i < events->nr && !ctx_error(ctx); i++) {
		struct event *event = &events->event[i];

		if (tool_is_resctrl(event->tool))
			self_refuse(ctx, event, -EINVAL,
				    "it is no counter: use 'perfgroup stat -t TID'");
		if (event->tool)
			self_refuse(ctx, event, -EINVAL, "it is no counter: use task-clock");
		if (event->absent)
			self_refuse(ctx, event, -ENODEV, "no CPU of its type is online");
		for (size_t j = 0; j < event->nr_counters; j++)
			PUSH(ctx, list.member, list.nr,
			     ((struct planned_member){ .event = event,
						       .counter = &event->counters[j] }));
	}
	return topdown_arrange(ctx, list);
}

/* Whether it is for the type of core that the thread is on. */
static bool group_is_here(const struct self_group *group)
{
	int cpu = sched_getcpu();
	struct cpus cpus = {};

	return !group->core_type ||
	       (cpu >= 0 && cpus_parse(&cpus, group->cpus) && cpus_next(&cpus, cpu) == cpu);
}

/* Enables the group for a moment. */
static bool group_gets_on_pmu(const struct self_group *group)
{
	struct group_reading reading = {};
	int leader = group->members->fd;
	ssize_t size;

	ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
	ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
	size = read(leader, &reading, sizeof(reading));
	return size > 0 && reading.running == reading.enabled;
}

/*
 * Perf accepts any group that fits an empty PMU. If the NMI watchdog or a pinned event holds a
 * counter, such a group never runs, so the groups that the caller has not asked for are tried.
 * The limit that this finds also applies to the types of core that cannot be tried from here.
 */
static bool self_wants_smaller_groups(struct perfgroup_self *self)
{
	for (size_t i = 0; i < self->nr_groups && self->max_loose > 1; i++) {
		const struct self_group *group = &self->groups[i];

		if (group->nr == 1 || group->first->braced || group->slots ||
		    !group_is_here(group) || event_is_pinned(group->first) ||
		    group_gets_on_pmu(group))
			continue;
		self->max_loose = min_u64(self->max_loose, group->nr) - 1;
		return true;
	}
	return false;
}

static int self_open(struct perfgroup_self *self, const char *events, unsigned int flags)
{
	const char *why = flags == PERFGROUP_SELF_DIRECT ?
				  NULL :
				  "the program has not asked for PERFGROUP_SELF_DIRECT";
	int32_t calling_thread = 0;
	struct plan_spec spec = {
		.pids_are_threads = true,
		.is_own_thread = true,
		.pids = &calling_thread,
		.nr_pids = 1,
	};
	struct context *ctx = self->ctx;
	struct member_list list;
	struct plan plan;

	if (flags & ~(PERFGROUP_SELF_SYSCALL | PERFGROUP_SELF_DIRECT))
		return ctx_fail(ctx, -EINVAL, "the flags %#x are unknown", flags);
	strvec_add(ctx, &spec.expressions, events ?: "");
	strvec_add(ctx, &spec.filters, "");
	if (ctx_error(ctx) || plan_init(ctx, &plan, &spec) || self_mark_owner(self))
		return ctx_error(ctx);
	list = self_list_members(ctx, &plan.events);
	self->max_loose = PERFGROUP_MAX_MEMBERS;
	do {
		self_stop(self);
		for (size_t i = 0; i < list.nr && !ctx_error(ctx); i++)
			self_add_counter(self, &list.member[i],
					 list.member[i].event - plan.events.event, why);
	} while (!ctx_error(ctx) && self_wants_smaller_groups(self));
	self->events = ctx_alloc(ctx, plan.events.nr * sizeof(*self->events));
	for (size_t i = 0; i < plan.events.nr && !ctx_error(ctx); i++) {
		const struct event *event = &plan.events.event[i];

		self->events[i] = (struct perfgroup_event){
			.name = event->name,
			.unit = event->counters->unit ?: "",
			.scale = event->counters->scale,
		};
		if (event->misses_a_type && !self->misses_a_type)
			self->misses_a_type = ctx_alloc(ctx, plan.events.nr * sizeof(bool));
		if (self->misses_a_type)
			self->misses_a_type[i] = event->misses_a_type;
		self->needs_amending |= event->misses_a_type;
	}
	self_start(self, plan.events.nr);
	self->nr_events = ctx_error(ctx) ? 0 : plan.events.nr;
	return ctx_error(ctx);
}

int perfgroup_self_open(struct perfgroup_self **self, const char *events, unsigned int flags)
{
	struct context *ctx = ctx_new(NULL, NULL);
	locale_t locale;

	*self = ctx ? ctx_alloc(ctx, sizeof(**self)) : NULL;
	if (!*self) {
		if (ctx)
			ctx_free(ctx);
		return -ENOMEM;
	}
	(*self)->ctx = ctx;
	locale = c_locale_enter();
	if (self_open(*self, events, flags))
		self_stop(*self);
	c_locale_leave(locale);
	return ctx_error(ctx);
}

size_t perfgroup_self_nr_events(const struct perfgroup_self *self)
{
	return self ? self->nr_events : 0;
}

const struct perfgroup_event *perfgroup_self_event(const struct perfgroup_self *self, size_t index)
{
	return index < perfgroup_self_nr_events(self) ? &self->events[index] : NULL;
}

const char *perfgroup_self_why_syscall(const struct perfgroup_self *self)
{
	return perfgroup_self_nr_events(self) ? self->why_syscall : "nothing is being counted";
}

const char *perfgroup_self_error(const struct perfgroup_self *self)
{
	if (!self)
		return "out of memory";
	if (self->nr_events && !*self->owner)
		return "the counters are the parent's: open new ones after fork()";
	return self->nr_events && !self->has_failed ? "" : ctx_message(self->ctx)->text;
}

void perfgroup_self_close(struct perfgroup_self *self)
{
	if (!self)
		return;
	self_stop(self);
	if (self->owner)
		munmap((void *)self->owner, sizeof(*self->owner));
	ctx_free(self->ctx);
}
