/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RUN_SESSION_H
#define RUN_SESSION_H

#include "kernel/reader.h"
#include "record/interval_limit.h"
#include "record/tick_counter.h"
#include "run/loop.h"
#include "run/outlet.h"

/* What a subcommand adds to a session. All zeroes is nothing. */
struct session_extra {
	record_handler *take_record; /* before the outlet gets it */
	bool (*attend)(void *data); /* after each wait; returns true to end the run */
	void *data;
	int fd; /* if not 0, one more descriptor to wait for */
};

/* One run of a reader into an outlet. */
struct session {
	struct reader reader;
	struct outlet *outlet;
	struct session_extra extra;
	struct tick_counter ticks; /* for a raw file with a limit */
	struct interval_limit ticks_left;
};

int session_open(struct session *session, struct outlet *outlet, bool streamed);
void session_join(struct session *session);
enum ending session_run(struct session *session);
void session_close(struct session *session, bool final, const struct record_end *times);
void session_free(struct session *session);

#endif
