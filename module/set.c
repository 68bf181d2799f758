// SPDX-License-Identifier: GPL-2.0-only
/* Reading a set: in its own tick, by one IPI, or at last by the sleeping read. */
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "charge.h"
#include "fold.h"
#include "group.h"
#include "row.h"
#include "tasks.h"

/* How often to follow a thread that has moved on before the IPI landed. */
#define MAX_CHASES 8

#define RING_SPAN_NS (250 * NSEC_PER_MSEC)
#define RING_MIN_SLOTS 16
#define RING_BUSY_BYTES SZ_1M /* for overflows and switches, whose rate nobody knows */
#define RING_MAX_BYTES SZ_4M

struct visit_request {
	struct pg_group *group;
	struct pg_set *set;
	enum pg_visit visit;
	int elsewhere;
};

/* IRQs off. */
int pg_set_snapshot(struct pg_set *set, int *elsewhere)
{
	int ret;

	lockdep_assert_held(&set->lock);
	if (!set->events)
		return -ENODEV;
	ret = pg_snapshot(set->events, set->group->spec.nr_events, set->readings, elsewhere);
	if (ret)
		return ret;
	pg_fold(set, set->readings);
	set->flags = 0;
	return 0;
}

static __always_inline void fill_header(struct pg_set *set, struct perfgroup_sample *sample,
					bool whole)
{
	struct pg_group *group = set->group;
	unsigned int nr = group->spec.nr_members;

	sample->size = pg_sample_size(nr);
	sample->source = PERFGROUP_SOURCE_CPU;
	sample->nr_values = nr;
	sample->flags = set->flags;
	sample->cpu = set->cpu;
	sample->time_ns = set->time;
	sample->tick = 0;
	sample->seq = set->seq;
	sample->missed = set->missed;
	sample->key = 0;
	sample->tid = 0;
	sample->breaks = set->breaks;
	if (whole || group->real)
		sample->flags |= PERFGROUP_SAMPLE_TOGETHER;
	if (set->gone)
		sample->flags |= PERFGROUP_SAMPLE_GONE;
	if (set->cpu < 0) {
		sample->source = PERFGROUP_SOURCE_TASKS;
		sample->flags |= pg_tasks_flags(group);
	} else if (unlikely(group->tasks) && READ_ONCE(group->tasks->detached)) {
		sample->flags |= PERFGROUP_SAMPLE_DETACHED;
	}
}

/* Any context. */
void pg_set_fill(struct pg_set *set, struct perfgroup_sample *sample)
{
	fill_header(set, sample,
		    pg_values_fill(sample->values, set->values, set->group->spec.nr_members));
}

/* Any context. */
void pg_set_publish(struct pg_set *set)
{
	pg_ring_publish(&set->ring);
	pg_worker_request(&set->group->worker,
			  pg_ring_is_filling(&set->ring) ? PG_FLUSH_NOW : PG_FLUSH);
}

/* Hard IRQ. */
void pg_set_push_tick(struct pg_set *set, u64 number)
{
	struct perfgroup_sample *sample;

	if (number <= set->last_tick)
		return;
	if (set->charge)
		pg_charge_stamp(set, number);
	set->missed += number - set->last_tick - 1;
	set->last_tick = number;
	set->due = false;
	set->seq++;
	sample = pg_ring_reserve(&set->ring);
	if (sample) {
		pg_set_fill(set, sample);
		sample->tick = number;
	} else {
		set->lost++;
	}
	pg_set_publish(set);
}

/* Hard IRQ. */
static void tick_fire(struct pg_tick *tick, u64 number, u64 now)
{
	struct pg_set *set = container_of(tick, struct pg_set, tick);

	raw_spin_lock(&set->lock);
	if (likely(!pg_set_snapshot(set, &set->home))) {
		set->time = now;
		if (set->charge)
			pg_charge_flush(set);
		pg_set_push_tick(set, number);
	} else {
		set->due = true;
		pg_worker_request(&set->group->worker, PG_SERVICE);
	}
	raw_spin_unlock(&set->lock);
}

/* With the set's lock held and its totals up to date. */
static void finish_visit(struct pg_set *set, enum pg_visit visit, u64 now)
{
	set->time = max(set->time, now);
	set->visited = true;
	if (set->charge) {
		pg_charge_flush(set);
		pg_ring_publish(&set->ring);
	}
	if (visit == PG_VISIT_TICK)
		pg_set_push_tick(set, pg_group_tick_at(set->group, now));
	else if (visit != PG_VISIT_READ)
		WRITE_ONCE(set->counting, visit == PG_VISIT_START);
}

