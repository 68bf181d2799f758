/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RUN_WRITER_H
#define RUN_WRITER_H

#include "util/strbuf.h"

/* Some text on its way to a descriptor whose reader may be slow. */
struct writer {
	int fd;
	struct strbuf *text;
	bool never_blocks; /* it is a file */
	size_t done; /* of @text */
	uint64_t blocked_since; /* by now_ns(): when it last took anything; 0 if nothing is left */
	int error; /* the first errno, after which text is dropped; ETIME if it was given up */
};

void writer_push(struct writer *writer);
void writer_fail(struct writer *writer, int error);
int write_to_file(int fd, struct strbuf *text);

#endif
