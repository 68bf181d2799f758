/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "format/output.h"

/* The families of options that a subcommand takes. */
enum {
	TAKES_COUNT = 1 << 0,
	TAKES_RUN = 1 << 1, /* what only stat has of COUNT, and a command */
	TAKES_KEEP = 1 << 2,
	TAKES_OUTPUT = 1 << 3,
	TAKES_FORMAT = 1 << 4,
	TAKES_ENCODE = 1 << 5,
	TAKES_VERIFY = 1 << 6,
	TAKES_SLICE = 1 << 7, /* what watch and report have of COUNT, to choose among the rows */
	TAKES_WATCH = 1 << 8,
	TAKES_REPORT = 1 << 9,
	TAKES_DUMP = 1 << 10,
	TAKES_TOP = 1 << 11,

	/* These are no families. */
	IS_EXPORTED = 1 << 14, /* the option is part of a kept group's definition */
	IN_FULL = 1 << 15, /* its name cannot be abbreviated */
};

struct options {
	struct strvec operands;
	char **command;
	bool counts; /* the subcommand makes groups of its own */

	struct strvec expressions;
	struct strvec filters; /* one for each expression, or "" */
	struct strvec metric_names; /* the lists of -M */
	unsigned int detail;
	bool all_user;
	bool all_kernel;
	bool no_merge;
	bool all_cpus;
	const char *cpu_list;
	int32_t *pids;
	size_t nr_pids;
	bool threads; /* the pids are from -t */
	struct strvec cgroups;
	size_t *cgroup_positions; /* for each of @cgroups, how many -e came before it */
	size_t nr_cgroup_positions;
	const char *cgroup_regex;
	bool per_thread;
	bool per_process;
	bool no_inherit;
	bool together;
	uint64_t interval;
	uint64_t samples;
	uint32_t rotate;
	bool rotate_off;
	uint64_t history;
	const char *readers;
	struct strvec canonical; /* the IS_EXPORTED options, in one spelling */
	bool disabled;

	uint64_t delay;
	bool start_disabled; /* -D -1 */
	uint64_t timeout;
	uint64_t repeat;
	bool null_run;
	const char *pre;
	const char *post;
	const char *control;
	unsigned int verbose;
	bool as_perf;

	bool per_cpu;
	unsigned int topology; /* enum topology_level */
	uint64_t interval_count;
	struct strvec metrics;
	bool metric_only;
	bool summary;
	bool hide_zero;
	const char *clock;
	unsigned int digits; /* enum digits */
	const char *path;
	bool append;
	uint64_t log_fd;
	const char *format;
	const char *separator;

	const char *time_range;
	const char *trigger;
	uint64_t before;
	uint64_t after;
	uint64_t max_files;
	uint64_t last;

	bool encode;
	bool verify;
};

int options_parse(struct context *ctx, struct options *options, unsigned int takes, int argc,
		  char **argv);
const char *options_operand(struct context *ctx, const struct options *options, const char *what);
void options_print(struct context *ctx, struct strbuf *text, unsigned int takes);

#endif
