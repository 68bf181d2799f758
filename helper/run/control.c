// SPDX-License-Identifier: GPL-2.0-only
/* The protocol of perf's --control: a word on each line, and an answer to each. */
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "run/control.h"
#include "util/strbuf.h"

/* @wrong_mode is the access mode that a given descriptor must not have. */
static int control_open_one(struct context *ctx, const char *name, bool is_fifo, int wrong_mode)
{
	struct stat file;
	uint64_t number;
	int fd, flags;

	if (!is_fifo) {
		fd = parse_u64(name, 10, &number) ? (int)min_u64(number, INT32_MAX) : -1;
		flags = fcntl(fd, F_GETFL);
		if (flags < 0 || (flags & O_ACCMODE) == wrong_mode)
			return ctx_fail(ctx, -EINVAL,
					"--control: '%s' is not a descriptor that is open for %s",
					name, wrong_mode == O_RDONLY ? "writing" : "reading");
		return fd;
	}
	if (!stat(name, &file) && !S_ISFIFO(file.st_mode))
		return ctx_fail(ctx, -EINVAL, "--control: %s is not a FIFO: make one with mkfifo",
				name);
	/* With both ends open here, the other side can come and go. */
	fd = open(name, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return ctx_fail(ctx, -EINVAL, "--control: cannot open %s: %m", name);
	return fd;
}

/**
 * control_open() - open "fifo:IN[,ACK]" or check "fd:IN[,ACK]"; a failure is recorded
 * @spec: or NULL for no control
 *
 * It has to come before anything else is opened, which could get a number that @spec names.
 */
struct control control_open(struct context *ctx, const char *spec)
{
	struct control control = { -1, -1 };
	bool is_fifo;
	char *rest;

	if (!spec)
		return control;
	is_fifo = starts_with(spec, "fifo:");
	if (!is_fifo && !starts_with(spec, "fd:"))
		ctx_fail(ctx, -EINVAL, "--control needs fifo:IN[,ACK] or fd:IN[,ACK], not '%s'",
			 spec);
	rest = ctx_strdup(ctx, spec + strcspn(spec, ":"));
	if (ctx_error(ctx))
		return control;
	rest++;
	spec = strsep(&rest, ",");
	if (is_fifo && streq(spec, rest))
		ctx_fail(ctx, -EINVAL, "--control would read its own answers: give two FIFOs");
	control.in = control_open_one(ctx, spec, is_fifo, O_WRONLY);
	if (rest && *rest)
		control.ack = control_open_one(ctx, rest, is_fifo, O_RDONLY);
	return control;
}

/* A given descriptor may block, and its flags are shared with whoever gave it. */
static bool is_ready(int fd, short events)
{
	return poll(&(struct pollfd){ .fd = fd, .events = events }, 1, 0) > 0;
}

/**
 * control_read() - take one request, without waiting; as in perf, its newline is optional
 */
enum control_request control_read(struct context *ctx, struct control *control)
{
	char line[64], byte;
	size_t length = 0;

	while (length < sizeof(line) - 1 && is_ready(control->in, POLLIN)) {
		ssize_t got = read(control->in, &byte, 1);

		if (!got || (got < 0 && errno != EAGAIN && errno != EINTR))
			control->in = -1;
		if (got <= 0 || !byte || byte == '\n')
			break;
		line[length++] = byte;
	}
	while (length && strchr(" \t\r", line[length - 1]))
		length--;
	line[length] = 0;
	if (streq(line, "enable"))
		return CONTROL_ENABLE;
	if (streq(line, "disable"))
		return CONTROL_DISABLE;
	if (length && !streq(line, "ping"))
		ctx_note(ctx, "--control takes enable, disable and ping, so '%s' is ignored", line);
	return length ? CONTROL_PING : CONTROL_NONE;
}

/**
 * control_ack() - answer a request, unless so many answers are unread that there is no room
 */
void control_ack(const struct control *control)
{
	/* Perf sends the NUL too, and its clients read five bytes. */
	if (is_ready(control->ack, POLLOUT) && write(control->ack, "ack\n", 5) < 0)
		return;
}
