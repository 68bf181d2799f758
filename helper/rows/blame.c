// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * How long a victim waited comes from its rows, like any other figure. The charges say on which CPU
 * and until when, and who ran there. What they do not explain is unknown.
 */
#include <search.h>

#include "record/decoder.h"
#include "record/cgroup_names.h"
#include "rows/blame.h"
#include "rows/occupancy.h"

struct suspect {
	uint64_t key; /* first, so that a suspect and a key compare alike */
	struct aggr_id aggr;
	struct occupant occupant;
	struct suspect *next;
};

struct throttled_wait {
	struct wait wait; /* the rest; of no length if the CPU was idle */
	uint64_t throttled_ns;
};

struct blame {
	struct context *ctx;
	const struct description *desc;
	const char *victim;
	uint32_t pid; /* of the victim, unless that is a cgroup */
	size_t event; /* wait-clock */
	const char *label; /* or NULL; @victim becomes the path of the cgroup that has it */
	struct pipeline *pipeline;
	struct decoder decoder;
	bool has_ended;

	bool has_members; /* the next four are known */
	uint32_t group_id;
	size_t time_member, throttled_member, squares_member;

	void *tree; /* of the suspects, for tsearch() */
	struct suspect *suspects;
	struct suspect own; /* all that are the victim's */
	struct occupancy occupancy;
	struct throttled_wait *waits;
	size_t nr_waits;

	bool has_ticks;
	uint64_t first_tick, last_tick; /* that are in the range of time */
	struct verdict verdict;
};

static size_t find_wait_clock(const struct description *desc)
{
	size_t event = 0;

	while (event < desc->nr_events && !starts_with(desc->events[event].name, "wait-clock"))
		event++;
	return event;
}

/**
 * blame_find_obstacle() - what a recording lacks for blame_new(), or NULL
 */
const char *blame_find_obstacle(const struct description *desc)
{
	if (find_wait_clock(desc) == desc->nr_events)
		return "it has no wait-clock";
	if (desc->split <= PERFGROUP_SPLIT_SUM)
		return "it is not by cgroup, process or thread";
	if (!desc->interval)
		return "it has no interval";
	return desc->compact ? NULL : "it does not say who ran on which CPU";
}

static bool blame_is_for(const struct blame *blame, const struct aggr_id *aggr)
{
	if (aggr_id_is_task(aggr))
		return aggr->pid == blame->pid || aggr->tid == blame->pid;
	return aggr->kind == AGGR_CGROUP && streq(aggr->name, blame->victim);
}

static int compare_keys(const void *left, const void *right)
{
	return compare_u64(*(const uint64_t *)left, *(const uint64_t *)right);
}

static struct suspect *blame_find(const struct blame *blame, uint64_t key)
{
	struct suspect *const *found = tfind(&key, &blame->tree, compare_keys);

	return found ? *found : NULL;
}

static void blame_find_members(struct blame *blame, const struct perfgroup_sample *sample)
{
	size_t time = SIZE_MAX, throttled = SIZE_MAX, squares = SIZE_MAX;

	for (size_t i = 0; i < sample->nr_values; i++) {
		time = sample->values[i].id == blame->event ? i : time;
		throttled = sample->values[i].id == THROTTLED_MEMBER ? i : throttled;
		squares = sample->values[i].id == WAIT_SQUARES_MEMBER ? i : squares;
	}
	if (max_u64(time, max_u64(throttled, squares)) == SIZE_MAX)
		return;
	blame->has_members = true;
	blame->group_id = blame->decoder.id;
	blame->time_member = time;
	blame->throttled_member = throttled;
	blame->squares_member = squares;
}

static void blame_look_for_label(struct blame *blame, const char *path)
{
	struct strbuf scratch = STRBUF(blame->ctx);

	if (!streq(path, blame->victim) && cgroup_has_label(&scratch, path, blame->label)) {
		if (blame->own.aggr.name)
			ctx_fail(blame->ctx, -EINVAL, "'%s' is both %s and %s: give a path",
				 blame->label, blame->victim, path);
		blame->victim = ctx_strdup(blame->ctx, path);
	}
	strbuf_release(&scratch);
}

