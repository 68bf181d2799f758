// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Samples are totals, so the datagrams that are dropped from the front of a stream only have to
 * leave each source's latest sample behind. Those are the baseline of the rest, also for a thread
 * or cgroup that has long been idle.
 */
#include "record/excerpt.h"
#include "record/tick_counter.h"

struct datagram {
	struct datagram *next;
	uint64_t tick; /* the latest of its samples' */
	enum record_type type; /* a final read has its place among the datagrams */
	size_t size;
	uint64_t bytes[];
};

/* A source's part of the baseline. */
struct base {
	uint32_t id;
	bool is_doubted; /* has not answered the roll call */
	struct perfgroup_sample *sample;
};

struct excerpt {
	struct context *ctx;
	const struct description *desc;
	struct datagram *first, *last;
	size_t size; /* of those */
	uint64_t folded; /* the latest tick in the baseline */
	uint64_t paused_ns; /* of the groups by then, or UINT64_MAX if nothing has said */
	struct decoder folder;
	struct base *bases; /* sorted */
	size_t nr_bases;

	struct tick_counter ticks; /* of the datagrams */
	/* By group, and one more for unknown ids: when its threads or cgroups were read. */
	uint64_t read_ns[];
};

static uint64_t *excerpt_read_ns(struct excerpt *excerpt, uint32_t id)
{
	return &excerpt->read_ns[description_find_group(excerpt->desc, id)];
}

static bool sample_is_named(const struct perfgroup_sample *sample)
{
	return sample->source == PERFGROUP_SOURCE_THREAD ||
	       sample->source == PERFGROUP_SOURCE_PROCESS ||
	       sample->source == PERFGROUP_SOURCE_CGROUP;
}

static int base_compare(const struct base *base, uint32_t id, const struct perfgroup_sample *sample)
{
	const struct perfgroup_sample *own = base->sample;
	int order = compare_u64(base->id, id) ?: compare_u64(own->source, sample->source);

	order = order ?: compare_u64(own->key, sample->key);
	return order ?: compare_u64(own->cpu, sample->cpu);
}

/* If the source has none, *@place is where it would go. */
static struct base *excerpt_find(struct excerpt *excerpt, uint32_t id,
				 const struct perfgroup_sample *sample, size_t *place)
{
	size_t high = excerpt->nr_bases;

	for (*place = 0; *place < high;) {
		size_t middle = (*place + high) / 2;
		int order = base_compare(&excerpt->bases[middle], id, sample);

		if (!order)
			return &excerpt->bases[middle];
		if (order > 0)
			high = middle;
		else
			*place = middle + 1;
	}
	return NULL;
}

static void excerpt_remove(struct excerpt *excerpt, struct base *base)
{
	ctx_release(base->sample);
	memmove(base, base + 1, (excerpt->bases + --excerpt->nr_bases - base) * sizeof(*base));
}

static void excerpt_fold_sample(struct excerpt *excerpt, uint32_t id,
				const struct perfgroup_sample *sample)
{
	uint64_t read_ns = *excerpt_read_ns(excerpt, id);
	size_t place, size = sample->size;
	struct base *base = excerpt_find(excerpt, id, sample, &place);
	bool named = sample_is_named(sample);
	struct perfgroup_sample *own;

	/* A thread or cgroup that the read lacks, and that is older, had ended by then. */
	if (sample->flags & PERFGROUP_SAMPLE_OVERFLOW ||
	    (!base && named && sample->tick && sample->time_ns < read_ns))
		return;
	if (base) {
		base->is_doubted = false;
		if (description_has_charges(excerpt->desc, sample) ?
			    sample->time_ns <= read_ns :
			    sample->seq <= base->sample->seq)
			return;
	}
	if (named && sample->flags & PERFGROUP_SAMPLE_GONE) {
		if (base)
			excerpt_remove(excerpt, base);
		return;
	}
	own = base ? base->sample : NULL;
	if (!own || own->size < size)
		own = ctx_realloc(excerpt->ctx, own, size);
	if (!own ||
	    (!base && !ctx_grow(excerpt->ctx, &excerpt->bases, excerpt->nr_bases, sizeof(*base))))
		return;
	/* A step does not repeat how often the figures have wrapped, which is at the end. */
	if (base && own->flags & ~sample->flags & PERFGROUP_SAMPLE_WRAPPED && own->size > size)
		size = own->size;
	if (!base) {
		base = &excerpt->bases[place];
		memmove(base + 1, base, (excerpt->nr_bases++ - place) * sizeof(*base));
	}
	*base = (struct base){ .id = id, .sample = memcpy(own, sample, sample->size) };
	own->flags |= size > own->size ? PERFGROUP_SAMPLE_WRAPPED : 0;
	own->size = size;
	own->tick = 0;
	/* Readers take this for the time of a read, and skip unknown sources that are older. */
	if (sample->source > PERFGROUP_SOURCE_TASKS ||
	    description_has_charges(excerpt->desc, sample))
		own->time_ns = read_ns ?: 1;
}

