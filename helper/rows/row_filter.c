// SPDX-License-Identifier: LGPL-2.1-or-later
/* Checks what a reader has selected against what is counted. */
#include "record/cgroup_filter.h"
#include "rows/row_filter.h"
#include "rows/time_range.h"

/* A row that ends just at the bound has its span before it. */
static uint64_t selection_bound(const struct selection *selection, struct time_bound bound)
{
	return bound.is_before_end ? sub_or_zero(selection->end_ns, bound.ns) + 1 : bound.ns;
}

static void selection_take_time(struct context *ctx, const struct selection *selection,
				struct pipeline_config *config)
{
	struct time_range range;

	if (time_range_parse(ctx, &range, selection->time_range))
		return;
	if (range.has_date && config->clock != ON_REALTIME)
		ctx_fail(ctx, -EINVAL,
			 "a date in --time is on the clock realtime: leave --clock out");
	config->slice.from_ns = selection_bound(selection, range.from);
	config->slice.until_ns = selection_bound(selection, range.until);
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

static void selection_take_cgroups(struct context *ctx, const struct selection *selection,
				   struct description *desc)
{
	const struct strvec *cgroups = &selection->cgroups;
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
	desc->cgroup_regex = selection->cgroup_regex;
}

/* Returns the selected CPUs, or NULL with the failure recorded. */
static const struct cpus *selection_take_cpus(struct context *ctx, const char *list,
					      struct description *desc)
{
	struct cpus *cpus = ctx_alloc(ctx, sizeof(*cpus)), counted, missing;
	bool is_on_cpus = description_find_cpus(desc, &counted);

	if (!cpus)
		return NULL;
	cpus_parse(cpus, list);
	missing = *cpus;
	cpus_remove(&missing, &counted);
	for (int cpu = (int)desc->topology.nr; cpu && cpu < MAX_CPUS; cpu++) {
		if (cpus_has(cpus, cpu) && !cpus_has(&missing, cpu) && cpu >= (int)desc->nr_present)
			cpus_flip(&missing, cpu);
	}
	if (desc->split ? !description_has_cpus(desc) : !is_on_cpus)
		ctx_fail(ctx, -EINVAL, "cannot select CPUs: these were counted over all CPUs");
	else if (cpus_next(&missing, 0) >= 0)
		ctx_fail(ctx, -EINVAL, "CPU %d is not among the counted CPUs",
			 cpus_next(&missing, 0));
	if (is_on_cpus)
		description_set_target(desc, ctx_printf(ctx, "CPUs %s", list));
	return cpus;
}

/**
 * selection_resolve() - set up a pipeline to give what @selection asks for
 * @desc: is replaced by a copy, if that has fewer cgroups or CPUs, or a longer interval
 *
 * Return: 0 or a negative errno.
 */
int selection_resolve(struct context *ctx, const struct selection *selection,
		      const struct description **desc, struct pipeline_config *config)
{
	bool has_cgroups = selection->cgroups.nr || selection->cgroup_regex;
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
		selection_take_time(ctx, selection, config);
	for (size_t i = 0; shown && i < selection->events.nr; i++)
		selection_take_events(ctx, selection->events.item[i], *desc, shown);
	config->shown = shown;
	if (has_cgroups)
		selection_take_cgroups(ctx, selection, copy);
	if (selection->cpu_list)
		config->deltas.cpus.only = selection_take_cpus(ctx, selection->cpu_list, copy);
	/* Otherwise it has to stay the caller's, which changes from run to run. */
	if (has_cgroups || selection->cpu_list || config->module_every)
		*desc = copy;
	return ctx_error(ctx);
}