static void blame_take_sample(struct blame *blame, const struct perfgroup_sample *sample)
{
	const char *name = (const char *)&sample->values[sample->nr_values];
	struct aggr_id aggr = {
		.kind = AGGR_CGROUP, .cpu = -1, .key = sample->key, .tid = sample->tid
	};
	struct suspect *suspect = blame_find(blame, sample->key);
	char *copy;

	if (!blame->has_members)
		blame_find_members(blame, sample);
	if (sample->source == PERFGROUP_SOURCE_THREAD || sample->source == PERFGROUP_SOURCE_PROCESS)
		aggr.kind = sample->source == PERFGROUP_SOURCE_THREAD ? AGGR_THREAD : AGGR_PROCESS;
	else if (sample->source != PERFGROUP_SOURCE_CGROUP)
		return;
	if (sample->flags & PERFGROUP_SAMPLE_TASK)
		aggr.pid = ((const struct perfgroup_task *)name)->pid;
	if (!suspect) {
		suspect = ctx_alloc(blame->ctx, sizeof(*suspect));
		if (!suspect)
			return;
		*suspect = (struct suspect){ .key = sample->key, .next = blame->suspects };
		blame->suspects = suspect;
		if (!tsearch(suspect, &blame->tree, compare_keys))
			ctx_out_of_memory(blame->ctx);
	}
	copy = strndup(name, (const char *)sample + sample->size - name);
	aggr_id_keep(blame->ctx, &suspect->aggr, &aggr, copy ?: "");
	free(copy);
	if (!copy || !suspect->aggr.name) {
		ctx_out_of_memory(blame->ctx);
		return;
	}
	if (blame->label && aggr.kind == AGGR_CGROUP)
		blame_look_for_label(blame, suspect->aggr.name);
	if (blame_is_for(blame, &suspect->aggr)) {
		suspect->occupant.role = ROLE_OWN;
		if (!blame->own.aggr.name || aggr.tid == blame->pid)
			aggr_id_keep(blame->ctx, &blame->own.aggr, &aggr, suspect->aggr.name);
	} else if (aggr_id_is_task(&aggr)) {
		suspect->occupant.role = aggr.tid ? ROLE_NEIGHBOUR : ROLE_IDLE;
	} else {
		suspect->occupant.role = streq(suspect->aggr.name, "/") ? ROLE_ROOT :
									  ROLE_NEIGHBOUR;
	}
}

static void blame_take_wait(struct blame *blame, const struct charge *charge)
{
	uint64_t ns = charge->values[blame->time_member].count;
	uint64_t throttled = min_u64(charge->values[blame->throttled_member].count, ns);
	double squares = (double)charge->values[blame->squares_member].count *
			 PERFGROUP_WAIT_UNIT_NS * PERFGROUP_WAIT_UNIT_NS;
	struct wait wait = { charge->tick, charge->cpu, .sum_ns = (double)(ns - throttled) };

	/* The mean length by time: one long wait among short ones is all that matters. */
	if (ns > throttled && charge->cpu >= 0 && !charge->is_merged)
		wait.length_ns = fmin(squares / wait.sum_ns, wait.sum_ns);
	if (ns)
		PUSH(blame->ctx, blame->waits, blame->nr_waits,
		     ((struct throttled_wait){ wait, throttled }));
}

