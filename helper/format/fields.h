/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FIELDS_H
#define FIELDS_H

#include "format/output.h"

#define NR_FIELDS 21

/* How --format json or csv writes the keys that they share. */
struct field_writer {
	void (*begin)(struct text *text, size_t index);
	void (*string)(struct text *text, const char *string);
	const char *absent;
};

extern const char *const field_names[NR_FIELDS];

void fields_write(struct output *output, const struct row *row, const struct field_writer *writer);

#endif
