/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FORMAT_FIELDS_H
#define FORMAT_FIELDS_H

#include "format/format.h"

#define NR_FIELDS 21

/* How json or csv writes the keys that they share. */
struct field_writer {
	void (*begin)(struct strbuf *text, size_t index);
	void (*string)(struct strbuf *text, const char *string);
	const char *absent;
};

/* The state of both formats. */
struct fields_state {
	struct strbuf scratch;
};

extern const char *const field_names[NR_FIELDS];

void fields_begin(struct output *output);
void fields_write(struct output *output, const struct row *row, const struct field_writer *writer);

#endif
