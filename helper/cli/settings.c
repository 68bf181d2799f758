// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <unistd.h>

#include "cli/message.h"
#include "cli/settings.h"
#include "format/as_perf.h"
#include "format/format.h"
#include "report/catalog.h"

static void settings_choose_target(struct context *ctx, struct plan_spec *spec,
				   const struct options *options)
{
	bool cgroups = options->cgroups.nr || options->cgroup_regex;
	bool per_task = options->per_thread || options->per_process;
	bool on_cpus = options->all_cpus || options->cpu_list || cgroups;

	if (options->nr_pids && on_cpus)
		die(ctx, "-p and -t cannot be combined with -a, -C or cgroups: choose one target");
	if (per_task && (options->cgroup_regex || (options->per_thread && options->per_process)))
		die(ctx,
		    "choose one kind of row: --per-thread, --per-process or --for-each-cgroup");
	if (per_task)
		spec->split = PERFGROUP_SPLIT_THREADS;
	else if (cgroups)
		spec->split = PERFGROUP_SPLIT_CGROUPS;

	if (options->nr_pids) {
		spec->target = options->threads ? PERFGROUP_TARGET_THREADS :
						  PERFGROUP_TARGET_PROCESSES;
	} else if (options->command && !on_cpus) {
		spec->target = PERFGROUP_TARGET_THREADS;
		spec->command = options->command[0];
	}
	spec->inherit = spec->target != PERFGROUP_TARGET_CPUS && !options->threads &&
			!options->no_inherit;
	if (spec->per_cpu && (spec->target != PERFGROUP_TARGET_CPUS || per_task))
		die(ctx,
		    "%s gives rows for CPUs, which tasks and --per-thread do not have: use -a or -C",
		    options->per_cpu ? "-A" : "a sum by topology");
}

/**
 * settings_for_plan() - what the options ask to count
 */
struct plan_spec settings_for_plan(struct context *ctx, const struct options *options)
{
	struct plan_spec spec = {
		.expressions = options->expressions,
		.filters = options->filters,
		.detail = options->detail,
		.no_events = options->null_run,
		.all_user = options->all_user,
		.all_kernel = options->all_kernel,
		.no_merge = options->no_merge,
		.together = options->together,
		.cpu_list = options->cpu_list,
		.pids = options->pids,
		.nr_pids = options->nr_pids,
		.per_process = options->per_process,
		.cgroups = options->cgroups,
		.cgroup_regex = options->cgroup_regex,
		.per_cpu = options->per_cpu || options->topology,
		.interval = options->interval,
		.sample_limit = options->samples,
		.totals_only = options->repeat,
		.rotate = options->rotate,
		.default_rotate = options->rotate_off ? 0 : NS_PER_MS,
		.history = options->history,
		.metrics = options->metrics,
		.arguments = options->canonical,
	};

	settings_choose_target(ctx, &spec, options);
	catalog_plan(ctx, &spec, &options->metric_names);
	die_if_failed(ctx);
	return spec;
}

/**
 * settings_for_output() - where and how the options ask for rows; no file is touched yet
 */
struct output_config settings_for_output(struct context *ctx, const struct options *options)
{
	struct output_config config = {
		.format = format_find(options->format ?: "table"),
		.may_go_live = !options->format,
		.path = streq(options->path, "-") ? NULL : options->path,
		/* Standard output is the command's, as with perf. */
		.fd = options->command && !options->path ? STDERR_FILENO : STDOUT_FILENO,
		.append = options->append,
		.separator = options->separator,
		.per_cpu = options->per_cpu,
		.topology = options->topology,
		.metric_only = options->metric_only,
		.summary = options->summary,
		.hide_zero = options->hide_zero,
		.clock = options->clock,
		.as_perf = options->as_perf,
		.digits = options->digits,
		.repeated = options->repeat,
		.max_intervals = options->interval_count,
		/* Those of a new count are in its description. */
		.metrics = options->counts ? (struct strvec){} : options->metrics,
	};

	if (options->log_fd && options->path)
		die(ctx, "-o and --log-fd cannot be combined: choose one");
	if (options->log_fd) {
		int flags = fcntl((int)options->log_fd, F_GETFL);

		config.fd = (int)options->log_fd;
		if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
			die(ctx, "--log-fd %d is not open for writing", config.fd);
	}
	if (options->per_cpu && options->topology)
		die(ctx, "-A cannot be combined with sums of CPUs: choose one kind of row");
	if (!config.format)
		die(ctx, "unknown format '%s': use table, json, csv, prometheus, trace or raw",
		    options->format);
	if (config.format == &format_perf_csv)
		config.separator = config.separator ?: ",";
	if ((options->as_perf || options->metric_only) &&
	    (config.format == &format_perf_csv || config.format == &format_perf_json))
		config.format = &format_as_perf;
	if (options->digits == DIGITS_GROUPED && config.format != &format_table &&
	    !options->as_perf)
		die(ctx, "-B is for the table: other formats have plain numbers");
	if (options->repeat && !config.format->takes_repeats)
		die(ctx, "-r cannot be written as %s: use the table, -x, -j, json or csv",
		    options->format);
	if (config.format == &format_raw && config.metrics.nr)
		die(ctx,
		    "a raw file holds only the metrics that were counted with: give --metric to 'perfgroup report'");
	if (config.format == &format_raw && !options->path &&
	    (options->command || isatty(config.fd)))
		die(ctx, "--format raw is binary: give -o FILE");
	return config;
}

/**
 * settings_want_json() - for the subcommands whose only other format is the table
 */
bool settings_want_json(struct context *ctx, const struct options *options)
{
	if (options->format && !streq(options->format, "json") && !streq(options->format, "table"))
		die(ctx, "this subcommand has the formats table and json, not '%s'",
		    options->format);
	return streq(options->format, "json");
}
