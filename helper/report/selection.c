// SPDX-License-Identifier: LGPL-2.1-or-later
/* Checks what a reader has selected against what is counted. */
#include <ctype.h>

#include "lib/stream/cgroup_filter.h"
#include "report/selection.h"

#define MAX_SECONDS 18000000000ULL

/* A double would round the times of today's date. Returns the end of the number. */
static const char *parse_seconds(const char *at, uint64_t *ns, uint64_t *last_digit)
{
	uint64_t seconds = 0;

	while (isdigit((unsigned char)*at) && seconds < MAX_SECONDS / 10)
		seconds = 10 * seconds + (*at++ - '0');
	*ns = seconds * NS_PER_SEC;
	*last_digit = NS_PER_SEC;
	if (*at == '.') {
		while (isdigit((unsigned char)*++at) && *last_digit > 1) {
			*last_digit /= 10;
			*ns += (*at - '0') * *last_digit;
		}
	}
	return at + strspn(at, " ");
}

static void selection_take_time(struct context *ctx, const char *range, struct slice_config *slice)
{
	uint64_t digit;
	const char *comma = parse_seconds(range + strspn(range, " "), &slice->from_ns, &digit);
	const char *to = *comma == ',' ? comma + 1 + strspn(comma + 1, " ") : "?";

	if (*to && *parse_seconds(to, &slice->until_ns, &digit))
		ctx_fail(ctx, -EINVAL,
			 "'%s' is no range of time: write FROM,TO in seconds, such as 1.5,2 or 3,",
			 range);
	/* The table cuts times off at microseconds, and a row that shows TO is meant. */
	if (*to)
		slice->until_ns += digit < 1000 ? digit : 1000;
	if (*to && slice->until_ns <= slice->from_ns)
		ctx_fail(ctx, -EINVAL, "the range of time '%s' ends before it begins", range);
}

static void selection_take_interval(struct context *ctx, uint64_t wanted, uint64_t interval,
				    struct slice_config *slice)
{
	uint64_t every = wanted / interval;

	if (wanted % interval)
		ctx_fail(ctx, -EINVAL,
			 "%.12gms is not a multiple of the counts' interval, %.12gms: try %.12gms",
			 (double)wanted / 1e6, (double)interval / 1e6,
			 (double)((every + 1) * interval) / 1e6);
	slice->every = every > 1 ? every : 0;
}

/* Names can have commas, so each is the longest that fits. Returns its length, or 0. */
static size_t selection_show_event(const struct description *desc, const char *at, bool *shown)
{
	size_t longest = 0;

	for (size_t i = 0; i < desc->nr_events; i++) {
		size_t length = strlen(desc->events[i].name);

		if (length > longest && starts_with(at, desc->events[i].name) &&
		    strchr(",} ", at[length]))
			longest = length;
	}
	for (size_t i = 0; longest && i < desc->nr_events; i++)
		shown[i] |= strlen(desc->events[i].name) == longest &&
			    starts_with(at, desc->events[i].name);
	return longest;
}

static void selection_take_events(struct context *ctx, const char *list,
				  const struct description *desc, bool *shown)
{
	struct strbuf known = STRBUF(ctx);
	size_t length;

	do {
		list += strspn(list, "{}, ");
		length = selection_show_event(desc, list, shown);
		list += length;
	} while (length && list[strspn(list, "{}, ")]);
	if (length)
		return;
	for (size_t i = 0; i < desc->nr_events; i++)
		strbuf_printf(&known, " %s", desc->events[i].name);
	ctx_fail(ctx, -EINVAL, "'%.*s' is not among the counted events:%s",
		 (int)strcspn(list, ",}"), list, strbuf_finish(&known));
}

static void selection_take_cgroups(struct context *ctx, const struct strvec *cgroups,
				   struct description *desc)
{
	struct cgroup_filter *filter = cgroup_filter_new(ctx, desc);

	if (desc->split != PERFGROUP_SPLIT_CGROUPS)
		ctx_fail(ctx, -EINVAL, "cannot select cgroups: these counts are not by cgroup");
	for (size_t i = 0; filter && i < cgroups->nr; i++) {
		if (cgroup_filter_match(filter, cgroups->item[i]) == CGROUP_UNWANTED)
			ctx_fail(ctx, -EINVAL, "'%s' is not among the counted cgroups",
				 cgroups->item[i]);
	}
	cgroup_filter_free(filter);
	desc->cgroups = *cgroups;
	desc->cgroup_regex = NULL;
}

/**
 * selection_resolve() - set up a pipeline to give what @selection asks for
 * @desc: is replaced by a copy, if that has fewer cgroups or a longer interval
 *
 * Return: 0 or a negative errno.
 */
int selection_resolve(struct context *ctx, const struct selection *selection,
		      const struct description **desc, struct pipeline_config *config)
{
	uint64_t interval = (*desc)->interval;
	bool *shown = selection->events.nr ? ctx_alloc(ctx, (*desc)->nr_events) : NULL;
	struct description *copy = ctx_alloc(ctx, sizeof(*copy));

	if (!copy)
		return ctx_error(ctx);
	*copy = **desc;
	if (!interval &&
	    (description_is_sampled(*desc) ? selection->interval || config->slice.summary :
					     selection->interval || selection->time_range))
		return ctx_fail(ctx, -EINVAL,
				"cannot slice these counts: they were taken without an interval");
	config->slice.summary &= !!interval;
	if (selection->interval)
		selection_take_interval(ctx, selection->interval, interval, &config->slice);
	if (selection->can_slow && config->slice.every && config->slice.every <= UINT32_MAX) {
		config->module_every = config->slice.every;
		config->slice.every = 0;
		copy->interval = selection->interval;
	}
	if (selection->time_range)
		selection_take_time(ctx, selection->time_range, &config->slice);
	for (size_t i = 0; shown && i < selection->events.nr; i++)
		selection_take_events(ctx, selection->events.item[i], *desc, shown);
	config->shown = shown;
	if (selection->cgroups.nr)
		selection_take_cgroups(ctx, &selection->cgroups, copy);
	/* Otherwise it has to stay the caller's, which changes from run to run. */
	if (selection->cgroups.nr || config->module_every)
		*desc = copy;
	return ctx_error(ctx);
}
