// SPDX-License-Identifier: LGPL-2.1-or-later
/* The aggr_id of a source, or of one of its charges, and whether it is wanted at all. */
#include "rows/placement.h"

/* Puts what @source has counted on @cpu into that CPU's socket, die, core or node. */
static void placement_locate(const struct placement *placement, const struct source *source,
			     int cpu, struct aggr_id *aggr)
{
	const struct description *desc = placement->desc;
	enum topology_level level = placement->view.topology;
	size_t event = source->nr ? source->last[0].event : SIZE_MAX;
	bool shared = event < desc->nr_events && desc->events[event].uncore &&
		      !(desc->events[event].resolves & 1U << level);

	/* What found no cgroup's account is one sum for all CPUs. */
	if (cpu < 0 && aggr->kind == AGGR_OTHER && desc->per_cpu)
		return;
	if (cpu < 0 || cpu >= MAX_CPUS || aggr_id_is_task(aggr) || description_is_sampled(desc))
		ctx_fail(placement->ctx, -EINVAL,
			 "cannot add up by %s: that takes counts for each CPU, and no :S",
			 topology_names[level]);
	else if (!desc->topology.nr)
		ctx_fail(
			placement->ctx, -EINVAL,
			"cannot add up by %s: the CPUs' topology is unknown; an older perfgroup made the file, or sysfs does not have it",
			topology_names[level]);
	else
		aggr->place = topology_place(&desc->topology, cpu, level, shared);
	if (aggr->kind < AGGR_PLACE)
		aggr->kind = AGGR_PLACE;
	aggr->cpu = -1;
	aggr->from_cpu = aggr->place ? cpu : 0;
}

static bool placement_wants_cpu(const struct placement *placement, int cpu)
{
	return !placement->view.only || cpu < 0 ||
	       (cpu < MAX_CPUS && cpus_has(placement->view.only, cpu));
}

static enum cgroup_match placement_choose_kind(const struct placement *placement,
					       struct source *source,
					       const struct perfgroup_sample *sample)
{
	const struct description *desc = placement->desc;
	const struct description_group *group = &desc->groups[source->id.group];
	struct aggr_id *aggr = &source->aggr;

	*aggr = (struct aggr_id){ .kind = AGGR_OTHER, .cpu = group->cpu, .key = source->id.key };
	if (desc->per_cpu && placement->view.per_cpu)
		aggr->cpu = source->id.cpu;
	if (source->id.kind == PERFGROUP_SOURCE_CPU && desc->split) {
		*aggr = (struct aggr_id){ .kind = AGGR_HIDDEN, .cpu = -1 };
	} else if (source->id.kind == PERFGROUP_SOURCE_CPU) {
		aggr->cpu = placement->view.per_cpu || group->sampled ? source->id.cpu : -1;
		aggr->kind = aggr->cpu < 0 ? AGGR_ALL : AGGR_CPU;
	} else if (source->id.kind == PERFGROUP_SOURCE_TASKS) {
		aggr->kind = AGGR_ALL;
		return desc->split ? CGROUP_NAMED : CGROUP_MATCHED;
	} else if (source->id.kind == PERFGROUP_SOURCE_THREAD) {
		aggr->kind = AGGR_THREAD;
	} else if (source->id.kind == PERFGROUP_SOURCE_PROCESS) {
		aggr->kind = AGGR_PROCESS;
	} else if (source->id.kind == PERFGROUP_SOURCE_EXITED) {
		aggr->kind = AGGR_EXITED;
		if (desc->split == PERFGROUP_SPLIT_CGROUPS && !placement->wants_all_cgroups)
			return CGROUP_UNWANTED;
	} else if (source->id.kind == PERFGROUP_SOURCE_CGROUP) {
		aggr->kind = AGGR_CGROUP;
		if (!source_update_name(placement->ctx, source, sample))
			return CGROUP_UNWANTED;
		return cgroup_filter_match(placement->filter, aggr->name) ?:
			       placement->wants_all_cgroups		  ? CGROUP_MATCHED :
									    CGROUP_UNWANTED;
	}
	return CGROUP_MATCHED;
}

/**
 * placement_take_source() - give a new source its aggr_id
 * @sample: its first
 *
 * Return: whether it gets rows, and whether also while it is idle.
 */
enum cgroup_match placement_take_source(const struct placement *placement, struct source *source,
					const struct perfgroup_sample *sample)
{
	const struct description *desc = placement->desc;
	const struct cpu_view *view = &placement->view;
	enum cgroup_match match = placement_choose_kind(placement, source, sample);
	int cpu = source->id.cpu >= 0 ? source->id.cpu : desc->groups[source->id.group].cpu;

	/* Totals over all CPUs are in the samples, with the module's estimates. */
	source->takes_charges = description_has_charges(desc, sample) &&
				(desc->interval || (cpu < 0 && cpu_view_divides(view)));
	source->is_left_out = !placement_wants_cpu(placement, cpu);
	if (view->topology && source->aggr.kind != AGGR_HIDDEN &&
	    !(placement_divides(placement, source) && !description_is_by_task(desc)))
		placement_locate(placement, source, cpu, &source->aggr);
	if (source->is_left_out)
		return CGROUP_UNWANTED;
	/* While it is idle, it is on no CPU. */
	if (match == CGROUP_NAMED && placement_divides(placement, source) &&
	    (view->per_cpu || view->topology))
		return CGROUP_MATCHED;
	return match;
}

/**
 * placement_take_delta() - give a delta the aggr_id of its CPU
 * @source: one that placement_divides()
 * @cpu: or -1. Such counts have a row without a CPU, or make that of selected CPUs partial.
 *
 * Return: false if it is not wanted.
 */
bool placement_take_delta(const struct placement *placement, struct source *source, int cpu,
			  struct delta *delta)
{
	const struct cpu_view *view = &placement->view;

	if (!placement_wants_cpu(placement, cpu))
		return false;
	if (delta_is_idle(delta) && cpu < 0) {
		cpu = source->last_cpu;
		if (cpu < 0 && (view->per_cpu || view->topology))
			return false;
	} else if (cpu >= 0) {
		source->last_cpu = cpu;
	} else if (view->only) {
		for (size_t i = 0; i < delta->nr; i++)
			delta->counts[i] = (struct counts){ .event = delta->counts[i].event };
		delta->estimates = NULL;
		delta->flags |= ROW_CUT;
	}
	if (view->per_cpu)
		delta->aggr.cpu = cpu;
	else if (view->topology && cpu >= 0)
		placement_locate(placement, source, cpu, &delta->aggr);
	return true;
}