/* IRQs off; usually an IPI handler. */
static void visit_here(void *data)
{
	struct visit_request *request = data;
	struct pg_set *set = request->set ?: request->group->set_of_cpu[smp_processor_id()];
	int elsewhere = -1;

	raw_spin_lock(&set->lock);
	if (!pg_set_snapshot(set, &elsewhere))
		finish_visit(set, request->visit, ktime_get_ns());
	else if (request->set)
		request->elsewhere = elsewhere;
	raw_spin_unlock(&set->lock);
}

static void visit_sleeping(struct pg_set *set, enum pg_visit visit)
{
	u64 start = ktime_get_ns();

	raw_spin_lock_irq(&set->lock);
	set->flags = PERFGROUP_SAMPLE_SPREAD;
	raw_spin_unlock_irq(&set->lock);
	pg_rows_read(set, set->group->readings);
	raw_spin_lock_irq(&set->lock);
	/* A snapshot clears the flag: it has found the thread meanwhile, and newer figures. */
	if (set->flags)
		pg_fold(set, set->group->readings);
	finish_visit(set, visit, start);
	raw_spin_unlock_irq(&set->lock);
}

/* The rule that rules out deadlock: only here may an IPI be waited for. */
static void assert_may_wait(struct pg_group *group)
{
	might_sleep();
	lockdep_assert_irqs_enabled();
	lockdep_assert_held(&group->lock);
}

void pg_set_visit(struct pg_set *set, enum pg_visit visit)
{
	struct visit_request request = { .set = set, .visit = visit, .elsewhere = set->cpu };

	assert_may_wait(set->group);
	if (list_empty(&set->rows))
		return;
	set->visited = false;
	for (int chase = 0; set->events && chase < MAX_CHASES; chase++) {
		/* What is not running, on an offline CPU say, can be read from anywhere. */
		if (request.elsewhere < 0 ||
		    smp_call_function_single(request.elsewhere, visit_here, &request, 1)) {
			local_irq_disable();
			visit_here(&request);
			local_irq_enable();
		}
		if (set->visited)
			return;
	}
	visit_sleeping(set, visit);
}

/* One IPI for each of the group's other CPUs, all at once. */
void pg_set_visit_all(struct pg_group *group, enum pg_visit visit)
{
	struct visit_request request = { .group = group, .visit = visit };
	struct pg_set *set;

	assert_may_wait(group);
	pg_for_each_set(set, group)
		set->visited = false;
	if (group->sets->next && !group->uncore)
		on_each_cpu_mask(group->spec.cpus, visit_here, &request, true);
	pg_for_each_set(set, group) {
		if (!set->visited)
			pg_set_visit(set, visit);
	}
}

/* The totals as of the last visit or tick. */
void pg_set_read(struct pg_set *set, struct perfgroup_sample *sample)
{
	raw_spin_lock_irq(&set->lock);
	pg_set_fill(set, sample);
	sample->seq += atomic_read(&set->dropped);
	raw_spin_unlock_irq(&set->lock);
}

struct read_request {
	struct pg_set *set;
	struct perfgroup_sample *sample;
	bool done;
};

/* IRQs off; perhaps an IPI handler. While the set has events, all of its group is there. */
static __always_inline void read_here(void *data)
{
	struct read_request *request = data;
	struct pg_set *set = request->set;
	int elsewhere;

	raw_spin_lock(&set->lock);
	if (set->counting && set->events &&
	    !pg_snapshot(set->events, set->group->spec.nr_events, set->readings, &elsewhere)) {
		set->flags = 0;
		set->time = ktime_get_ns();
		fill_header(set, request->sample,
			    pg_fold_and_fill(set, set->readings, request->sample->values));
		request->sample->seq += atomic_read(&set->dropped);
		request->done = true;
	}
	raw_spin_unlock(&set->lock);
}

/*
 * A visit and a read in one step, for a set that has no charge. It needs only
 * RCU, and fails unless the set is counting and no other CPU is running it.
 */
