// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <unistd.h>

#include "cmd/message.h"
#include "cmd/settings.h"

/**
 * settings_for_plan() - what the options ask to count
 */
struct plan_spec settings_for_plan(const struct options *options)
{
	struct plan_spec spec = options->spec;

	spec.command = options->command ? options->command[0] : NULL;
	spec.per_cpu = options->output.per_cpu || options->output.topology;
	spec.subtrees = options->output.own;
	spec.cpu_rows = options->output.per_cpu;
	spec.is_recorded = streq(options->format, "raw");
	spec.totals_only = options->repeat;
	spec.default_rotate = options->rotate_off ? 0 : NS_PER_MS;
	return spec;
}

/**
 * settings_for_output() - where and how the options ask for rows; no file is touched yet
 */
struct output_config settings_for_output(struct context *ctx, const struct options *options)
{
	struct output_config config = options->output;

	config.format = format_find(options->format ?: "table");
	config.may_go_live = !options->format;
	config.path = streq(config.path, "-") ? NULL : config.path;
	/* Standard output is the command's, as with perf. */
	config.fd = options->command && !options->output.path ? STDERR_FILENO : STDOUT_FILENO;
	config.repeated = options->repeat;
	config.has_subtrees = options->counts;
	/* The metrics of a new count are in its description. */
	if (!options->counts)
		config.metrics = options->spec.metrics;
	if (options->log_fd && options->output.path)
		die(ctx, "-o and --log-fd cannot be combined: choose one");
	if (options->log_fd) {
		int flags = fcntl((int)options->log_fd, F_GETFL);

		config.fd = (int)options->log_fd;
		if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
			die(ctx, "--log-fd %d is not open for writing", config.fd);
	}
	if (options->output.per_cpu && options->output.topology)
		die(ctx, "-A cannot be combined with sums of CPUs: choose one kind of row");
	if (!config.format)
		die(ctx, "unknown format '%s': use table, json, csv, prometheus, trace or raw",
		    options->format);
	if (options->output.digits == DIGITS_GROUPED && config.format != &format_table &&
	    !options->output.as_perf)
		die(ctx, "-B is for the table: other formats have plain numbers");
	if (options->repeat && !(config.format->traits & FORMAT_STATISTICS))
		die(ctx, "-r cannot be written as %s: use the table, -x, -j, json or csv",
		    options->format);
	if (config.format == &format_raw && config.metrics.nr)
		die(ctx,
		    "a raw file holds only the metrics that were counted with: give --metric to 'perfgroup report'");
	if (config.format == &format_raw && !options->output.path &&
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
