/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CLI_SUPERVISOR_H
#define CLI_SUPERVISOR_H

#include <poll.h>

#include "cli/control.h"
#include "cli/workload.h"
#include "format/output.h"

enum ending {
	NOT_ENDED,
	ENDED_BY_TARGET, /* the command or the tasks ended, or the group was deleted */
	ENDED_BY_LIMIT,
	ENDED_BY_TIMEOUT,
	ENDED_BY_SIGNAL,
};

extern const struct output_io supervisor_io;

void supervisor_init(struct context *ctx, bool with_command, uint64_t timeout);
void supervisor_catch_usr1(void);
bool supervisor_take_usr1(void);
void supervisor_obey(struct control control);
int supervisor_run_hook(const char *script);
pid_t supervisor_fork(char **argv);
bool supervisor_release(void);
bool supervisor_await_start(uint64_t delay);
void supervisor_count(const struct description *desc, uint64_t start);
void supervisor_stop_counting(void);
enum ending supervisor_poll(struct pollfd *waits, size_t nr, uint64_t until);
enum ending supervisor_wait(uint64_t until);
const struct record_end *supervisor_times(void);
int supervisor_finish(enum ending ending, bool counts_descendants);
bool supervisor_may_repeat(void);
void supervisor_pass_interrupt(void);
ssize_t supervisor_write(int fd, const void *data, size_t size);

#endif
