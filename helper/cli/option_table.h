/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CLI_OPTION_TABLE_H
#define CLI_OPTION_TABLE_H

#include "cli/options.h"

/* One option, as it was given. */
struct option_use {
	struct context *ctx;
	struct options *options;
	const char *name; /* in its usual spelling */
	const char *value;
	void *field;
	uint64_t bound;
};

struct known_option {
	char letter; /* or 0 */
	const char *name;
	const char *value; /* its name in the help, or NULL if there is none */
	unsigned int family;
	const char *help;
	void (*take)(const struct option_use *use);
	size_t field; /* in struct options, for the general take_*() */
	uint64_t bound; /* the largest count, the shortest time, or the choice */
};

extern const struct known_option known_options[];
extern const size_t nr_known_options;

#endif