static void blame_take_charges(struct blame *blame, struct charges charges)
{
	const struct perfgroup_charges *head = charges.head;
	struct suspect *suspect = head->nr_keys ? blame_find(blame, head->keys[0]) : NULL;
	struct occupancy *occupancy = &blame->occupancy;
	struct charge charge;

	if (!suspect || head->flags & PERFGROUP_CHARGES_ANCESTORS ||
	    head->nr_values <= max_u64(blame->time_member,
				       max_u64(blame->throttled_member, blame->squares_member)))
		return;
	for (size_t n = 0; n < head->nr_keys; n++) {
		const struct suspect *above = blame_find(blame, head->keys[n]);

		if (above && above->occupant.role == ROLE_OWN)
			suspect = &blame->own;
	}
	while (charges_next(&charges, &charge) && !ctx_error(blame->ctx)) {
		float ns = (float)charge.values[blame->time_member].enabled;

		if (suspect == &blame->own)
			blame_take_wait(blame, &charge);
		if (ns > 0 && charge.cpu >= 0 && !charge.is_merged)
			PUSH(blame->ctx, occupancy->stays, occupancy->nr,
			     ((struct stay){ charge.tick, &suspect->occupant, ns, charge.cpu }));
	}
}

static void blame_take_start(void *data, uint64_t wall_ns)
{
}

static void blame_take_rows(void *data, const struct row_set *set)
{
	struct blame *blame = data;

	for (const struct row *row = set->rows; row < set->rows + set->nr; row++) {
		if (row->index != blame->event || !blame_is_for(blame, row->aggr))
			continue;
		blame->verdict.waited_ns += row->sum.count.low;
		blame->verdict.flags |= row->flags & (ROW_GAP | ROW_SHORT | ROW_DETACHED);
	}
}

static void blame_end_tick(void *data, const struct tick_summary *summary)
{
	struct blame *blame = data;

	if (!blame->has_ticks)
		blame->first_tick = summary->tick;
	blame->has_ticks = true;
	blame->last_tick = summary->tick;
	blame->verdict.time_ns = summary->time_ns + summary->zero_ns;
	blame->verdict.span_ns += summary->span_ns;
}

/**
 * blame_new() - get ready for the records of a recording without a blame_find_obstacle()
 * @config: its range of time and its clock apply
 * @victim: a cgroup's path or cgroup_label(), or a pid
 *
 * Return: the blame, or NULL with the failure recorded.
 */
struct blame *blame_new(struct context *ctx, const struct description *desc,
			const struct pipeline_config *config, const char *victim)
{
	static const struct row_ops ops = { blame_take_start, blame_take_rows, blame_end_tick };
	static const struct metrics no_metrics;
	struct pipeline_config stages = { .metrics = &no_metrics,
					  .slice.from_ns = config->slice.from_ns,
					  .slice.until_ns = config->slice.until_ns,
					  .clock = config->clock };
	struct blame *blame;
	uint64_t pid = 0;

	if (description_is_by_task(desc) &&
	    (!parse_u64(victim, 10, &pid) || !pid || pid > INT32_MAX))
		ctx_fail(ctx, -EINVAL, "it is by process or thread: give --blame a pid, not '%s'",
			 victim);
	blame = ctx_error(ctx) ? NULL : ctx_alloc(ctx, sizeof(*blame));
	if (!blame)
		return NULL;
	*blame = (struct blame){
		ctx, desc, victim, pid, find_wait_clock(desc), .own.occupant.role = ROLE_OWN
	};
	blame->label = cgroup_is_label(victim) ? victim : NULL;
	decoder_init(ctx, &blame->decoder);
	blame->pipeline = pipeline_new(ctx, desc, &stages, &ops, blame);
	return blame->pipeline ? blame : NULL;
}

/**
 * blame_feed() - the record_handler of a struct blame
 */
void blame_feed(void *self, enum record_type type, const void *data, size_t size)
{
	struct blame *blame = self;
	struct decoder *decoder = &blame->decoder;
	enum decoded found;

	blame->has_ended |= type == RECORD_END;
	if (type == RECORD_TRIGGER || pipeline_feed(blame->pipeline, type, data, size) ||
	    (type != RECORD_DATAGRAM && type != RECORD_BASELINE && type != RECORD_FINAL))
		return;
	decoder_open(decoder, type, data, size);
	while ((found = decoder_next(decoder))) {
		if (found == DECODED_SAMPLE)
			blame_take_sample(blame, decoder->sample);
		else if (found == DECODED_STEPS)
			decoder->nr_steps = 0;
		else if (found == DECODED_CHARGES && blame->has_members &&
			 decoder->id == blame->group_id)
			blame_take_charges(blame, decoder->charges);
	}
}

