// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup report */
#include <sys/stat.h>

#include "cmd/option_parser.h"
#include "cmd/replay.h"
#include "cmd/report.h"
#include "cmd/subcommands.h"
#include "rows/time_range.h"

/* These would change what the rows are, which a verdict or a raw file has no way to show. */
static void report_check(struct context *ctx, const struct options *options,
			 const struct output_config *output)
{
	const struct selection *selection = &output->selection;
	bool reshapes = selection->interval || selection->cpu_list || output->per_cpu ||
			output->topology || output->summary || output->metric_only ||
			output->metrics.nr || output->sort || output->max_intervals ||
			output->hide_zero || output->own;

	if (options->blame &&
	    (reshapes || selection->events.nr || selection->cgroups.nr || selection->cgroup_regex))
		die(ctx,
		    "--blame has rows of its own: only --time, --clock and --top choose among them");
	if (options->blame && !(output->format->traits & FORMAT_STATISTICS))
		die(ctx, "--blame cannot be written as %s: use the table, -x, -j, json or csv",
		    output->format->name);
	if (output->format == &format_raw && (reshapes || output->top))
		die(ctx, "a raw file can be cut only by --time, -e, -G and --for-each-cgroup");
}

/* A date needs its clock, and a time before the end needs the end. */
static void report_place_time(struct context *ctx, FILE *file, struct output_config *output)
{
	struct output_config whole;
	struct time_range range;

	if (!output->selection.time_range ||
	    time_range_parse(ctx, &range, output->selection.time_range))
		return;
	if (range.has_date && !output->clock)
		output->clock = clock_name(ON_REALTIME);
	whole = (struct output_config){ .clock = output->clock };
	if (time_range_needs_end(&range))
		output->selection.end_ns =
			report_extent(ctx, file, &whole, "--time from the end").end_ns;
}

int run_report(struct context *ctx, const struct options *options)
{
	const char *path = options_operand(ctx, options, "the raw file");
	struct stat from, to;
	struct output_config output;
	FILE *file;
	bool good = true;

	die_if_failed(ctx);
	output = settings_for_output(ctx, options);
	output.selection = options_selection(options);
	report_check(ctx, options, &output);
	file = streq(path, "-") ? stdin : fopen(path, "re");
	if (!file || fstat(fileno(file), &from))
		die(ctx, "cannot read %s: %m", path);
	if (output.path && !stat(output.path, &to) && from.st_dev == to.st_dev &&
	    from.st_ino == to.st_ino)
		die(ctx, "-o %s would overwrite the file that is being read", output.path);
	ctx_set_where(ctx, path);
	report_place_time(ctx, file, &output);
	die_if_failed(ctx);
	if (options->blame)
		report_blame(ctx, file, &output, options->blame);
	else if (output.format == &format_raw)
		report_cut(ctx, file, &output);
	else
		good = replay_file(ctx, file, &output);
	fclose(file);
	return good ? 0 : EXIT_TROUBLE;
}
