/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_TURNS_H
#define PG_BASE_TURNS_H

#include <linux/mutex.h>

#include "base/stopwatch.h"
#include "base/user.h"

/* Where a group's unprivileged readers wait for its lock. */
struct pg_turns {
	struct mutex lock; /* held for the whole of a turn; guards the rest */
	u64 paid_until; /* when the turns so far will have been half of the time */
	struct pg_user *user; /* whose turn it is; set only while that holds the group's lock */
	struct pg_stopwatch stopwatch;
	u64 others_socket_ns; /* of this turn, which those users pay for; under the group's lock */
	unsigned long sleeps; /* of the thread, before its turn */
};

void pg_turns_setup(struct pg_turns *turns);
int pg_turn_begin(struct pg_turns *turns, struct pg_user *user, struct mutex *group_lock);
void pg_turn_end(struct pg_turns *turns, struct mutex *group_lock);

#endif
