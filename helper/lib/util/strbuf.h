/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TEXT_H
#define TEXT_H

#include <stdarg.h>

#include "lib/util/base.h"

/* A growing buffer. All zeroes is an empty one. */
struct text {
	char *data;
	size_t length;
	size_t capacity;
};

/* Each of these shows control bytes and broken UTF-8 as text, such as \x1b. */
enum escape {
	ESCAPE_TERMINAL,
	ESCAPE_JSON,
	ESCAPE_LABEL, /* a Prometheus label's value */
	ESCAPE_CSV, /* between quotes */
};

void text_grow(struct text *text, size_t more);
char *text_finish(struct text *text);
__printf(2, 0) void text_vprintf(struct text *text, const char *format, va_list args);
__printf(2, 3) void text_printf(struct text *text, const char *format, ...);
void text_decimal(struct text *text, uint64_t number, int decimals);
void text_fixed(struct text *text, double number);
void text_double(struct text *text, double number);
void text_escaped(struct text *text, const char *string, enum escape escape);
void text_json(struct text *text, const char *string);
void text_field(struct text *text, const char *string, const char *separator);
void text_align(struct text *text, size_t start, int width);
size_t text_columns(const char *string, size_t length);

static inline void text_add(struct text *text, const void *data, size_t length)
{
	if (text->capacity - text->length <= length)
		text_grow(text, length);
	memcpy(text->data + text->length, data, length);
	text->length += length;
}

static inline void text_char(struct text *text, char c)
{
	text_add(text, &c, 1);
}

static inline void text_string(struct text *text, const char *string)
{
	text_add(text, string, strlen(string));
}

static inline void text_u64(struct text *text, uint64_t number)
{
	text_decimal(text, number, 0);
}

#endif