static void sample_add(struct perfgroup_sample *sample, const struct charge_counts *sums)
{
	struct perfgroup_wraps *end = (void *)((char *)sample + sample->size), unused = {};

	for (size_t i = 0; i < sample->nr_values; i++) {
		struct perfgroup_wraps *wraps = sample->flags & PERFGROUP_SAMPLE_WRAPPED ?
							end - sample->nr_values + i :
							&unused;
		struct perfgroup_value *value = &sample->values[i];

		wraps->count += __builtin_add_overflow(value->count, sums[i].count, &value->count);
		wraps->scaled +=
			__builtin_add_overflow(value->scaled, sums[i].count, &value->scaled);
		wraps->enabled_ns += __builtin_add_overflow(value->enabled_ns, sums[i].enabled,
							    &value->enabled_ns);
		wraps->running_ns += __builtin_add_overflow(value->running_ns, sums[i].running,
							    &value->running_ns);
	}
}

static void excerpt_fold_charges(struct excerpt *excerpt, uint32_t id, struct charges charges)
{
	const struct perfgroup_charges *head = charges.head;
	struct charge_counts sums[PERFGROUP_MAX_MEMBERS] = {};
	struct charge charge;
	size_t place;

	if (head->time_ns <= *excerpt_read_ns(excerpt, id))
		return;
	while (charges_next(&charges, &charge)) {
		for (size_t i = 0; i < head->nr_values; i++) {
			sums[i].count += charge.values[i].count;
			sums[i].enabled += charge.values[i].enabled;
			sums[i].running += charge.values[i].running;
		}
	}
	for (size_t n = 0; n < head->nr_keys; n++) {
		const struct perfgroup_sample wanted = { .source = head->source,
							 .cpu = head->cpu,
							 .key = head->keys[n] };
		struct base *base = excerpt_find(excerpt, id, &wanted, &place);

		if (base)
			sample_add(base->sample, sums);
	}
}

static void excerpt_begin_roll_call(struct excerpt *excerpt, uint32_t id)
{
	for (struct base *base = excerpt->bases; base < excerpt->bases + excerpt->nr_bases; base++)
		base->is_doubted |= base->id == id && sample_is_named(base->sample);
}

static void excerpt_end_roll_call(struct excerpt *excerpt, uint32_t id)
{
	for (size_t i = excerpt->nr_bases; i--;) {
		if (excerpt->bases[i].id == id && excerpt->bases[i].is_doubted)
			excerpt_remove(excerpt, &excerpt->bases[i]);
	}
}

/* Makes a baseline's or a datagram's samples a part of the baseline. */
static void excerpt_fold(struct excerpt *excerpt, enum record_type type, const void *data,
			 size_t size)
{
	struct decoder *decoder = &excerpt->folder;
	enum decoded found;

	decoder_open(decoder, type, data, size);
	while ((found = decoder_next(decoder))) {
		if (type == RECORD_BASELINE && decoder->sample->source != PERFGROUP_SOURCE_CPU)
			*excerpt_read_ns(excerpt, decoder->id) = decoder->sample->time_ns;
		if (found == DECODED_SAMPLE)
			excerpt_fold_sample(excerpt, decoder->id, decoder->sample);
		else if (found == DECODED_CHARGES)
			excerpt_fold_charges(excerpt, decoder->id, decoder->charges);
		else if (found == DECODED_TIMES && decoder->id == excerpt->desc->groups->id)
			excerpt->paused_ns = decoder->times.paused_ns;
		else if (found == DECODED_ROLL_CALL)
			excerpt_begin_roll_call(excerpt, decoder->id);
		else if (found == DECODED_ROLL_CALL_END)
			excerpt_end_roll_call(excerpt, decoder->id);
	}
}

/**
 * excerpt_new() - make an empty excerpt of the groups of @desc
 *
 * Return: the excerpt, or NULL with the failure recorded.
 */
struct excerpt *excerpt_new(struct context *ctx, const struct description *desc)
{
	struct excerpt *excerpt = ctx_alloc(
		ctx, sizeof(*excerpt) + (desc->nr_groups + 1) * sizeof(*excerpt->read_ns));

	if (!excerpt)
		return NULL;
	excerpt->ctx = ctx;
	excerpt->desc = desc;
	excerpt->paused_ns = UINT64_MAX;
	decoder_init(ctx, &excerpt->folder);
	return tick_counter_init(ctx, &excerpt->ticks, desc) ? NULL : excerpt;
}

/* A read's sum of exited threads would bring in those from before the excerpt. */
static void datagram_drop_exited(struct datagram *final)
{
	char *bytes = (char *) final->bytes;

	for (size_t at = sizeof(struct record_read); at < final->size;) {
		const struct perfgroup_sample *sample = (const void *)(bytes + at);
		size_t size = sample->size;

		if (sample->source != PERFGROUP_SOURCE_EXITED) {
			at += size;
			continue;
		}
		final->size -= size;
		memmove(bytes + at, bytes + at + size, final->size - at);
	}
}

/**
 * excerpt_add() - take a baseline, a datagram, a final read or a pause; other records are skipped
 */
