// SPDX-License-Identifier: GPL-2.0-only
/* Totals are cumulative, so a source's latest sample stands for all its earlier ones. */
#include <linux/sched.h>
#include <linux/slab.h>

#include "stream/latest.h"

#define entry_of(pointer) rb_entry(pointer, struct pg_entry, node)

static int entry_compare(const void *key, const struct rb_node *node)
{
	const struct perfgroup_sample *a = key, *b = &entry_of(node)->sample;

	if (a->key != b->key)
		return a->key < b->key ? -1 : 1;
	return a->cpu - b->cpu ?: a->source - b->source;
}

static bool entry_is_less(struct rb_node *a, const struct rb_node *b)
{
	return entry_compare(&entry_of(a)->sample, b) < 0;
}

/**
 * pg_latest_find() - look up a source
 * @latest: the table
 * @head: a sample of that source; its values are not read
 *
 * Return: its entry, or NULL.
 */
struct pg_entry *pg_latest_find(struct pg_latest *latest, const struct perfgroup_sample *head)
{
	return rb_entry_safe(rb_find(head, &latest->entries, entry_compare), struct pg_entry, node);
}

/**
 * pg_latest_store() - make a sample its source's latest
 * @latest: the table
 * @entry: from pg_latest_find()
 * @sample: the sample, which need not be aligned
 *
 * Return: the entry, which may have moved; or NULL without memory, and then nothing has changed.
 */
struct pg_entry *pg_latest_store(struct pg_latest *latest, struct pg_entry *entry,
				 const void *sample)
{
	struct perfgroup_sample head;
	struct pg_entry *larger;
	size_t bytes;

	memcpy(&head, sample, offsetofend(struct perfgroup_sample, nr_values));
	/* A step may add wraps. */
	bytes = offsetof(struct pg_entry, sample) + head.size +
		head.nr_values * sizeof(struct perfgroup_wraps);
	if (entry && bytes <= entry->bytes) {
		memcpy((void *)entry + offsetof(struct pg_entry, sample), sample, head.size);
		return entry;
	}
	bytes = kmalloc_size_roundup(bytes);
	larger = pg_spare_alloc(&latest->memory, bytes);
	if (!larger)
		return NULL;
	*larger = entry ? *entry : (struct pg_entry){};
	INIT_LIST_HEAD(&larger->unsent_node);
	if (entry) {
		if (!list_empty(&entry->unsent_node))
			list_add(&larger->unsent_node, &entry->unsent_node);
		pg_latest_remove(latest, entry);
	}
	larger->bytes = bytes;
	memcpy((void *)larger + offsetof(struct pg_entry, sample), sample, head.size);
	rb_add(&larger->node, &latest->entries, entry_is_less);
	return larger;
}

/**
 * pg_latest_remove() - forget a source
 * @latest: the table
 * @entry: the source's
 */
void pg_latest_remove(struct pg_latest *latest, struct pg_entry *entry)
{
	list_del(&entry->unsent_node);
	rb_erase(&entry->node, &latest->entries);
	pg_spare_free(&latest->memory, entry, entry->bytes);
}

/**
 * pg_latest_clear() - forget all sources
 * @latest: the table; any list of its entries is left dangling
 */
void pg_latest_clear(struct pg_latest *latest)
{
	struct pg_entry *entry, *next;

	pg_for_each_entry(entry, next, latest) {
		pg_spare_free(&latest->memory, entry, entry->bytes);
		cond_resched();
	}
	latest->entries = RB_ROOT;
}

/* The sum of one field of @nr steps of @words each. */
static u64 steps_sum(const u32 *field, unsigned int words, unsigned int nr)
{
	u64 sum = 0;

	for (; nr >= 4; nr -= 4, field += 4 * words)
		sum += (u64)field[0] + field[words] + field[2 * words] + field[3 * words];
	for (; nr; nr--, field += words)
		sum += *field;
	return sum;
}

/* Returns whether @total has passed 2^64. */
static bool total_add(u64 *total, u64 rise)
{
	*total += rise;
	return *total < rise;
}

static void sample_add_wraps(struct perfgroup_sample *sample, unsigned int index,
			     struct perfgroup_wraps more)
{
	size_t size = sample->nr_values * sizeof(more);
	struct perfgroup_wraps *wraps;

	if (!(sample->flags & PERFGROUP_SAMPLE_WRAPPED)) {
		memset((void *)sample + sample->size, 0, size);
		sample->size += size;
		sample->flags |= PERFGROUP_SAMPLE_WRAPPED;
	}
	wraps = (void *)sample + sample->size - size;
	wraps[index].count += more.count;
	wraps[index].enabled_ns += more.enabled_ns;
	wraps[index].running_ns += more.running_ns;
	wraps[index].scaled += more.scaled;
}

/**
 * pg_entry_step() - move an entry's sample on by the steps that follow it
 * @entry: the entry
 * @steps: consecutive struct perfgroup_step
 * @nr: their number
 */
void pg_entry_step(struct pg_entry *entry, const void *steps, unsigned int nr)
{
	struct perfgroup_sample *sample = &entry->sample;
	unsigned int words = pg_step_size(sample->nr_values) / sizeof(u32);
	const struct perfgroup_step *first = steps;
	u64 running = steps_sum(&first->running_ns, words, nr);

	sample->tick += nr;
	sample->seq += nr;
	sample->time_ns += steps_sum(&first->time_ns, words, nr);
	for (unsigned int i = 0; i < sample->nr_values; i++) {
		struct perfgroup_value *value = &sample->values[i];
		u64 count = steps_sum(&first->counts[i], words, nr);
		struct perfgroup_wraps wraps = {
			.count = total_add(&value->count, count),
			.enabled_ns = total_add(&value->enabled_ns, running),
			.running_ns = total_add(&value->running_ns, running),
			.scaled = total_add(&value->scaled, count),
		};

		if (wraps.count || wraps.enabled_ns || wraps.running_ns || wraps.scaled)
			sample_add_wraps(sample, i, wraps);
	}
}
