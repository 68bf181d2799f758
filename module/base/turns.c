// SPDX-License-Identifier: GPL-2.0-only
/*
 * A group's unprivileged readers take its lock one at a time, so its worker and the privileged
 * wait for one of them at most. Together they get half of the time, and each user its own part.
 */
#include <linux/freezer.h>
#include <linux/hrtimer.h>
#include <linux/sched/signal.h>

#include "base/debt.h"
#include "base/turns.h"

/* Turns may take more than half the time until they are this far ahead. */
#define CREDIT_NS (100 * NSEC_PER_MSEC)

/* What a turn costs beyond its own time. A read interrupts other CPUs however short it is. */
#define ENTRY_NS (10 * NSEC_PER_USEC)

/* A thread rests again if its user's other threads have run up more than this while it queued. */
#define MAX_OWED_NS NSEC_PER_MSEC

/**
 * pg_turns_setup() - initialise a group's turns
 * @turns: zeroed
 */
void pg_turns_setup(struct pg_turns *turns)
{
	mutex_init(&turns->lock);
}

static int turn_sleep_until(u64 time)
{
	ktime_t expires = ns_to_ktime(time);

	while (ktime_get_ns() < time) {
		/* Others queue behind this rest, so it cannot be frozen, and has to give way. */
		if (fatal_signal_pending(current) || freezing(current))
			return -ERESTARTSYS;
		set_current_state(TASK_KILLABLE | TASK_NOLOAD);
		schedule_hrtimeout(&expires, HRTIMER_MODE_ABS);
	}
	return 0;
}

/* A user's threads rest in a queue of their own, and come to the groups one by one. */
static int turn_rest(struct pg_user *user)
{
	struct mutex *queue = pg_user_queue(user);
	int ret;

	if (mutex_lock_killable(queue))
		return -ERESTARTSYS;
	ret = turn_sleep_until(pg_user_rests_until(user, PG_WORK_REQUEST));
	pg_user_charge_time(user, PG_WORK_REQUEST, ENTRY_NS);
	mutex_unlock(queue);
	return ret;
}

static int turn_queue(struct pg_turns *turns, struct pg_user *user)
{
	for (;;) {
		if (turn_rest(user) || mutex_lock_killable(&turns->lock))
			return -ERESTARTSYS;
		if (pg_user_rests_until(user, PG_WORK_REQUEST) <= ktime_get_ns() + MAX_OWED_NS)
			return 0;
		mutex_unlock(&turns->lock);
	}
}

/**
 * pg_turn_begin() - wait for a user's turn, and lock the group
 * @turns: the group's
 * @user: the user
 * @group_lock: the group's
 *
 * Return: 0, or -ERESTARTSYS after a fatal signal or for the freezer.
 */
int pg_turn_begin(struct pg_turns *turns, struct pg_user *user, struct mutex *group_lock)
{
	if (turn_queue(turns, user))
		return -ERESTARTSYS;
	if (turn_sleep_until(turns->paid_until) || mutex_lock_killable(group_lock)) {
		mutex_unlock(&turns->lock);
		return -ERESTARTSYS;
	}
	turns->user = user;
	turns->stopwatch = pg_stopwatch_start();
	turns->others_socket_ns = 0;
	turns->sleeps = current->nvcsw;
	return 0;
}

/**
 * pg_turn_end() - unlock the group, and charge the turn to its user
 * @turns: the group's
 * @group_lock: the group's
 *
 * A thread with little right to a CPU holds the lock for far longer than it runs, so its user pays
 * for all that time. If the thread slept, though, it was the group's target that held it up.
 */
void pg_turn_end(struct pg_turns *turns, struct mutex *group_lock)
{
	u64 began = turns->stopwatch.time, ran = pg_stopwatch_read(&turns->stopwatch);
	u64 held = current->nvcsw == turns->sleeps ? ktime_get_ns() - began : ran;
	struct pg_user *user = turns->user;

	held -= min(held, turns->others_socket_ns);
	turns->user = NULL;
	mutex_unlock(group_lock);
	pg_user_charge_time(user, PG_WORK_REQUEST, held);
	turns->paid_until = pg_debt_add(turns->paid_until, CREDIT_NS, began, 2 * ran);
	mutex_unlock(&turns->lock);
}