bool pg_set_read_here(struct pg_set *set, struct perfgroup_sample *sample)
{
	struct read_request request = { set, sample };

	if (set->cpu >= 0 && set->cpu != raw_smp_processor_id())
		return false;
	local_irq_disable();
	read_here(&request);
	local_irq_enable();
	return request.done;
}

/* The same by one IPI, for a CPU's set. */
bool pg_set_read_there(struct pg_set *set, struct perfgroup_sample *sample)
{
	struct read_request request = { set, sample };

	assert_may_wait(set->group);
	if (set->cpu >= 0 && set->counting && set->events)
		smp_call_function_single(set->cpu, read_here, &request, 1);
	return request.done;
}

/* Gives every member that the set's CPU has this fault, or with 0 a fresh start. */
void pg_set_mark(struct pg_set *set, u32 fault)
{
	const struct pg_spec *spec = &set->group->spec;

	raw_spin_lock_irq(&set->lock);
	for (unsigned int i = 0; i < spec->nr_members; i++) {
		u32 *old = &set->values[i].fault;

		/* An error has left a hole in the totals, so it stays. */
		if (!pg_spec_is_on_cpu(spec, i, set->cpu))
			*old = PERFGROUP_STATE_ABSENT;
		else if (*old != PERFGROUP_STATE_ERROR)
			*old = fault;
	}
	set->gone = fault == PERFGROUP_STATE_GONE;
	set->breaks += set->group->started;
	raw_spin_unlock_irq(&set->lock);
}

struct pg_set *pg_set_alloc(struct pg_group *group, int cpu, struct perfgroup_error *error)
{
	const struct pg_spec *spec = &group->spec;
	unsigned int nr = spec->nr_events;
	struct pg_set *set;
	size_t size = sizeof(*set) + nr * (sizeof(*set->values) + sizeof(*set->readings));
	int ret = pg_budget_take_memory(&group->budget, size, error);

	if (ret)
		return ERR_PTR(ret);
	set = kzalloc_node(size, GFP_KERNEL_ACCOUNT, cpu < 0 ? NUMA_NO_NODE : cpu_to_node(cpu));
	if (!set)
		return ERR_PTR(-ENOMEM);
	set->values = (void *)(set + 1);
	set->readings = (void *)(set->values + nr);
	for (unsigned int i = 0; i < spec->nr_members; i++) {
		set->values[i].level = spec->members[i].user.flags & PERFGROUP_MEMBER_LEVEL;
		set->values[i].id = spec->members[i].user.id;
	}
	raw_spin_lock_init(&set->lock);
	INIT_LIST_HEAD(&set->rows);
	pg_tick_setup(&set->tick, tick_fire);
	set->group = group;
	set->cpu = cpu;
	set->home = cpu;
	return set;
}

/* Apart from the set, so that CPUs that are possible but never come cost little. */
int pg_set_alloc_ring(struct pg_set *set, struct perfgroup_error *error)
{
	const struct pg_spec *spec = &set->group->spec;
	u32 slot_size = pg_sample_size(spec->nr_members) + (spec->split ? TASK_COMM_LEN : 0);
	u32 slots = 0;
	int ret;

	if (pg_set_was_used(set))
		return 0;
	if (spec->interval)
		slots = div64_u64(RING_SPAN_NS, spec->interval) + RING_MIN_SLOTS;
	if (spec->split || pg_spec_period(spec))
		slots = max(slots, RING_BUSY_BYTES / 2 / slot_size);
	if (slots) {
		slots = roundup_pow_of_two(min(slots, RING_MAX_BYTES / 2 / slot_size));
		ret = pg_budget_take_memory(&set->group->budget, slots * slot_size, error);
		if (ret)
			return ret;
		set->ring.slots =
			kvzalloc_node(slots * slot_size, GFP_KERNEL_ACCOUNT,
				      set->cpu < 0 ? NUMA_NO_NODE : cpu_to_node(set->cpu));
		if (!set->ring.slots || (spec->split && pg_charge_alloc(set))) {
			pg_budget_give_memory(&set->group->budget, slots * slot_size);
			kvfree(set->ring.slots);
			set->ring.slots = NULL;
			return -ENOMEM;
		}
		set->ring.mask = slots - 1;
	}
	set->ring.slot_size = slot_size;
	return 0;
}

void pg_set_free(struct pg_set *set)
{
	kfree(set->charge);
	kvfree(set->ring.slots);
	kfree_rcu(set, rcu);
}