/* Lays the waits over their CPUs, and returns the time under a quota. */
static uint64_t blame_lay_waits(struct blame *blame)
{
	uint64_t throttled = 0;

	occupancy_sort(&blame->occupancy);
	for (size_t i = 0; blame->has_ticks && i < blame->nr_waits; i++) {
		const struct wait *wait = &blame->waits[i].wait;

		if (wait->tick < blame->first_tick || wait->tick > blame->last_tick)
			continue;
		throttled += blame->waits[i].throttled_ns;
		if (wait->length_ns >= 1)
			occupancy_blame(&blame->occupancy, wait, blame->desc->interval);
	}
	return throttled;
}

/* Adds a cause, but with no more than is @left of the wait. */
static void blame_add_cause(struct blame *blame, struct cause cause, uint64_t *left)
{
	cause.ns = min_u64(cause.ns, *left);
	*left -= cause.ns;
	if (cause.ns)
		PUSH(blame->ctx, blame->verdict.causes, blame->verdict.nr_causes, cause);
}

static int compare_causes(const void *left, const void *right)
{
	const struct cause *a = left, *b = right;

	return compare_u64(b->ns, a->ns)	     ?:
		       compare_u64(a->kind, b->kind) ?:
						       aggr_id_compare(&a->aggr, &b->aggr);
}

/**
 * blame_judge() - after the last record: who kept the victim waiting
 *
 * Return: what is valid until blame_free(). A victim that the recording lacks is a failure.
 */
struct verdict blame_judge(struct blame *blame)
{
	const struct aggr_id *own = &blame->own.aggr;
	struct verdict *verdict = &blame->verdict;
	uint64_t left;

	if (!blame->has_ended && !ctx_error(blame->ctx))
		pipeline_cut_short(blame->pipeline);
	if (!own->name)
		ctx_fail(blame->ctx, -ENOENT, "it has no %s '%s'",
			 blame->pid ? "process or thread" : "cgroup", blame->victim);
	if (ctx_error(blame->ctx))
		return (struct verdict){};
	left = verdict->waited_ns;
	blame_add_cause(blame, (struct cause){ CAUSE_THROTTLED, *own, blame_lay_waits(blame) },
			&left);
	for (const struct suspect *suspect = blame->suspects; suspect; suspect = suspect->next)
		blame_add_cause(blame,
				(struct cause){ CAUSE_RAN, suspect->aggr,
						saturate(suspect->occupant.blamed_ns + 0.5) },
				&left);
	blame_add_cause(blame,
			(struct cause){ CAUSE_RAN, *own,
					saturate(blame->own.occupant.blamed_ns + 0.5) },
			&left);
	blame_add_cause(blame, (struct cause){ CAUSE_UNKNOWN, *own, left }, &left);
	if (verdict->nr_causes)
		qsort(verdict->causes, verdict->nr_causes, sizeof(*verdict->causes),
		      compare_causes);
	return *verdict;
}

static void free_suspect(void *data)
{
	struct suspect *suspect = data;

	ctx_release(suspect->aggr.name);
	ctx_release(suspect);
}

/**
 * blame_free() - free a blame, which may be NULL, and its verdict
 */
void blame_free(struct blame *blame)
{
	if (!blame)
		return;
	pipeline_free(blame->pipeline);
	decoder_release(&blame->decoder);
	tdestroy(blame->tree, free_suspect);
	ctx_release(blame->own.aggr.name);
	ctx_release(blame->occupancy.stays);
	ctx_release(blame->waits);
	ctx_release(blame->verdict.causes);
	ctx_release(blame);
}
