/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RUN_LOOP_H
#define RUN_LOOP_H

#include <poll.h>

#include "record/description.h"
#include "run/control.h"
#include "run/monitor.h"
#include "run/workload.h"
#include "run/writer.h"

enum ending {
	NOT_ENDED,
	ENDED_BY_TARGET, /* the command or the tasks ended, or the group was deleted */
	ENDED_BY_LIMIT,
	ENDED_BY_TIMEOUT,
	ENDED_BY_SIGNAL,
};

/* What the command's one wait attends to. Like signals, it belongs to the whole process. */
struct loop {
	struct context *ctx; /* NULL until loop_take_signals() */
	int signal_fd;
	uint64_t timeout; /* or 0 */
	int signal; /* the latest that asked for an end, or 0 */
	int owed_signal; /* still to be passed on, or 0 */
	bool got_usr1;
	struct control control;
	struct writer *rows; /* or NULL */
	struct writer notes; /* they follow the rows, which may go to the same reader */

	/* Of the present run. */
	struct workload command; /* all zeroes without one */
	const struct description *counting; /* the groups to disable, or NULL */
	struct monitor *monitor; /* is switched with them; or NULL */
	uint64_t deadline; /* or UINT64_MAX */
	enum ending ending;
	bool obeys; /* the control is read; requests wait in it between runs */
	bool awaits_start;
	bool owes_ack; /* for the request that has started the count */
};

extern struct loop loop;

int loop_take_signals(struct context *ctx, bool with_command, uint64_t timeout);
void loop_sleep(struct pollfd *waits, size_t nr, uint64_t until);
enum ending loop_poll(struct pollfd *waits, size_t nr, uint64_t until);
enum ending loop_wait(uint64_t until);
void loop_drain(void);
void loop_note(const char *text);
bool loop_await_start(uint64_t delay);
void loop_count(const struct description *desc, uint64_t start);
void loop_stop_counting(void);
void loop_close_monitor(void);
bool loop_end_command(void);
void loop_await_command(void);

/* The first ending is the one that holds. */
static inline void loop_end(enum ending ending)
{
	loop.ending = loop.ending ?: ending;
}

#endif
