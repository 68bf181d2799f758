// SPDX-License-Identifier: GPL-2.0-only
/* Totals are cumulative, so a source's latest sample stands for all its earlier ones. */
#include <linux/sched.h>
#include <linux/slab.h>

#include "base/compat.h"
#include "stream/latest.h"

#define entry_of(pointer) rb_entry(pointer, struct pg_entry, node)

static int source_compare(const struct perfgroup_sample *a, const struct perfgroup_sample *b)
{
	if (a->key != b->key)
		return a->key < b->key ? -1 : 1;
	return a->cpu - b->cpu ?: a->source - b->source;
}

/* The link that leads to the entry of @head's source, or at which that entry belongs. */
static struct rb_node **latest_link(struct pg_latest *latest, const struct perfgroup_sample *head,
				    struct rb_node **parent)
{
	struct rb_node **link = &latest->entries.rb_node;
	int order;

	*parent = NULL;
	while (*link && (order = source_compare(head, &entry_of(*link)->sample))) {
		*parent = *link;
		link = order < 0 ? &(*parent)->rb_left : &(*parent)->rb_right;
	}
	return link;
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
	struct rb_node *parent;

	return rb_entry_safe(*latest_link(latest, head, &parent), struct pg_entry, node);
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
	struct rb_node **link, *parent;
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
	link = latest_link(latest, &larger->sample, &parent);
	rb_link_node(&larger->node, parent, link);
	rb_insert_color(&larger->node, &latest->entries);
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

/**
 * pg_steps_sum() - add up one field of consecutive steps
 * @field: that of the first
 * @words: the size of each
 * @nr: their number
 *
 * Return: the sum.
 */
u64 pg_steps_sum(const u32 *field, unsigned int words, unsigned int nr)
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

/* Adds to one value's totals. What was counted is all that its scaled count rises by. */
static void sample_add(struct perfgroup_sample *sample, unsigned int index, struct pg_count more)
{
	struct perfgroup_value *value = &sample->values[index];
	struct perfgroup_wraps wraps = {
		.count = total_add(&value->count, more.count),
		.enabled_ns = total_add(&value->enabled_ns, more.enabled),
		.running_ns = total_add(&value->running_ns, more.running),
		.scaled = total_add(&value->scaled, more.count),
	};

	if (wraps.count || wraps.enabled_ns || wraps.running_ns || wraps.scaled)
		sample_add_wraps(sample, index, wraps);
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
	u64 running = pg_steps_sum(&first->running_ns, words, nr);

	sample->tick += nr;
	sample->seq += nr;
	sample->time_ns += pg_steps_sum(&first->time_ns, words, nr);
	for (unsigned int i = 0; i < sample->nr_values; i++)
		sample_add(sample, i,
			   (struct pg_count){ .count = pg_steps_sum(&first->counts[i], words, nr),
					      .enabled = running,
					      .running = running });
}

/**
 * pg_entry_step_summed() - the same for summed steps
 * @entry: the entry
 * @summed: the payload of a PERFGROUP_A_SUMMED_STEPS
 */
void pg_entry_step_summed(struct pg_entry *entry, const struct perfgroup_summed_steps *summed)
{
	pg_entry_step(entry, summed + 1, 1);
	entry->sample.tick += summed->nr - 1;
	entry->sample.seq += summed->nr - 1;
}

/* Adds up the charges from @at to @end into @sums, which has @nr members. */
static void charges_sum(const void *at, const void *end, struct pg_count *sums, unsigned int nr)
{
	u64 running = 0;

	memset(sums, 0, nr * sizeof(*sums));
	while (at < end) {
		const struct perfgroup_charge *charge = at;
		struct pg_count wide;

		at = charge->words;
		if (likely(!(charge->flags & PERFGROUP_CHARGE_WIDE))) {
			unsigned int sets = charge->flags & PERFGROUP_CHARGE_EACH ? charge->ticks :
										    1;

			running += pg_steps_sum(charge->words, 1 + nr, sets);
			for (unsigned int i = 0; i < nr; i++)
				sums[i].count += pg_steps_sum(charge->words + 1 + i, 1 + nr, sets);
			at += sets * (1 + nr) * sizeof(u32);
			continue;
		}
		for (unsigned int i = 0; i < nr; i++, at += sizeof(wide)) {
			memcpy(&wide, at, sizeof(wide));
			pg_count_add(&sums[i], &wide);
		}
	}
	for (unsigned int i = 0; i < nr; i++)
		pg_count_add(&sums[i],
			     &(struct pg_count){ .enabled = running, .running = running });
}

/**
 * pg_latest_charge() - add charges to the samples of their sources
 * @latest: the table
 * @payload: of a PERFGROUP_A_CHARGES, which need not be aligned
 * @size: its bytes
 * @sums: scratch, for each member
 */
void pg_latest_charge(struct pg_latest *latest, const void *payload, size_t size,
		      struct pg_count *sums)
{
	const void *keys = payload + sizeof(struct perfgroup_charges);
	struct perfgroup_charges charges;
	struct perfgroup_sample head;

	memcpy(&charges, payload, sizeof(charges));
	charges_sum(keys + charges.nr_keys * sizeof(u64), payload + size, sums, charges.nr_values);
	head.source = charges.source;
	head.cpu = charges.cpu;
	for (unsigned int n = 0; n < charges.nr_keys; n++) {
		struct pg_entry *entry;

		memcpy(&head.key, keys + n * sizeof(u64), sizeof(u64));
		entry = pg_latest_find(latest, &head);
		for (unsigned int i = 0; entry && i < charges.nr_values; i++)
			sample_add(&entry->sample, i, sums[i]);
	}
}
