// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Samples are totals, so the datagrams that are dropped from the front of a stream only have to
 * leave each source's latest sample behind. Those are the baseline of the rest, also for a thread
 * or cgroup that has long been idle.
 */
#include "lib/clock.h"
#include "lib/stream/decoder.h"
#include "report/excerpt.h"

/* With more ticks than this, the rows go on to the end of the datagrams. */
#define MAX_COUNTED_TICKS (1U << 28)

struct datagram {
	struct datagram *next;
	uint64_t tick; /* the latest of its samples' */
	size_t size;
	uint32_t bytes[];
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
	struct decoder folder;
	struct base *bases; /* sorted */
	size_t nr_bases;

	struct decoder scanner;
	uint64_t tick; /* of the latest sample that the scanner has seen */
	uint64_t newest; /* likewise, in all of the datagram */
	uint8_t *seen; /* or NULL: a bit for each of @nr_ticks, from @first_tick on */
	uint64_t first_tick, nr_ticks, nr_seen;

	struct excerpt_group {
		uint64_t passed;
		uint64_t read_ns; /* when its threads or cgroups were read */
	} groups[]; /* and one more, for unknown ids */
};

static struct excerpt_group *excerpt_group(struct excerpt *excerpt, uint32_t id)
{
	return &excerpt->groups[description_find_group(excerpt->desc, id)];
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

static void excerpt_fold_sample(void *data, uint32_t id, const struct perfgroup_sample *sample)
{
	struct excerpt *excerpt = data;
	uint64_t read_ns = excerpt_group(excerpt, id)->read_ns;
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
		if (sample->seq <= base->sample->seq)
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
	if (sample->source > PERFGROUP_SOURCE_TASKS)
		own->time_ns = read_ns ?: 1;
}

static void excerpt_fold_read(void *data, uint32_t id, const struct perfgroup_sample *sample)
{
	if (sample->source != PERFGROUP_SOURCE_CPU)
		excerpt_group(data, id)->read_ns = sample->time_ns;
	excerpt_fold_sample(data, id, sample);
}

static void excerpt_begin_roll_call(void *data, uint32_t id)
{
	struct excerpt *excerpt = data;

	for (struct base *base = excerpt->bases; base < excerpt->bases + excerpt->nr_bases; base++)
		base->is_doubted |= base->id == id && sample_is_named(base->sample);
}

static void excerpt_end_roll_call(void *data, uint32_t id, uint32_t lost)
{
	struct excerpt *excerpt = data;

	for (size_t i = excerpt->nr_bases; i--;) {
		if (excerpt->bases[i].id == id && excerpt->bases[i].is_doubted)
			excerpt_remove(excerpt, &excerpt->bases[i]);
	}
}

static void excerpt_take_passed(void *data, uint32_t id, uint64_t tick)
{
	struct excerpt_group *group = excerpt_group(data, id);

	group->passed = max_u64(group->passed, tick);
}

static void excerpt_ignore_lost(void *data, uint32_t nr)
{
}

static void excerpt_scan_tick(struct excerpt *excerpt, uint64_t tick)
{
	uint64_t bit = tick - excerpt->first_tick;

	excerpt->tick = tick;
	excerpt->newest = max_u64(excerpt->newest, tick);
	if (!excerpt->seen || bit >= excerpt->nr_ticks)
		return;
	excerpt->nr_seen += !(excerpt->seen[bit / 8] & 1 << bit % 8);
	excerpt->seen[bit / 8] |= 1 << bit % 8;
}

static void excerpt_scan_sample(void *data, uint32_t id, const struct perfgroup_sample *sample)
{
	excerpt_scan_tick(data, sample->tick);
}

static bool excerpt_scan_steps(void *data, const void *steps, size_t nr)
{
	struct excerpt *excerpt = data;

	while (nr--)
		excerpt_scan_tick(excerpt, excerpt->tick + 1);
	return true;
}

/**
 * excerpt_new() - make an empty excerpt of the groups of @desc
 *
 * Return: the excerpt, or NULL with the failure recorded.
 */
struct excerpt *excerpt_new(struct context *ctx, const struct description *desc)
{
	static const struct sample_ops fold = {
		.streamed = excerpt_fold_sample,
		.passed = excerpt_take_passed,
		.roll_call = excerpt_begin_roll_call,
		.roll_call_end = excerpt_end_roll_call,
		.baseline = excerpt_fold_read,
		.lost = excerpt_ignore_lost,
	};
	static const struct sample_ops scan = {
		.streamed = excerpt_scan_sample,
		.passed = excerpt_take_passed,
		.steps = excerpt_scan_steps,
	};
	struct excerpt *excerpt =
		ctx_alloc(ctx, sizeof(*excerpt) + (desc->nr_groups + 1) * sizeof(*excerpt->groups));