void excerpt_add(struct excerpt *excerpt, enum record_type type, const void *data, size_t size)
{
	struct datagram *datagram;

	if (type == RECORD_BASELINE)
		excerpt_fold(excerpt, type, data, size);
	if (type == RECORD_PAUSED && excerpt->paused_ns == UINT64_MAX) {
		excerpt->paused_ns = *(const uint64_t *)data;
		return;
	}
	if (type != RECORD_DATAGRAM && type != RECORD_FINAL && type != RECORD_PAUSED)
		return;
	datagram = ctx_alloc(excerpt->ctx, sizeof(*datagram) + size);
	if (!datagram)
		return;
	*datagram = (struct datagram){ .tick = UINT64_MAX, .type = type, .size = size };
	memcpy(datagram->bytes, data, size);
	if (type == RECORD_FINAL)
		datagram_drop_exited(datagram);
	if (type == RECORD_DATAGRAM)
		datagram->tick = tick_counter_add(&excerpt->ticks, data, size);
	*(excerpt->first ? &excerpt->last->next : &excerpt->first) = datagram;
	excerpt->last = datagram;
	excerpt->size += sizeof(*datagram) + datagram->size;
}

static void excerpt_drop_first(struct excerpt *excerpt)
{
	struct datagram *datagram = excerpt->first;

	excerpt->first = datagram->next;
	excerpt->size -= sizeof(*datagram) + datagram->size;
	ctx_release(datagram);
}

/**
 * excerpt_trim() - fold datagrams into the baseline, as far as no row after @tick needs them
 * @max_bytes: fold more, if they take more memory than this
 *
 * Return: the latest tick that can no longer have rows.
 */
uint64_t excerpt_trim(struct excerpt *excerpt, uint64_t tick, size_t max_bytes)
{
	while (excerpt->first && excerpt->first->type == RECORD_DATAGRAM &&
	       (excerpt->first->tick <= tick || excerpt->size > max_bytes)) {
		excerpt_fold(excerpt, RECORD_DATAGRAM, excerpt->first->bytes, excerpt->first->size);
		excerpt->folded = max_u64(excerpt->folded, excerpt->first->tick);
		excerpt_drop_first(excerpt);
	}
	tick_counter_take(&excerpt->ticks, excerpt->folded);
	return excerpt->folded;
}

/**
 * excerpt_size() - the bytes that the datagrams take
 */
size_t excerpt_size(const struct excerpt *excerpt)
{
	return excerpt->size;
}

/**
 * excerpt_passed() - the latest tick of which all groups have sent everything
 */
uint64_t excerpt_passed(const struct excerpt *excerpt)
{
	return tick_counter_passed(&excerpt->ticks);
}

/**
 * excerpt_play() - give @put all the records that follow a raw file's description
 * @stamped: rows begin after its baseline_tick, or after what has been trimmed.
 * @last_tick: with rows; 0 for the last that is complete, or UINT64_MAX for all that there is
 */
void excerpt_play(struct excerpt *excerpt, struct stamped_start stamped, uint64_t last_tick,
		  record_handler *put, void *data)
{
	const struct description *desc = excerpt->desc;
	struct strbuf record = STRBUF(excerpt->ctx);
	struct record_start *start = &stamped.start;

	start->baseline_tick = max_u64(start->baseline_tick,
				       excerpt_trim(excerpt, start->baseline_tick, SIZE_MAX));
	for (size_t i = 0; i < desc->nr_groups; i++) {
		struct record_read read = { .id = desc->groups[i].id };

		strbuf_add(strbuf_reset(&record), &read, sizeof(read));
		for (size_t n = 0; n < excerpt->nr_bases; n++) {
			const struct base *base = &excerpt->bases[n];

			if (base->id == read.id)
				strbuf_add(&record, base->sample, base->sample->size);
		}
		put(data, RECORD_BASELINE, strbuf_finish(&record), record.length);
	}
	strbuf_release(&record);
	/* Readers end after so many ticks that have a sample, and none has if all CPUs missed it. */
	if (desc->interval && last_tick != UINT64_MAX)
		start->limit = tick_counter_count(&excerpt->ticks, start->baseline_tick,
						  last_tick ?: excerpt_passed(excerpt));
	if (excerpt->paused_ns != UINT64_MAX)
		put(data, RECORD_PAUSED, &excerpt->paused_ns, sizeof(excerpt->paused_ns));
	put(data, RECORD_START, &stamped, sizeof(stamped));
	for (struct datagram *datagram = excerpt->first; datagram; datagram = datagram->next) {
		if (datagram->type == RECORD_DATAGRAM || last_tick == UINT64_MAX)
			put(data, datagram->type, datagram->bytes, datagram->size);
	}
	put(data, RECORD_END, "", 0);
}

/**
 * excerpt_free() - free an excerpt, which may be NULL
 */
void excerpt_free(struct excerpt *excerpt)
{
	if (!excerpt)
		return;
	while (excerpt->first)
		excerpt_drop_first(excerpt);
	while (excerpt->nr_bases)
		ctx_release(excerpt->bases[--excerpt->nr_bases].sample);
	decoder_release(&excerpt->folder);
	tick_counter_release(&excerpt->ticks);
	ctx_release(excerpt->bases);
	ctx_release(excerpt);
}
