// SPDX-License-Identifier: GPL-2.0-only
/*
 * The time for which tasks were runnable and not running. The scheduler adds that up for each task,
 * so all that is kept here is how much of it has been counted. The rest is counted when the task
 * gets a CPU, when it leaves one's queue for another's, and by a scan for tasks that are starved.
 */
#include <linux/hash.h>
#include <linux/pid_namespace.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "base/compat.h"
#include "base/stopwatch.h"
#include "split/slices.h"
#include "split/throttles.h"
#include "split/waits.h"

/*
 * A task's slot has a tag above its counted time. The tag is of the task's address too, since an
 * exec can change its pid. One that has lost its slot to another has only its present wait counted.
 */
#define SLOT_BITS 16
#define ADDRESS_BITS 13
#define TIME_BITS 44
#define SLOTS_BYTES (sizeof(atomic64_t) << SLOT_BITS)

/* Scans are this far apart at least, and take one part in so many of a CPU's time at most. */
#define SCAN_PAUSE_NS (250 * NSEC_PER_MSEC)
#define SCAN_PARTS 1000

/* Shorter waits are left for their task's next switch, since they take another CPU's lock. */
#define LEAST_SCANNED_NS NSEC_PER_MSEC
#define LEAST_MIGRATED_NS (20 * NSEC_PER_USEC)

struct pg_waits {
	struct pg_sources *sources;
	struct pg_split *split; /* or NULL */
	atomic64_t *slots;
	struct pg_throttles __percpu
		*throttles; /* NULL unless a member asks for more than the sum */
	u64 scanned_at; /* local_clock() */
	int stopped_at; /* the pid for which a scan found no room in a log, or 0 */
	int members[PG_NR_WAIT_EVENTS]; /* the index of each, or -1 */
	struct pg_probes probes;
};

#ifdef CONFIG_SCHED_INFO
/* The uncounted part of a task's waits. */
struct claim {
	atomic64_t *slot;
	s64 old, new; /* what the slot holds before and after it is counted */
	s64 ns;
};

static __always_inline atomic64_t *waits_slot(struct pg_waits *waits, struct task_struct *task)
{
	return &waits->slots[task->pid & (BIT(SLOT_BITS) - 1)];
}

static __always_inline u64 slot_value(const struct task_struct *task, u64 counted)
{
	u64 tag = (0x40 | task->pid >> SLOT_BITS) << ADDRESS_BITS | hash_ptr(task, ADDRESS_BITS);

	return tag << TIME_BITS | (counted & (BIT_ULL(TIME_BITS) - 1));
}

/*
 * Our clock is a little later than the runqueue's, so this claims too much, and the next claim
 * that much less. The slot is read first: if the task has got a CPU since, taking the claim fails.
 */
static __always_inline struct claim waits_claim(struct pg_waits *waits, struct task_struct *task,
						u64 now)
{
	struct claim claim = { .slot = waits_slot(waits, task) };
	u64 ended, queued;
	s64 present;

	claim.old = atomic64_read_acquire(claim.slot);
	ended = READ_ONCE(task->sched_info.run_delay);
	queued = READ_ONCE(task->sched_info.last_queued);
	present = queued ? max_t(s64, now - queued, 0) : 0;
	claim.new = slot_value(task, ended + present);
	if (likely(!((u64)(claim.old ^ claim.new) >> TIME_BITS)))
		claim.ns = sign_extend64(claim.new - claim.old, TIME_BITS - 1);
	else
		claim.ns =
			min_t(s64, present, now - READ_ONCE(waits->scanned_at) + LEAST_SCANNED_NS);
	return claim;
}

static __always_inline bool claim_take(const struct claim *claim)
{
	return claim->ns > 0 && atomic64_cmpxchg(claim->slot, claim->old, claim->new) == claim->old;
}

/* The member's event counts nothing, so its offset keeps the difference. Under the source's lock. */
static __always_inline void source_add(struct pg_source *source, struct pg_count *sink, int member,
				       u64 count)
{
	source->counters[member].value.total.count += count;
	source->counters[member].offset.count -= count;
	if (sink)
		sink[member].count += count;
}

/* @ns are a wait, of which @throttled were under a quota. @behind says that the CPU was not idle. */
static void waits_add_details(struct pg_waits *waits, struct pg_source *source,
			      struct pg_count *sink, u64 ns, u64 throttled, bool behind)
{
	u64 units = min_t(u64, (ns - throttled) / PERFGROUP_WAIT_UNIT_NS, S32_MAX);

	if (throttled && waits->members[PG_WAIT_THROTTLED] >= 0)
		source_add(source, sink, waits->members[PG_WAIT_THROTTLED], throttled);
	if (behind && waits->members[PG_WAIT_SQUARES] >= 0)
		source_add(source, sink, waits->members[PG_WAIT_SQUARES], units * units);
}

