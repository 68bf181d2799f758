/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SUBCOMMANDS_H
#define SUBCOMMANDS_H

#include "cli/options.h"

/* Each returns the exit status. */
int run_stat(const struct options *options);
int run_create(const struct options *options);
int run_read(const struct options *options);
int run_watch(const struct options *options);
int run_list(const struct options *options);
int run_enable(const struct options *options);
int run_disable(const struct options *options);
int run_delete(const struct options *options);
int run_export(const struct options *options);
int run_apply(const struct options *options);
int run_report(const struct options *options);
int run_events(const struct options *options);
int run_doctor(const struct options *options);

/* For the subcommands whose --format is json or nothing. */
static inline bool wants_json(const struct options *options)
{
	if (options->format && !streq(options->format, "json") && !streq(options->format, "table"))
		die("this subcommand has the formats table and json, not '%s'", options->format);
	return streq(options->format, "json");
}

#endif
