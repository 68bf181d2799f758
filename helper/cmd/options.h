/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CMD_OPTIONS_H
#define CMD_OPTIONS_H

#include "format/output.h"
#include "plan/plan.h"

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
	TAKES_RANKS = 1 << 12,

	IS_EXPORTED = 1 << 14, /* no family: the option is part of a kept group's definition */
};

/* Most options are fields of what they are for. cmd/settings.c adds what follows from the rest. */
struct options {
	struct strvec operands;
	char **command;
	bool counts; /* the subcommand makes groups of its own */

	struct plan_spec spec; /* its arguments are the IS_EXPORTED options, in one spelling */
	size_t *cgroup_positions; /* for each of spec.cgroups, how many -e came before it */
	size_t nr_cgroup_positions;
	bool rotate_off;
	const char *readers;
	bool disabled;

	uint64_t delay;
	bool start_disabled; /* -D -1 */
	uint64_t timeout;
	uint64_t repeat;
	const char *pre;
	const char *post;
	const char *control;
	unsigned int verbose;
	bool shows_threads; /* --percore-show-thread */

	struct output_config output;
	uint64_t log_fd;
	const char *format;
	const char *time_range;
	const char *blame;

	const char *trigger;
	uint64_t before;
	uint64_t after;
	uint64_t max_files;
	uint64_t last;
	bool encode;
	bool lists_json;
	bool verify;
};

/* One option, as it was given. */
struct option_use {
	struct context *ctx;
	struct options *options;
	const char *name; /* in its usual spelling */
	const char *value;
	void *field;
	uint64_t bound;
};

#endif
