/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SESSION_H
#define SESSION_H

#include "cli/workload.h"
#include "lib/stream/interval_limit.h"
#include "lib/stream/delta_tracker.h"

enum ending {
	ENDED_BY_TARGET, /* the command or the tasks ended, or the group was deleted */
	ENDED_BY_LIMIT,
	ENDED_BY_TIMEOUT,
	ENDED_BY_SIGNAL,
};

/* One reader of some groups: takes records from the module, and passes them to the output. */
struct session {
	const struct layout *layout;
	struct output *output;
	struct tally *tally; /* NULL for a raw file */
	struct quota quota; /* only for one */
	struct mnl_socket *socket;
	struct record_start start;
	struct command *command;
	uint64_t deadline; /* or 0 */
	bool follows_target; /* ends when the groups' tasks are gone */
	bool deleted;
	int signal;
};

void session_open(struct session *session, const struct layout *layout, struct output *output,
		  bool streamed);
void session_read(struct session *session, enum record_type type);
void session_start(struct session *session);
enum ending session_run(struct session *session);
bool session_target_is_gone(struct session *session);
void session_close(struct session *session, bool final);

#endif
