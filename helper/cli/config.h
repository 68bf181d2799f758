/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CLI_CONFIG_H
#define CLI_CONFIG_H

#include "cli/options.h"

/* A line of configuration: the arguments of "perfgroup create". */
struct config_line {
	const char *name;
	const char *where; /* "FILE:LINE" */
	struct options options;
};

struct config {
	struct config_line *lines;
	size_t nr;
};

int config_parse(struct context *ctx, struct config *config, const char *path, char *text,
		 size_t size);

#endif
