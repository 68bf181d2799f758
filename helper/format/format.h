/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FORMAT_FORMAT_H
#define FORMAT_FORMAT_H

/* What an output format is, and what it may use. Each is one file of this folder. */

#include "format/output.h"
#include "format/row_text.h"

/*
 * A format appends to output->text, which is written for it. All calls are optional,
 * except that one without @row is given records instead of rows.
 */
struct format {
	const char *name;
	size_t state_size; /* of output->state, which starts as zeroes */
	bool wants_totals; /* since the groups were made; a regular file is replaced whole */
	bool has_own_ratios; /* --metric-only needs no metrics made of the usual ratios */
	bool takes_repeats;
	void (*begin)(struct output *output);
	void (*row)(struct output *output, const struct row *row);
	void (*end_tick)(struct output *output);
	void (*show)(struct output *output); /* the reader is about to wait */
	void (*end)(struct output *output);
};

extern const struct format format_table, format_live, format_perf_csv, format_perf_json,
	format_json, format_csv, format_prometheus, format_trace, format_raw, format_top;

struct strbuf *format_texts_new(const struct output *output);
const struct format *format_find(const char *name);
void output_replace_file(struct output *output);

#endif