	if (!excerpt)
		return NULL;
	excerpt->ctx = ctx;
	excerpt->desc = desc;
	decoder_init(ctx, &excerpt->folder, &fold, excerpt);
	decoder_init(ctx, &excerpt->scanner, &scan, excerpt);
	return excerpt;
}

/**
 * excerpt_add() - take a group's RECORD_BASELINE, or a RECORD_DATAGRAM; others are skipped
 */
void excerpt_add(struct excerpt *excerpt, enum record_type type, const void *data, size_t size)
{
	struct datagram *datagram;

	if (type == RECORD_BASELINE)
		decoder_feed(&excerpt->folder, type, data, size);
	datagram = type == RECORD_DATAGRAM ? ctx_alloc(excerpt->ctx, sizeof(*datagram) + size) :
					     NULL;
	if (!datagram)
		return;
	excerpt->newest = 0;
	decoder_feed(&excerpt->scanner, type, data, size);
	datagram->tick = excerpt->newest;
	datagram->size = size;
	memcpy(datagram->bytes, data, size);
	*(excerpt->first ? &excerpt->last->next : &excerpt->first) = datagram;
	excerpt->last = datagram;
	excerpt->size += sizeof(*datagram) + size;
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
	while (excerpt->first && (excerpt->first->tick <= tick || excerpt->size > max_bytes)) {
		decoder_feed(&excerpt->folder, RECORD_DATAGRAM, excerpt->first->bytes,
			     excerpt->first->size);
		excerpt->folded = max_u64(excerpt->folded, excerpt->first->tick);
		excerpt_drop_first(excerpt);
	}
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
	uint64_t passed = UINT64_MAX;

	for (size_t i = 0; i < excerpt->desc->nr_groups; i++)
		passed = min_u64(passed, excerpt->groups[i].passed);
	return passed;
}

/* Readers end after so many ticks that have a sample, and none has if all CPUs missed it. */
static uint64_t excerpt_count_ticks(struct excerpt *excerpt, uint64_t after, uint64_t last)
{
	excerpt->first_tick = after + 1;
	excerpt->nr_ticks = sub_or_zero(last, after);
	excerpt->nr_seen = 0;
	if (excerpt->nr_ticks > MAX_COUNTED_TICKS)
		return 0;
	excerpt->seen = ctx_alloc(excerpt->ctx, excerpt->nr_ticks / 8 + 1);
	for (struct datagram *datagram = excerpt->first; datagram; datagram = datagram->next)
		decoder_feed(&excerpt->scanner, RECORD_DATAGRAM, datagram->bytes, datagram->size);
	ctx_release(excerpt->seen);
	excerpt->seen = NULL;
	return excerpt->nr_seen;
}

/**
 * excerpt_play() - give @put all the records that follow a raw file's description
 * @start: rows begin after its baseline_tick, or after what has been trimmed. It needs no clocks.
 * @last_tick: with rows; 0 for the last that is complete, or UINT64_MAX for all that there is
 */
void excerpt_play(struct excerpt *excerpt, struct record_start start, uint64_t last_tick,
		  record_handler *put, void *data)
{
	const struct description *desc = excerpt->desc;
	struct strbuf record = STRBUF(excerpt->ctx);
	struct stamped_start stamped;

	start.baseline_tick =
		max_u64(start.baseline_tick, excerpt_trim(excerpt, start.baseline_tick, SIZE_MAX));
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
	if (desc->interval)
		start.limit = excerpt_count_ticks(excerpt, start.baseline_tick,
						  last_tick ?: excerpt_passed(excerpt));
	stamped = clock_stamp(excerpt->ctx, &start);
	put(data, RECORD_START, &stamped, sizeof(stamped));
	for (struct datagram *datagram = excerpt->first; datagram; datagram = datagram->next)
		put(data, RECORD_DATAGRAM, datagram->bytes, datagram->size);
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
	decoder_release(&excerpt->scanner);
	ctx_release(excerpt->bases);
	ctx_release(excerpt);
}
