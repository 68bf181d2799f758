/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RUN_OUTLET_H
#define RUN_OUTLET_H

#include "format/output.h"
#include "run/output_file.h"
#include "run/writer.h"

/* Text is written once there is this much. */
#define OUTLET_WRITE_AT 65536

/* From records to a file: the pipeline, the output that takes its rows, and where that text goes. */
struct outlet {
	struct output output;
	struct pipeline *pipeline; /* of the present run; NULL between runs, and for a raw file */
	struct output_file file;
	struct writer writer;
};

int outlet_open(struct context *ctx, struct outlet *outlet, const struct output_config *config,
		const struct description *desc, unsigned int flags);
int outlet_begin_run(struct outlet *outlet);
void outlet_end_run(struct outlet *outlet);
void outlet_write_if_full(struct outlet *outlet);
void outlet_flush(struct outlet *outlet);
void outlet_summarise_runs(struct outlet *outlet);
void outlet_abandon(void);
void outlet_close(struct outlet *outlet);
int outlet_print(struct strbuf *text);

/* Whether nothing more is written: the reader has left, or has taken nothing for too long. */
static inline bool outlet_is_closed(const struct outlet *outlet)
{
	return outlet->writer.error;
}

/* Whether to wait for its reader, and give it nothing more meanwhile. */
static inline bool outlet_is_blocked(const struct outlet *outlet)
{
	return outlet->writer.blocked_since;
}

/* From now on nothing is written, as if the reader had left. */
static inline void outlet_discard(struct outlet *outlet)
{
	writer_fail(&outlet->writer, EPIPE);
}

#endif
