// SPDX-License-Identifier: GPL-2.0-only
/* Writing without waiting for long. run/loop.c waits for the rest. */
#include <unistd.h>

#include "run/signals.h"
#include "run/writer.h"

/**
 * writer_fail() - drop the text, and any later text; 0 drops only what there is
 */
void writer_fail(struct writer *writer, int error)
{
	writer->error = writer->error ?: error;
	writer->text->length = 0;
	writer->done = 0;
	writer->blocked_since = 0;
}

/**
 * writer_push() - write as much of the text as the reader takes soon
 *
 * If that is all of it, the text is emptied. Otherwise @writer->blocked_since is set.
 */
void writer_push(struct writer *writer)
{
	struct strbuf *text = writer->text;
	int error = 0;

	while (writer->done < text->length && !writer->error && !error) {
		ssize_t wrote;

		if (!writer->never_blocks)
			signals_interrupt_calls(true);
		wrote = write(writer->fd, text->data + writer->done, text->length - writer->done);
		error = wrote < 0 ? errno : 0;
		writer->done += error ? 0 : wrote;
		if (writer->never_blocks)
			continue;
		signals_interrupt_calls(false);
		if (writer->done < text->length && (!error || error == EINTR || error == EAGAIN)) {
			if (!error || !writer->blocked_since)
				writer->blocked_since = now_ns();
			return;
		}
	}
	writer_fail(writer, error);
}

/**
 * write_to_file() - write all of @text to a file, and empty it
 *
 * Return: 0 or an errno.
 */
int write_to_file(int fd, struct strbuf *text)
{
	struct writer writer = { fd, text, .never_blocks = true };

	writer_push(&writer);
	return writer.error;
}
