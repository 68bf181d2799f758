/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FORMAT_OUTPUT_H
#define FORMAT_OUTPUT_H

#include <sys/types.h>

#include "lib/topology.h"
#include "report/selection.h"
#include "report/series.h"

/* Text is written once there is this much. */
#define OUTPUT_WRITE_AT 65536

/* Stand-ins for the calls that wait for a reader. They fail with ETIME when they give up. */
struct output_io {
	int (*open)(const char *path, int flags, mode_t mode);
	ssize_t (*write)(int fd, const void *data, size_t size);
};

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
	bool as_perf;
	bool repeated; /* there are several runs, and a summary */
	enum topology_level topology;
	enum digits digits;
	struct selection selection;
	const char *clock; /* its name, or NULL for times since the start */
	struct strvec event_cgroups; /* as perf pairs them with events; "" for the host */
	uint64_t max_intervals; /* or 0 */
	struct strvec metrics; /* their definitions */

	const char *path; /* or NULL for @fd */
	int fd;
	bool append; /* to @path */
	bool stdin_is_read; /* by a command, so @path must not be that file */
	const struct output_io *io; /* or NULL to wait for as long as it takes */
};

enum output_flag {
	OUTPUT_TIMED = 1 << 0, /* rows come over time, and show it */
	OUTPUT_MAY_REDRAW = 1 << 1, /* nothing else writes to the terminal meanwhile */
};

/* The last stage: gives rows to a format, and writes its text. Formats only read most of it. */
struct output {
	struct context *ctx;
	const struct description *desc;
	struct metrics metrics;
	struct strbuf text; /* not yet written */
	void *state; /* the format's own */
	uint64_t ticks; /* that have ended */
	bool timed;
	int fd; /* -1 while the file is replaced whole */
	struct output_config config;
	struct pipeline_config stages;
	uint64_t interval; /* of the rows, or 0 */
	const char *replaced; /* that file, past any symbolic link */
	bool has_old_contents; /* which stay until the first write */
	bool closed; /* nothing more is written: the reader has left, or there are no counts */
	bool blocked; /* closed, because the reader took nothing for too long */

	uint64_t time_ns; /* of the latest tick */
	uint64_t wall_ns; /* time 0, on the rows' clock if they have one, or else since 1970 */
	uint64_t missed; /* in all ticks */
	uint64_t lost;
	struct record_end times; /* of a command that has ended */
	bool has_times;

	struct warnings *warnings;
	struct series_table runs; /* if repeated */
};

int output_open(struct context *ctx, struct output *output, const struct output_config *config,
		const struct description *desc, unsigned int flags);
bool output_takes_records(const struct output *output);
struct pipeline *output_new_pipeline(struct output *output);
void output_write_if_full(struct output *output);
void output_flush(struct output *output);
void output_summarise_runs(struct output *output);
bool output_close(struct output *output);
int output_print(const struct strbuf *text);

#endif
