// SPDX-License-Identifier: LGPL-2.1-or-later
/* From a spec to a target, a way of counting, and events. */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <unistd.h>

#include "plan/catalog.h"
#include "plan/cgroup_path.h"
#include "plan/core_types.h"
#include "plan/event_cpus.h"
#include "plan/event_list.h"
#include "plan/init.h"
#include "plan/resctrl_events.h"
#include "record/cgroup_filter.h"
#include "util/files.h"

static const char *plan_describe_target(const struct plan *plan)
{
	const struct plan_spec *spec = &plan->spec;
	struct strbuf text = STRBUF(plan->ctx);

	if (plan->request.target == PERFGROUP_TARGET_CPUS)
		return spec->cpu_list ? ctx_printf(plan->ctx, "CPUs %s", spec->cpu_list) :
					"all CPUs";
	if (spec->command)
		return ctx_printf(plan->ctx, "'%s'", spec->command);
	strbuf_string(&text, spec->pids_are_threads ? "thread " : "process ");
	for (size_t i = 0; i < spec->nr_pids; i++)
		strbuf_printf(&text, i ? ",%d" : "%d", spec->pids[i]);
	return strbuf_finish(&text);
}

/* The rules for targets, for the command and the library alike. */
static int plan_check_target(struct plan *plan)
{
	struct plan_spec *spec = &plan->spec;
	bool by_task = spec->per_thread || spec->per_process;
	bool on_cpus = spec->all_cpus || spec->cpu_list || spec->cgroups.nr || spec->cgroup_regex;
	struct context *ctx = plan->ctx;

	if (on_cpus || spec->nr_pids)
		spec->command = NULL;
	if (spec->nr_pids && on_cpus && !spec->by_attribution)
		ctx_fail_as(ctx, -EINVAL, MSG_TWO_TARGETS,
			    "pids cannot be combined with CPUs or cgroups: choose one target");
	if (by_task && (spec->cgroup_regex || (spec->per_thread && spec->per_process)))
		ctx_fail_as(
			ctx, -EINVAL, MSG_TWO_SPLITS,
			"rows are for threads, processes or the cgroups of a pattern: choose one");
	if (by_task && spec->cgroups.nr > PERFGROUP_MAX_TASK_CGROUPS)
		ctx_fail(ctx, -EINVAL,
			 "threads and processes can be limited to %d named cgroups: name a parent",
			 PERFGROUP_MAX_TASK_CGROUPS);
	if (spec->cpu_list && !cpus_parse(&plan->cpus, spec->cpu_list))
		ctx_fail(ctx, -EINVAL, "'%s' is not a list of CPUs", spec->cpu_list);
	return ctx_error(ctx);
}

/* Resctrl has tasks' figures by socket. Attribution lets the counters stand beside those. */
static int plan_divide_tasks(struct plan *plan)
{
	const struct plan_spec *spec = &plan->spec;

	if (!spec->per_cpu || !(spec_has_tasks(spec) || plan_splits_tasks(plan)))
		return 0;
	if (!plan_has_resctrl(plan))
		return ctx_fail_as(plan->ctx, -EINVAL, MSG_TASKS_BY_CPU,
				   "threads and processes have no rows for CPUs");
	plan->request.split = PERFGROUP_SPLIT_SUM;
	return 0;
}

static void plan_set_target(struct plan *plan)
{
	const struct plan_spec *spec = &plan->spec;
	struct perfgroup_create *request = &plan->request;

	*request = (struct perfgroup_create){
		.target = PERFGROUP_TARGET_CPUS,
		.split = spec_split(spec),
		.interval_ns = spec->interval ?: spec->default_interval,
	};
	if (!spec_has_tasks(spec))
		return;
	request->target = spec->command || spec->pids_are_threads ? PERFGROUP_TARGET_THREADS :
								    PERFGROUP_TARGET_PROCESSES;
	request->pids = (uintptr_t)(spec->command ? &plan->command_pid : spec->pids);
	request->nr_pids = spec->command ? 1 : spec->nr_pids;
	request->flags =
		(spec->command ? PERFGROUP_CREATE_ON_EXEC : 0) |
		(spec->no_inherit || spec->pids_are_threads ? 0 : PERFGROUP_CREATE_INHERIT);
}

/* A command whose events all belong to packages or devices only sets how long they count. */
static void plan_widen_target(struct plan *plan)
{
	bool any = false;

	for (size_t i = 0; i < plan->events.nr; i++) {
		const struct event *event = &plan->events.event[i];

		if (!tool_is_time(event->tool) && !counter_is_shared(event->counters))
			return;
		any |= !event->tool;
	}
	if (!any || !plan->spec.command || plan->request.split)
		return;
	plan->spec.command = NULL;
	plan_set_target(plan);
}

static bool plan_counts_waits(const struct plan *plan)
{
	for (size_t i = 0; i < plan->events.nr; i++) {
		const struct event *event = &plan->events.event[i];

		if (event->nr_counters && counter_is_wait(event->counters))
			return true;
	}
	return false;
}

