/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef UTIL_CURSOR_H
#define UTIL_CURSOR_H

#include "util/strvec.h"

/* An expression, and how far it has been read. */
struct cursor {
	struct context *ctx;
	const char *text;
	const char *at;
};

__printf(3, 4) int cursor_fail(const struct cursor *cursor, const char *at, const char *format,
			       ...);
int cursor_fail_unknown(const struct cursor *cursor, const char *at, const char *what,
			const char *name, const struct strvec *known);

#endif
