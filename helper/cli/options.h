/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "lib/util/strvec.h"

/* The families of options that a subcommand takes. */
enum {
	TAKES_COUNT = 1 << 0,
	TAKES_RUN = 1 << 1, /* what only stat has of COUNT, and a command */
	TAKES_KEEP = 1 << 2,
	TAKES_OUTPUT = 1 << 3,
	TAKES_FORMAT = 1 << 4,
	TAKES_ENCODE = 1 << 5,
	TAKES_VERIFY = 1 << 6,
	IS_EXPORTED = 1 << 7, /* not a family: the option is part of a kept group's definition */
};

struct options {
	struct strvec operands;
	char **command;

	struct strvec expressions;
	struct strvec filters; /* one for each expression, or "" */
	bool all_cpus;
	const char *cpu_list;
	int32_t *pids;
	size_t nr_pids;
	bool threads; /* the pids are from -t */
	struct strvec cgroups;
	const char *cgroup_regex;
	bool per_thread;
	bool no_inherit;
	bool together;
	uint64_t interval;
	uint64_t samples;
	uint32_t rotate;
	bool rotate_off;
	const char *readers;
	struct strvec canonical; /* the IS_EXPORTED options, in one spelling */
	bool disabled;

	uint64_t delay;
	uint64_t timeout;
	uint64_t repeat;

	bool per_cpu;
	uint64_t interval_count;
	struct strvec metrics;
	const char *path;
	const char *format;
	const char *separator;
	bool encode;
	bool verify;
};

int options_parse(struct context *ctx, struct options *options, unsigned int takes, int argc,
		  char **argv);
const char *options_operand(struct context *ctx, const struct options *options, const char *what);
void options_print(struct context *ctx, struct strbuf *text, unsigned int takes);

#endif
