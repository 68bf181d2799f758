// SPDX-License-Identifier: GPL-2.0-only
/*
 * Attribution: at each task switch, charge what a CPU has counted since the
 * last one to whoever ran. This runs under the runqueue lock, so it touches
 * nothing but its own CPU's set, and leaves the tables to the worker.
 *
 * A charge is a ring slot that holds differences, not totals. It stays open
 * until the next tick or read, and takes that key's further charges meanwhile.
 */
#include <linux/hash.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "account.h"
#include "cgroups.h"
#include "charge.h"
#include "tasks.h"

#define INDEX_BITS 9

static_assert(PID_MAX_LIMIT <= 1 << PG_KEY_PID_BITS);

struct pg_charge {
	u64 key; /* of the running task; written only by the set's CPU */
	u32 tid;
	bool spilled;
	u32 index[1 << INDEX_BITS]; /* by hash of the key: where its open slot may be */
	struct {
		struct pg_count charged; /* the set's totals at the last charge */
		struct pg_count spill; /* what the ring had no room for */
	} members[];
};

int pg_charge_alloc(struct pg_set *set)
{
	set->charge = kzalloc_node(struct_size(set->charge, members, set->group->spec.nr_members),
				   GFP_KERNEL_ACCOUNT, cpu_to_node(set->cpu));
	return set->charge ? 0 : -ENOMEM;
}

static u64 key_of(struct pg_group *group, struct task_struct *task)
{
	if (group->spec.split == PERFGROUP_SPLIT_CGROUPS)
		return pg_cgroups_key(group->cgroups, task);
	if (group->tasks && !test_bit(task->pid, group->tasks->followed))
		return PG_KEY_NOBODY;
	return group->spec.split == PERFGROUP_SPLIT_SUM ? PG_KEY_SUM : pg_thread_key(task);
}

/* The tid is taken now: by its last switch, a thread has given up all but its global one. */
static void begin_turn(struct pg_set *set, struct task_struct *task, u64 key)
{
	const struct pg_spec *spec = &set->group->spec;

	set->charge->key = key;
	if (spec->split == PERFGROUP_SPLIT_THREADS && key != PG_KEY_NOBODY)
		set->charge->tid = spec->pid_ns == &init_pid_ns ?
					   task->pid :
					   task_pid_nr_ns(task, spec->pid_ns);
}

static struct perfgroup_sample *open_slot(struct pg_set *set, u64 key)
{
	u32 *position = &set->charge->index[hash_64(key, INDEX_BITS)];
	struct pg_ring *ring = &set->ring;
	struct perfgroup_sample *slot = pg_ring_slot(ring, *position);

	if (*position - ring->head < ring->open - ring->head && slot->key == key)
		return slot;
	*position = ring->open;
	slot = pg_ring_reserve(ring);
	if (!slot)
		return NULL;
	slot->source = PERFGROUP_SOURCE_OTHER;
	slot->flags = 0;
	slot->tick = set->last_tick + 1;
	slot->key = key;
	slot->tid = 0;
	for (unsigned int i = 0; i < set->group->spec.nr_members; i++)
		slot->values[i] = (struct perfgroup_value){};
	*(char *)&slot->values[set->group->spec.nr_members] = '\0';
	return slot;
}

static __always_inline void add_to_slot(struct perfgroup_value *value, const struct pg_count *more)
{
	value->count += more->count;
	value->enabled_ns += more->enabled;
	value->running_ns += more->running;
}

static void name_slot(struct pg_set *set, struct perfgroup_sample *slot, bool dead)
{
	/* The worker flushes for a CPU that is offline, and is not who ran there. */
	if (set->cpu == smp_processor_id())
		memcpy(&slot->values[set->group->spec.nr_members], current->comm, TASK_COMM_LEN);
	slot->tid = set->charge->tid ?: slot->tid;
	if (dead)
		slot->flags = PERFGROUP_SAMPLE_GONE;
}

static void end_turn(struct pg_set *set, bool dead)
{
	const struct pg_spec *spec = &set->group->spec;
	struct pg_charge *charge = set->charge;
	bool wanted = charge->key != PG_KEY_NOBODY && set->counting;
	struct perfgroup_sample *slot = wanted ? open_slot(set, charge->key) : NULL;

	for (unsigned int i = 0; i < spec->nr_members; i++) {
		struct pg_count *charged = &charge->members[i].charged;
		const struct pg_count *total = &set->values[i].total;
		struct pg_count more = {
			.count = total->count - charged->count,
			.enabled = total->enabled - charged->enabled,
			.running = total->running - charged->running,
		};

		*charged = *total;
		if (likely(slot))
			add_to_slot(&slot->values[i], &more);
		else if (wanted)
			pg_count_add(&charge->members[i].spill, &more);
	}
	if (!wanted)
		return;
	if (unlikely(!slot)) {
		charge->spilled = true;
		if (dead)
			pg_accounts_request_sweep(set->group);
	} else if (spec->split == PERFGROUP_SPLIT_THREADS) {
		name_slot(set, slot, dead);
	}
	if (dead || unlikely(pg_ring_is_filling(&set->ring)))
		pg_set_publish(set);
}

static void unspill(struct pg_set *set)
{
	struct perfgroup_sample *slot = open_slot(set, PG_KEY_OTHER);
	struct pg_charge *charge = set->charge;

	if (!slot)
		return;
	for (unsigned int i = 0; i < set->group->spec.nr_members; i++) {
		add_to_slot(&slot->values[i], &charge->members[i].spill);
		charge->members[i].spill = (struct pg_count){};
	}
	charge->spilled = false;
}

/* IRQs off, after a snapshot. Whoever runs is charged, and looked at anew. */
void pg_charge_flush(struct pg_set *set)
{
	end_turn(set, false);
	if (unlikely(set->charge->spilled))
		unspill(set);
	if (set->cpu == smp_processor_id())
		begin_turn(set, current, key_of(set->group, current));
}

/* Hard IRQ. Open charges belong to the tick that closes them, however late it is. */
void pg_charge_stamp(struct pg_set *set, u64 tick)
{
	for (u32 position = set->ring.head; position != set->ring.open; position++)
		pg_ring_slot(&set->ring, position)->tick = tick;
}

static __always_inline void change_turn(struct pg_group *group, struct task_struct *next, bool dead)
{
	struct pg_set *set = group->set_of_cpu[smp_processor_id()];
	int elsewhere;
	u64 key;

	/* Only this CPU can have started the count, after the set got its charge. */
	if (!set || !READ_ONCE(set->counting))
		return;
	key = key_of(group, next);
	if (key == set->charge->key)
		return;
	raw_spin_lock(&set->lock);
	if (!pg_set_snapshot(set, &elsewhere))
		end_turn(set, dead && group->spec.split == PERFGROUP_SPLIT_THREADS);
	begin_turn(set, next, key);
	raw_spin_unlock(&set->lock);
}

/* The sched_switch probe: under the runqueue lock, IRQs off. */
void pg_charge_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state)
{
	change_turn(data, next, prev_state & TASK_DEAD);
}

/* Atomic. The running task may have become somebody else without a switch. */
void pg_charge_current(struct pg_group *group)
{
	unsigned long flags;

	local_irq_save(flags);
	change_turn(group, current, false);
	local_irq_restore(flags);
}
