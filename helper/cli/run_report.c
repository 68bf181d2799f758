// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup report */
#include <sys/stat.h>

#include "cli/replay.h"
#include "cli/subcommands.h"

int run_report(struct context *ctx, const struct options *options)
{
	const char *path = options_operand(ctx, options, "the raw file");
	struct stat from, to;
	struct output_config output;
	FILE *file;
	bool good;

	die_if_failed(ctx);
	if (streq(options->format, "raw"))
		die(ctx, "%s is raw already: copy it", path);
	output = settings_for_output(ctx, options);
	output.selection = options_selection(options);
	file = streq(path, "-") ? stdin : fopen(path, "re");
	if (!file || fstat(fileno(file), &from))
		die(ctx, "cannot read %s: %m", path);
	if (output.path && !stat(output.path, &to) && from.st_dev == to.st_dev &&
	    from.st_ino == to.st_ino)
		die(ctx, "-o %s would overwrite the file that is being read", output.path);
	ctx_set_where(ctx, path);
	good = replay_file(ctx, file, &output);
	fclose(file);
	return good ? 0 : EXIT_TROUBLE;
}
