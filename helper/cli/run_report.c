// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup report */
#include <sys/stat.h>

#include "report/raw.h"
#include "cli/subcommands.h"

int run_report(const struct options *options)
{
	const char *path = options_operand(options, "the raw file");
	struct stat from, to;
	struct output output;
	FILE *file;

	if (streq(options->format, "raw"))
		die("%s is raw already: copy it", path);
	output_init(&output, options);
	file = streq(path, "-") ? stdin : fopen(path, "re");
	if (!file || fstat(fileno(file), &from))
		die("cannot read %s: %m", path);
	if (output.path && !stat(output.path, &to) && from.st_dev == to.st_dev &&
	    from.st_ino == to.st_ino)
		die("-o %s would overwrite the file that is being read", output.path);
	message_context = path;
	return raw_replay(file, &output, options) ? 0 : EXIT_TROUBLE;
}
