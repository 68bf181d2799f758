/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef OPTIONS_H
#define OPTIONS_H

#include "lib/util/cpus.h"
#include "lib/util/strvec.h"

/* The families of options that a subcommand takes. */
enum {
	TAKES_COUNT = 1 << 0,
	TAKES_RUN = 1 << 1, /* what only stat has of COUNT, and a command */
	TAKES_KEEP = 1 << 2,
	TAKES_OUTPUT = 1 << 3,
	TAKES_FORMAT = 1 << 4,
	TAKES_ENCODE = 1 << 5,
};

struct options {
	struct words operands;
	char **command;

	struct words expressions;
	struct words filters; /* one for each expression, or "" */
	bool all_cpus;
	const char *cpu_list;
	struct cpus cpus;
	int32_t *pids;
	size_t nr_pids;
	bool threads; /* the pids are from -t */
	struct words cgroups;
	const char *cgroup_regex;
	bool per_thread;
	bool no_inherit;
	bool together;
	uint64_t interval;
	uint32_t samples;
	const char *readers;
	struct words canonical; /* the above, in one spelling */
	bool disabled;

	uint64_t delay;
	uint64_t timeout;
	uint32_t repeat;

	bool per_cpu;
	uint64_t interval_count;
	struct words metrics;
	const char *path;
	const char *format;
	const char *separator;
	bool encode;
};

void options_parse(struct options *options, unsigned int takes, int argc, char **argv);
const char *options_operand(const struct options *options, const char *what);
void options_print(struct text *text, unsigned int takes);

#endif
