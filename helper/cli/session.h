/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CLI_SESSION_H
#define CLI_SESSION_H

#include "cli/supervisor.h"
#include "cli/trigger.h"
#include "lib/reader.h"
#include "lib/stream/tick_counter.h"

/* One reader of some groups: takes records from the module, and passes them to the output. */
struct session {
	struct reader reader; /* first, so that its callbacks find the session */
	struct context *ctx;
	const struct description *desc;
	struct output *output;
	struct pipeline *pipeline; /* NULL for a raw file */
	struct decoder raw_decoder; /* for a raw file with a limit; feeds @raw_ticks */
	struct tick_counter raw_ticks;
	struct record_start start;
	uint64_t wall_ns; /* the date of time 0, as the output has it */
	uint64_t ticks; /* the output's, when they were last seen to rise */
	uint64_t heard_at; /* that time; 0 once the silence since has been looked into */
	struct trigger *trigger; /* or NULL */
	int input_fd; /* with @take_input: one more descriptor to wait for */
	bool (*take_input)(struct session *session); /* returns true to end the run */
	bool follows_target; /* ends when the groups' tasks are gone */
	bool deleted;
};

void session_open(struct session *session, struct output *output, bool streamed);
void session_read(struct session *session, enum record_type type);
void session_join(struct session *session);
void session_start(struct session *session);
enum ending session_run(struct session *session);
bool session_target_is_gone(struct session *session);
void session_close(struct session *session, bool final);
void session_free(struct session *session);

#endif
