// SPDX-License-Identifier: GPL-2.0-only
/* From options to a target, a way of counting, and events. */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <unistd.h>

#include "lib/stream/cgroup_filter.h"
#include "lib/util/files.h"
#include "lib/plan/plan.h"

#define DEFAULT_EVENTS \
	"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"

static void parse_events(struct plan *plan)
{
	const struct options *options = plan->options;
	struct events *events = &plan->events;
	bool braces = false;

	for (size_t i = 0; i < options->expressions.nr; i++) {
		const char *filter = options->filters.word[i];
		size_t first = events->nr, filtered = 0;

		events_parse(events, options->expressions.word[i]);
		for (struct event *event = events->event + first;
		     event < events->event + events->nr; event++) {
			braces |= event->braced;
			if (*filter && event->counters->type == PERF_TYPE_TRACEPOINT) {
				event->filter = filter;
				filtered++;
			}
		}
		if (*filter && !filtered)
			die("--filter '%s' follows an -e without a tracepoint", filter);
	}
	if (!events->nr) {
		events_parse(events, plan->request.target == PERFGROUP_TARGET_CPUS ?
					     "cpu-clock," DEFAULT_EVENTS :
					     "task-clock," DEFAULT_EVENTS);
		for (size_t i = 0; i < events->nr; i++)
			events->event[i].optional = true;
	}
	/* Without any braces, --together can only mean each list. */
	for (size_t i = 0; options->together && !braces && i < events->nr; i++) {
		events->event[i].braced = true;
		events->event[i].group = events->event[i].list;
	}
}

static const char *describe_target(const struct plan *plan)
{
	const struct options *options = plan->options;
	struct text text = {};

	if (plan->request.target == PERFGROUP_TARGET_CPUS)
		return options->cpu_list ? xprintf("CPUs %s", options->cpu_list) : "all CPUs";
	if (!options->nr_pids)
		return xprintf("'%s'", options->command[0]);
	text_string(&text, options->threads ? "thread " : "process ");
	for (size_t i = 0; i < options->nr_pids; i++)
		text_printf(&text, i ? ",%d" : "%d", options->pids[i]);
	return text_finish(&text);
}

static void choose_target(struct plan *plan)
{
	const struct options *options = plan->options;
	struct perfgroup_create *request = &plan->request;
	bool cgroups = options->cgroups.nr || options->cgroup_regex;

	if (options->nr_pids && (options->all_cpus || options->cpu_list || cgroups))
		die("-p and -t cannot be combined with -a, -C or cgroups: choose one target");
	if (cgroups && options->per_thread)
		die("--per-thread cannot be combined with cgroups: choose one kind of row");
	if (cgroups)
		request->split = PERFGROUP_SPLIT_CGROUPS;
	else if (options->per_thread)
		request->split = PERFGROUP_SPLIT_THREADS;

	if (options->nr_pids) {
		request->target = options->threads ? PERFGROUP_TARGET_THREADS :
						     PERFGROUP_TARGET_PROCESSES;
		request->pids = (uintptr_t)options->pids;
		request->nr_pids = options->nr_pids;
	} else if (options->command && !options->all_cpus && !options->cpu_list && !cgroups) {
		request->target = PERFGROUP_TARGET_THREADS;
		request->flags = PERFGROUP_CREATE_ON_EXEC;
		request->pids = (uintptr_t)&plan->command_pid;
		request->nr_pids = 1;
	}
	if (request->nr_pids && !options->threads && !options->no_inherit)
		request->flags |= PERFGROUP_CREATE_INHERIT;
	if (options->per_cpu && (request->nr_pids || options->per_thread))
		die("-A gives rows for CPUs, which tasks and --per-thread do not have: use -a or -C");
}

static void choose_sampling(struct plan *plan)
{
	const struct options *options = plan->options;
	struct perfgroup_create *request = &plan->request;
	bool sampled = false;

	for (size_t i = 0; i < plan->events.nr; i++)
		sampled |= plan->events.event[i].sampled;
	if (!sampled) {
		if (options->samples)
			die("--samples needs a group with :S, as in '{cycles/period=1000000/,instructions}:S'");
		return;
	}
	if (options->interval || request->split || options->repeat)
		die("a :S group is sampled at overflows, and cannot have -I, -r, --per-thread or cgroups");
	if (request->target == PERFGROUP_TARGET_PROCESSES || request->nr_pids > 1)
		die("a :S group follows one thread or some CPUs: use -t, -a or -C");
	if (request->flags & PERFGROUP_CREATE_INHERIT)
		note("with :S only the command's first thread is counted; -a counts everything");
	request->flags &= ~PERFGROUP_CREATE_INHERIT;
	request->interval_ns = 0;
}

static void open_cgroups(struct plan *plan)
{
	const struct words *names = &plan->options->cgroups;
	char *root = cgroup_root();
	static int fd = -1;

	if (!root)
		die("cgroup v2 is not mounted, and v1 is not supported: 'mount -t cgroup2 none DIR', or boot with systemd.unified_cgroup_hierarchy=1");
	if (fd < 0)
		fd = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		die("cannot open %s: %m", root);
	plan->request.cgroup_fd = fd;
	/* A kept group may be made at boot, before its cgroups are. */
	for (size_t i = 0; i < names->nr; i++) {
		if (file_exists(xprintf("%s/%s/cgroup.procs", root, names->word[i])))
			continue;
		if (!plan->layout.name)
			die("there is no cgroup '%s' below %s; --for-each-cgroup waits for later ones",
			    names->word[i], root);
		note("there is no cgroup '%s' below %s yet", names->word[i], root);
	}
}

/* @plan is zeroed, but for the name and default interval of a group that is to be kept. */
void plan_init(struct plan *plan, const struct options *options)
{
	struct perfgroup_create *request = &plan->request;
	struct layout *layout = &plan->layout;
	bool one_thread;

	plan->options = options;
	request->interval_ns = options->interval ?: layout->interval;
	choose_target(plan);
	parse_events(plan);
	choose_sampling(plan);

	one_thread = request->target == PERFGROUP_TARGET_THREADS && request->nr_pids == 1 &&
		     !(request->flags & PERFGROUP_CREATE_INHERIT);
	if (request->nr_pids && !request->split && !one_thread && options->interval &&
	    options->interval < PERFGROUP_MIN_SLEEPING_INTERVAL_NS) {
		request->split = PERFGROUP_SPLIT_SUM;
		note("below 1 ms tasks are counted by attribution: on each CPU, charged at task switches");
	}
	layout->arguments = options->canonical;
	layout->target = describe_target(plan);
	layout->interval = request->interval_ns;
	layout->cgroups = options->cgroups;
	layout->cgroup_regex = options->cgroup_regex;
	if (request->split == PERFGROUP_SPLIT_CGROUPS) {
		cgroup_filter_free(cgroup_filter_new(layout));
		open_cgroups(plan);
	}
}
