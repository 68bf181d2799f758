/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FORMAT_FORMAT_H
#define FORMAT_FORMAT_H

/* What an output format is, and what it may use. Each is one file of this folder. */

#include "format/row_text.h"
#include "rows/row_filter.h"
#include "rows/series.h"
#include "rows/troubles.h"

enum digits {
	DIGITS_DEFAULT, /* in groups on a terminal */
	DIGITS_GROUPED,
	DIGITS_PLAIN,
};

struct output_config {
	const struct format *format;
	const char *separator;
	bool may_go_live; /* no format was asked for, so a terminal may get the live one */
	bool per_cpu;
	bool metric_only;
	bool summary; /* totals follow the intervals */
	bool hide_zero;
	bool own; /* a cgroup's rows leave out the cgroups below it */
	bool has_subtrees; /* it is being counted with that in mind */
	bool as_perf;
	bool repeated; /* there are several runs, and a summary */
	enum topology_level topology;
	enum digits digits;
	struct selection selection;
	const char *clock; /* its name, or NULL for times since the start */
	struct strvec event_cgroups; /* as perf pairs them with events; "" for the host */
	uint64_t max_intervals; /* or 0 */
	const char *sort; /* an event or metric, or NULL for the first */
	uint64_t top; /* or 0 for all */
	struct strvec metrics; /* their definitions */

	const char *path; /* or NULL for @fd */
	int fd;
	bool append; /* to @path */
	bool stdin_is_read; /* by a command, so @path must not be that file */
};

/* Turns rows into text. Formats only read most of it. */
struct output {
	struct context *ctx;
	const struct description *desc;
	struct metrics metrics;
	const struct ratio *ratios; /* by event, if the format has its own */
	struct strbuf text; /* not yet written */
	void *state; /* the format's own */
	uint64_t ticks; /* that have ended */
	bool timed;
	int fd; /* where the text goes; -1 if each showing replaces a file whole */
	struct output_config config;
	struct pipeline_config stages;
	uint64_t interval; /* of the rows, or 0 */
	uint64_t time_ns; /* of the latest tick */
	uint64_t wall_ns; /* time 0, on the rows' clock if they have one, or else since 1970 */
	uint64_t missed; /* in all ticks */
	uint64_t lost;
	struct record_end times; /* of a command that has ended */
	bool has_times;
	struct troubles *troubles;
	struct series_table runs; /* if repeated */
};

enum format_trait {
	FORMAT_TOTALS = 1 << 0, /* since the groups were made; a regular file is replaced whole */
	FORMAT_RATIOS = 1 << 1, /* it prints the usual ratios beside their counts */
	FORMAT_STATISTICS = 1 << 2, /* it can show repeated runs, and a summary */
	FORMAT_ONE_PIECE = 1 << 3, /* its file cannot be appended to */
	FORMAT_HOLDS_LEVELS = 1 << 4, /* a viewer shows a level's last value until the next */
	FORMAT_PERFS = 1 << 5, /* it has perf's columns, and no place for others */
	FORMAT_REDRAWN = 1 << 6, /* on a terminal, where a note would spoil it */
};

/*
 * A format appends to output->text, which is written for it. All calls are optional,
 * except that one without @rows is given records instead of rows.
 */
struct format {
	const char *name;
	size_t state_size; /* of output->state, which starts as zeroes */
	unsigned int traits; /* enum format_trait */
	void (*begin)(struct output *output);
	void (*rows)(struct output *output, const struct row_set *set);
	void (*end_tick)(struct output *output);
	void (*show)(struct output *output); /* the reader is about to wait */
	void (*end)(struct output *output);
};

extern const struct format format_table, format_live, format_perf_csv, format_perf_json,
	format_json, format_csv, format_prometheus, format_trace, format_raw, format_top;

static inline bool output_is(const struct output *output, enum format_trait trait)
{
	return output->config.format->traits & trait;
}

/* An empty buffer for each event and metric, for text that its rows share; or NULL. */
static inline struct strbuf *format_texts_new(const struct output *output)
{
	return strbufs_new(output->ctx, output->desc->nr_events + output->metrics.nr);
}

#endif
