/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CONFIG_H
#define CONFIG_H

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

struct config config_parse(const char *path, char *text, size_t size);

#endif