/* The task, which has the CPU from now on, is the one whose charge is the sink. */
static __always_inline void waits_switch(struct pg_waits *waits, struct task_struct *prev,
					 struct task_struct *next, struct pg_throttles *throttles)
{
	struct pg_source *source = waits->sources->by_cpu[smp_processor_id()];
	u64 now, throttled = 0;
	struct claim claim;

	if (!next->pid)
		return;
	now = local_clock();
	claim = waits_claim(waits, next, now);
	if (throttles && pg_throttles_reach(throttles, now - claim.ns))
		throttled =
			pg_throttles_overlap(throttles, next, now - max(claim.ns, 0LL), now, true);
	if (!claim_take(&claim) || !source)
		return;
	raw_spin_lock(&source->lock);
	if (likely(source->counting)) {
		source_add(source, source->sink, waits->members[PG_WAIT_TIME], claim.ns);
		if (throttles)
			waits_add_details(waits, source, source->sink, claim.ns, throttled,
					  prev->pid);
	}
	raw_spin_unlock(&source->lock);
}

/* The sched_switch probe: under the runqueue lock. A split's has run, as it was attached first. */
static void waits_on_switch(void *data, pg_switch_parameters(prev, next))
{
	waits_switch(data, prev, next, NULL);
}

/* Under the lock of the task's runqueue. */
static __always_inline void waits_note_throttle(struct pg_waits *waits, struct task_struct *task)
{
	const struct sched_entity *entity = pg_throttled_entity(task);

	if (unlikely(entity))
		pg_throttles_open(per_cpu_ptr(waits->throttles, task_cpu(task)), entity,
				  task_cpu(task));
}

static void waits_on_switch_in_detail(void *data, pg_switch_parameters(prev, next))
{
	struct pg_waits *waits = data;

	waits_note_throttle(waits, prev);
	waits_switch(waits, prev, next, this_cpu_ptr(waits->throttles));
}

/*
 * The sched_wakeup probe. A task that is moved while it lingers on a queue after going to sleep has
 * all that sleep taken for a wait by the scheduler. The move has left a slot without a time for it.
 */
static void waits_on_wakeup(void *data, struct task_struct *task)
{
	struct pg_waits *waits = data;

	if (waits->throttles)
		waits_note_throttle(waits, task);
	if (PG_DELAYS_DEQUEUES && unlikely(atomic64_read(waits_slot(waits, task)) == task->pid)) {
		struct claim claim = waits_claim(waits, task, cpu_clock(task_cpu(task)));

		atomic64_set(claim.slot, claim.new);
	}
}

/*
 * Counts for a task that is not running, on the CPU that it waits for. IRQs off, under RCU. Returns
 * false if that CPU's log has no room, and the claim stays for later.
 */
static bool waits_count_queued(struct pg_waits *waits, struct task_struct *task, int cpu, u64 now,
			       const struct claim *claim)
{
	struct pg_source *source = waits->sources->by_cpu[cpu];
	u64 throttled = 0;
	bool has_room;

	if (!source) {
		claim_take(claim);
		return true;
	}
	if (waits->throttles)
		throttled = pg_throttles_overlap(per_cpu_ptr(waits->throttles, cpu), task,
						 now - claim->ns, now, false);
	raw_spin_lock(&source->lock);
	has_room = !waits->split || !source->counting || pg_slices_can_log(source->split_data);
	/* With the claim taken, the task has not run since, and so cannot have ended its account. */
	if (has_room && claim_take(claim) && source->counting) {
		struct pg_count *sink = waits->split ? pg_slices_log_for(source->split_data, task) :
						       source->sink;

		source_add(source, sink, waits->members[PG_WAIT_TIME], claim->ns);
		waits_add_details(waits, source, sink, claim->ns, throttled, true);
	}
	raw_spin_unlock(&source->lock);
	return has_room;
}

/* The sched_migrate_task probe; IRQs off. The task still has its old CPU. */
static void waits_on_migration(void *data, struct task_struct *task, int to)
{
	/* It has left its queue, so there is no present wait, for which it takes a clock. */
	struct claim claim = waits_claim(data, task, 0);

	if (pg_task_is_delayed(task)) {
		atomic64_set(claim.slot, task->pid);
	} else if (claim.ns >= LEAST_MIGRATED_NS && !READ_ONCE(task->sched_info.last_queued)) {
		rcu_read_lock();
		waits_count_queued(data, task, task_cpu(task), cpu_clock(task_cpu(task)), &claim);
		rcu_read_unlock();
	}
}

/* The task_newtask probe; atomic. The pid may have been another task's. */
static void waits_on_fork(void *data, struct task_struct *child, pg_clone_flags flags)
{
	atomic64_set(waits_slot(data, child), slot_value(child, 0));
}

