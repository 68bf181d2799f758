// SPDX-License-Identifier: GPL-2.0-only
/*
 * Attribution: at each task switch, charge what a CPU has counted since the
 * last one to whoever ran. This runs under the runqueue lock, so it touches
 * nothing but its own CPU's source, and leaves the tables to the worker.
 *
 * A charge is a ring slot that holds differences, not totals. It stays open
 * until the next tick or read, and takes that key's further charges meanwhile.
 */
#include <linux/hash.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "source/sample.h"
#include "split/split.h"

static struct pg_slice *slice_of(struct pg_source *source)
{
	return source->split_data;
}

/* The tid is taken now: by its last switch, a thread has given up all but its global one. */
static void slice_begin(struct pg_source *source, struct task_struct *task, u64 key)
{
	const struct pg_spec *spec = &source->common->spec;

	slice_of(source)->key = key;
	if (spec->split == PERFGROUP_SPLIT_THREADS && key != PG_KEY_NOBODY)
		slice_of(source)->tid = spec->pid_ns == &init_pid_ns ?
						task->pid :
						task_pid_nr_ns(task, spec->pid_ns);
}

static struct perfgroup_sample *open_slot(struct pg_source *source, u64 key)
{
	u32 *position = &slice_of(source)->index[hash_64(key, 9)];
	struct pg_ring *ring = &source->ring;
	struct perfgroup_sample *slot = pg_ring_slot(ring, *position);

	if (*position - ring->head < ring->open - ring->head && slot->key == key)
		return slot;
	*position = ring->open;
	slot = pg_ring_reserve(ring);
	if (!slot)
		return NULL;
	slot->source = PERFGROUP_SOURCE_OTHER;
	slot->flags = 0;
	slot->tick = source->last_tick + 1;
	slot->key = key;
	slot->tid = 0;
	for (unsigned int i = 0; i < source->common->spec.nr_members; i++)
		slot->values[i] = (struct perfgroup_value){};
	*(char *)&slot->values[source->common->spec.nr_members] = '\0';
	return slot;
}

static __always_inline void add_to_slot(struct perfgroup_value *value, const struct pg_count *more)
{
	value->count += more->count;
	value->enabled_ns += more->enabled;
	value->running_ns += more->running;
}

static void name_slot(struct pg_source *source, struct perfgroup_sample *slot, bool dead)
{
	/* The worker flushes for a CPU that is offline, and is not who ran there. */
	if (source->cpu == smp_processor_id())
		memcpy(&slot->values[source->common->spec.nr_members], current->comm,
		       TASK_COMM_LEN);
	slot->tid = slice_of(source)->tid ?: slot->tid;
	if (dead)
		slot->flags = PERFGROUP_SAMPLE_GONE;
}

static void slice_end(struct pg_source *source, bool dead)
{
	const struct pg_spec *spec = &source->common->spec;
	struct pg_slice *slice = slice_of(source);
	bool wanted = slice->key != PG_KEY_NOBODY && source->counting;
	struct perfgroup_sample *slot = wanted ? open_slot(source, slice->key) : NULL;

	for (unsigned int i = 0; i < spec->nr_members; i++) {
		struct pg_count *charged = &slice->members[i].charged;
		const struct pg_count *total = &source->values[i].total;
		struct pg_count more = {
			.count = total->count - charged->count,
			.enabled = total->enabled - charged->enabled,
			.running = total->running - charged->running,
		};

		*charged = *total;
		if (likely(slot))
			add_to_slot(&slot->values[i], &more);
		else if (wanted)
			pg_count_add(&slice->members[i].spill, &more);
	}
	if (!wanted)
		return;
	if (unlikely(!slot)) {
		slice->spilled = true;
		if (dead)
			pg_split_request_sweep(slice->split);
	} else if (spec->split == PERFGROUP_SPLIT_THREADS) {
		name_slot(source, slot, dead);
	}
	if (dead || unlikely(pg_ring_is_filling(&source->ring)))
		pg_source_publish(source);
}

static void unspill(struct pg_source *source)
{
	struct perfgroup_sample *slot = open_slot(source, PG_KEY_OTHER);
	struct pg_slice *slice = slice_of(source);

	if (!slot)
		return;
	for (unsigned int i = 0; i < source->common->spec.nr_members; i++) {
		add_to_slot(&slot->values[i], &slice->members[i].spill);
		slice->members[i].spill = (struct pg_count){};
	}
	slice->spilled = false;
}

/* Whoever runs is charged, and looked at anew. Open charges belong to the tick that closes them. */
static void slice_on_sync(struct pg_source *source, u64 tick)
{
	struct pg_split *split = slice_of(source)->split;

	slice_end(source, false);
	if (unlikely(slice_of(source)->spilled))
		unspill(source);
	if (source->cpu == smp_processor_id())
		slice_begin(source, current, split->ops->key_of(split, current));
	if (!tick)
		pg_ring_publish(&source->ring);
	for (u32 at = source->ring.head; tick > source->last_tick && at != source->ring.open; at++)
		pg_ring_slot(&source->ring, at)->tick = tick;
}

int pg_slices_alloc(struct pg_split *split)
{
	struct pg_source *source;
	struct pg_slice *slice;

	pg_for_each_source(source, split->sources) {
		slice = kzalloc_node(struct_size(slice, members, split->common->spec.nr_members),
				     GFP_KERNEL_ACCOUNT, cpu_to_node(source->cpu));
		if (!slice)
			return -ENOMEM;
		slice->split = split;
		source->split_data = slice;
	}
	split->sources->on_sync = slice_on_sync;
	return 0;
}

void pg_slice_change(struct pg_source *source, struct task_struct *next, u64 key, bool dead)
{
	int elsewhere;

	raw_spin_lock(&source->lock);
	if (!pg_source_snapshot(source, &elsewhere))
		slice_end(source, dead);
	slice_begin(source, next, key);
	raw_spin_unlock(&source->lock);
}

/* Atomic. The running task may have become somebody else without a switch. */
void pg_slice_rekey(struct pg_split *split)
{
	unsigned long flags;

	local_irq_save(flags);
	pg_slice_switch(split, current, false, split->ops->key_of);
	local_irq_restore(flags);
}