static int plan_choose_sampling(struct plan *plan)
{
	const struct plan_spec *spec = &plan->spec;
	struct perfgroup_create *request = &plan->request;
	bool sampled = false;

	for (size_t i = 0; i < plan->events.nr; i++)
		sampled |= plan->events.event[i].sampled;
	if (!sampled) {
		if (spec->sample_limit)
			ctx_fail_as(plan->ctx, -EINVAL, MSG_LIMIT_WITHOUT_SAMPLING,
				    "a sample limit needs a group with :S");
		return ctx_error(plan->ctx);
	}
	if (spec->interval || request->split || spec->totals_only)
		return ctx_fail_as(
			plan->ctx, -EINVAL, MSG_SAMPLING_CONFLICT,
			"a :S group is sampled at overflows, and has no intervals, totals, threads or cgroups");
	if (request->target == PERFGROUP_TARGET_PROCESSES || request->nr_pids > 1)
		return ctx_fail_as(plan->ctx, -EINVAL, MSG_SAMPLING_TARGET,
				   "a :S group follows one thread or some CPUs");
	if (plan_counts_waits(plan))
		return ctx_fail(plan->ctx, -EINVAL,
				"a run with a :S group cannot have wait-clock: count it apart");
	if (request->nr_pids && plan_has_chosen_cpus(plan))
		return ctx_fail(plan->ctx, -EINVAL,
				"a thread with a :S group is counted on every CPU: drop cpu=");
	if (request->flags & PERFGROUP_CREATE_INHERIT) {
		ctx_note_as(plan->ctx, MSG_SAMPLING_FIRST_THREAD,
			    "with :S only the command's first thread is counted");
		request->options |= PERFGROUP_OPTION_NOTE_GROWTH;
	}
	request->flags &= ~PERFGROUP_CREATE_INHERIT;
	request->interval_ns = 0;
	return ctx_error(plan->ctx);
}

static int plan_open_cgroups(struct plan *plan)
{
	const struct strvec *names = &plan->spec.cgroups;
	struct context *ctx = plan->ctx;
	char *root = cgroup_root(ctx);

	if (!root)
		return ctx_fail(
			ctx, -EINVAL,
			"cgroup v2 is not mounted, and v1 is not supported: 'mount -t cgroup2 none DIR', or boot with systemd.unified_cgroup_hierarchy=1");
	if (ctx->cgroup_fd < 0)
		ctx->cgroup_fd = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (ctx->cgroup_fd < 0)
		return ctx_fail(ctx, -errno, "cannot open %s: %m", root);
	plan->request.cgroup_fd = ctx->cgroup_fd;
	/* A kept group may be made at boot, before its cgroups are. */
	for (size_t i = 0; i < names->nr; i++) {
		if (file_exists(ctx_printf(ctx, "%s/%s/cgroup.procs", root, names->item[i])))
			continue;
		if (!plan->desc.name)
			return ctx_fail_as(ctx, -ENOENT, MSG_CGROUP_MISSING,
					   "there is no cgroup '%s' below %s", names->item[i],
					   root);
		ctx_note(ctx, "there is no cgroup '%s' below %s yet", names->item[i], root);
	}
	return ctx_error(ctx);
}

/* The module reads tasks from a worker that may sleep, which cannot keep up with short intervals. */
static bool plan_needs_attribution(const struct plan *plan)
{
	const struct perfgroup_create *request = &plan->request;
	bool one_thread = request->target == PERFGROUP_TARGET_THREADS && request->nr_pids == 1 &&
			  !(request->flags & PERFGROUP_CREATE_INHERIT);

	return request->nr_pids && !request->split && !one_thread && request->interval_ns &&
	       request->interval_ns < PERFGROUP_MIN_SLEEPING_INTERVAL_NS;
}

/**
 * plan_init() - parse and check what @spec asks for, without the module
 *
 * Return: 0 or a negative errno.
 */
int plan_init(struct context *ctx, struct plan *plan, const struct plan_spec *spec)
{
	*plan = (struct plan){ .ctx = ctx, .spec = *spec };
	plan->dummy = (struct counter){ .pmu = "software",
					.type = PERF_TYPE_SOFTWARE,
					.config = { PERF_COUNT_SW_DUMMY },
					.scale = 1,
					.unit = "ns" };
	plan->placeholder.name = "the time";
	spec = &plan->spec;
	if (plan_check_target(plan) || cgroup_paths_clean(ctx, &plan->spec.cgroups) ||
	    catalog_plan(ctx, &plan->spec))
		return ctx_error(ctx);
	plan_set_target(plan);
	if (plan_select_events(plan) || plan_check_resctrl(plan) || plan_divide_tasks(plan))
		return ctx_error(ctx);
	plan_widen_target(plan);
	if (plan_choose_sampling(plan))
		return ctx_error(ctx);
	if (plan_needs_attribution(plan)) {
		plan->request.split = PERFGROUP_SPLIT_SUM;
		ctx_note(
			ctx,
			"below 1 ms tasks are counted by attribution: on each CPU, charged at task switches");
	}
	/* A task's own events follow it to every CPU, and know nothing of its waits. */
	if (!plan_counts_on_cpus(plan) && (plan_has_chosen_cpus(plan) || plan_counts_waits(plan)))
		plan->request.split = PERFGROUP_SPLIT_SUM;
	if (!plan_counts_on_cpus(plan) && plan_awaits_core_type(plan)) {
		plan->request.split = PERFGROUP_SPLIT_SUM;
		ctx_note(
			ctx,
			"a type of core is offline, so tasks are counted by attribution: on each CPU, charged at task switches");
	}
	plan->desc = (struct description){
		.name = spec->name,
		.arguments = spec->arguments,
		.interval = plan->request.interval_ns,
		.history = spec->history,
		.metrics = spec->metrics,
		.cgroups = spec->cgroups,
		.cgroup_regex = spec->cgroup_regex,
	};
	description_set_target(&plan->desc, plan_describe_target(plan));
	description_read_machine(ctx, &plan->desc);
	if (!plan_fit_core_types(plan) && !plan_fit_chosen_cpus(plan) &&
	    (spec->cgroups.nr || spec->cgroup_regex)) {
		/* Readers compile the pattern. Refuse a bad one before anything is counted. */
		cgroup_filter_free(cgroup_filter_new(ctx, &plan->desc));
		plan_open_cgroups(plan);
	}
	return ctx_error(ctx);
}