/* Under RCU. Returns as waits_count_queued(). */
static bool waits_scan_task(struct pg_waits *waits, struct task_struct *task)
{
	bool has_room = true;
	struct claim claim;
	u64 now;
	int cpu;

	if (!READ_ONCE(task->sched_info.last_queued) || !READ_ONCE(task->on_rq) ||
	    pg_task_is_delayed(task))
		return true;
	local_irq_disable();
	cpu = task_cpu(task);
	now = cpu_clock(cpu);
	claim = waits_claim(waits, task, now);
	/* Without the runqueue lock, the task's figures have to be the same twice. */
	smp_rmb();
	if (claim.ns >= LEAST_SCANNED_NS && claim.new == waits_claim(waits, task, now).new)
		has_room = waits_count_queued(waits, task, cpu, now, &claim);
	local_irq_enable();
	return has_room;
}

static int waits_attach(struct pg_waits *waits)
{
	struct pg_probes *probes = &waits->probes;
	int ret = pg_probe_attach(probes, task_newtask, waits_on_fork, waits);

	ret = ret ?: pg_probe_attach(probes, sched_migrate_task, waits_on_migration, waits);
	if (waits->throttles || PG_DELAYS_DEQUEUES)
		ret = ret ?: pg_probe_attach(probes, sched_wakeup, waits_on_wakeup, waits);
	if (!waits->throttles)
		return ret ?: pg_probe_attach(probes, sched_switch, waits_on_switch, waits);
	return ret ?: pg_probe_attach(probes, sched_switch, waits_on_switch_in_detail, waits);
}
#else
static bool waits_scan_task(struct pg_waits *waits, struct task_struct *task)
{
	return true;
}

static int waits_attach(struct pg_waits *waits)
{
	return -EOPNOTSUPP;
}
#endif

/**
 * pg_waits_scan() - count the waits of the tasks that are waiting now
 * @waits: the group's. While it is not counting, this keeps them from being counted later.
 *
 * Return: the nanoseconds after which to do so again; or 0 if it has to go on after a flush.
 */
u64 pg_waits_scan(struct pg_waits *waits)
{
	struct pg_stopwatch stopwatch = pg_stopwatch_start();
	int nr = waits->stopped_at ?: 1;
	struct pid *pid;

	do {
		struct task_struct *task;
		bool has_room;

		rcu_read_lock();
		pid = idr_get_next(&init_pid_ns.idr, &nr);
		task = pid_task(pid, PIDTYPE_PID);
		has_room = !task || waits_scan_task(waits, task);
		rcu_read_unlock();
		/* A CPU may have no log at all, for lack of memory. */
		if (!has_room && nr != waits->stopped_at) {
			waits->stopped_at = nr;
			return 0;
		}
		nr++;
		cond_resched();
	} while (pid);
	waits->stopped_at = 0;
	WRITE_ONCE(waits->scanned_at, local_clock());
	return max_t(u64, SCAN_PAUSE_NS, SCAN_PARTS * pg_stopwatch_read(&stopwatch));
}

/**
 * pg_waits_create() - start following waits, if a group has members for them
 * @result: gets what needs pg_waits_destroy() whatever this returns, or stays NULL
 * @sources: the group's
 * @split: the group's, or NULL
 * @refusal: says why not
 *
 * Return: 0 or a negative errno.
 */
int pg_waits_create(struct pg_waits **result, struct pg_sources *sources, struct pg_split *split,
		    struct pg_refusal *refusal)
{
	struct pg_common *common = sources->common;
	const int *members = common->spec.wait_members;
	bool has_details = members[PG_WAIT_THROTTLED] >= 0 || members[PG_WAIT_SQUARES] >= 0;
	struct pg_waits *waits;
	int ret;

	if (members[PG_WAIT_TIME] < 0)
		return 0;
	ret = pg_budget_take(&common->budget, PG_MEMORY,
			     SLOTS_BYTES + has_details * num_possible_cpus() *
						   sizeof(struct pg_throttles),
			     refusal);
	if (ret)
		return ret;
	waits = kzalloc(sizeof(*waits), PG_GFP);
	if (!waits)
		return -ENOMEM;
	*result = waits;
	waits->sources = sources;
	waits->split = split;
	memcpy(waits->members, members, sizeof(waits->members));
	waits->slots = kvzalloc(SLOTS_BYTES, PG_GFP);
	if (has_details)
		waits->throttles = alloc_percpu_gfp(struct pg_throttles, PG_GFP | __GFP_NORETRY);
	if (!waits->slots || (has_details && !waits->throttles))
		return -ENOMEM;
	return waits_attach(waits);
}

/**
 * pg_waits_destroy() - end a dead group's probes for waits, and free what they use
 * @waits: the group's, or NULL
 */
void pg_waits_destroy(struct pg_waits *waits)
{
	if (!waits)
		return;
	pg_probes_detach(&waits->probes);
	pg_probes_wait(&waits->probes);
	free_percpu(waits->throttles);
	kvfree(waits->slots);
	kfree(waits);
}
