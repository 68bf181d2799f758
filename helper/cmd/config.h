/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CMD_CONFIG_H
#define CMD_CONFIG_H

#include "cmd/options.h"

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
		 size_t size, size_t most);
bool config_parse_arguments(struct context *ctx, struct options *options,
			    const struct strvec *arguments);
bool config_means_the_same(struct context *ctx, const struct options *options,
			   const struct strvec *arguments);

#endif
