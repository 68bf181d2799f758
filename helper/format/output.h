/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef OUTPUT_H
#define OUTPUT_H

#include "report/metric.h"
#include "cli/options.h"
#include "report/series.h"

struct output;

struct format {
	const char *name;
	bool wants_totals; /* since the groups were made, not since this reader came */
	bool takes_repeats;
	void (*begin)(struct output *output);
	void (*row)(struct output *output, const struct row *row);
	void (*end_frame)(struct output *output, const struct row *shared);
	void (*show)(struct output *output); /* the reader is about to wait */
	void (*end)(struct output *output);
};

extern const struct format format_table, format_live, format_perf_csv, format_perf_json,
	format_json, format_csv, format_prometheus, format_trace, format_raw;

struct output {
	const struct format *format;
	const struct layout *layout;
	const char *path;
	const char *separator;
	bool per_cpu;
	bool timed; /* rows come over time, and show it */
	uint64_t limit;
	struct metric *metrics;
	size_t nr_metrics;

	int fd; /* -1 while the file is replaced whole */
	bool closed; /* by its reader */
	struct text text;
	struct text scratch;
	struct text *event_texts; /* the format's: by event */
	struct text line_text; /* the format's: for @line */
	const struct line *line;
	struct series_table series; /* the format's */
	uint32_t run; /* of the last row */
	uint64_t rows;
	uint64_t frames;
	uint64_t frames_shown;
	uint64_t time_ns; /* of the last frame */
	uint64_t wall_ns; /* of time 0 */
	uint64_t missed;
	uint64_t lost;
	struct verdict *verdict;
	struct series_table *runs; /* with -r */
};

void output_init(struct output *output, const struct options *options);
void output_open(struct output *output, const struct layout *layout, const struct options *options,
		 bool timed, bool may_redraw);
void output_row(struct output *output, const struct row *row);
void output_end_frame(struct output *output, const struct row *shared);
void output_write(struct output *output);
void output_flush(struct output *output);
void output_replace_file(struct output *output);
bool output_close(struct output *output);
void output_print(struct text *text);

static inline void output_count_losses(struct output *output, uint64_t missed, uint64_t lost)
{
	output->missed += missed;
	output->lost += lost;
}

#endif
