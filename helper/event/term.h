/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef EVENT_TERM_H
#define EVENT_TERM_H

#include "util/cursor.h"
#include "event/event.h"

/* "name" or "name=value", between slashes. */
struct term {
	const char *name;
	const char *value;
	const char *at;
};

struct terms {
	struct term *term;
	size_t nr;
};

uint64_t term_number(const struct cursor *cursor, const struct term *term);
bool term_is_common(const char *name);
bool term_apply_common(const struct cursor *cursor, const struct term *term,
		       struct counter *counter);
void terms_apply_common(const struct cursor *cursor, const struct terms *terms, const char *owner,
			struct counter *counter);

#endif
