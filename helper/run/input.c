// SPDX-License-Identifier: GPL-2.0-only
/* Giving each run of a command the same standard input, or saying that this cannot be done. */
#include <poll.h>
#include <unistd.h>

#include "run/input.h"

/* Whether it is a pipe that is empty, and that nobody can write to any more. */
static bool input_is_used_up(void)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };

	return poll(&input, 1, 0) > 0 && input.revents == POLLHUP;
}

/**
 * input_mark() - before the first run
 */
struct input input_mark(void)
{
	return (struct input){ lseek(STDIN_FILENO, 0, SEEK_CUR), input_is_used_up() };
}

/**
 * input_rewind() - before each later run
 */
void input_rewind(struct context *ctx, struct input *input)
{
	if (input->offset >= 0) {
		lseek(STDIN_FILENO, input->offset, SEEK_SET);
	} else if (!input->is_used_up && input_is_used_up()) {
		input->is_used_up = true;
		ctx_note(ctx, "standard input is a pipe, and later runs find it empty: use <FILE");
	}
}
