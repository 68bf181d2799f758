/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef UTIL_STRBUF_H
#define UTIL_STRBUF_H

#include "util/context.h"
#include "util/wide.h"

/* A growing buffer in a context's memory. What finds no memory is dropped, and the context fails. */
struct strbuf {
	struct context *ctx;
	char *data;
	size_t length;
	size_t capacity;
};

#define STRBUF(context) ((struct strbuf){ .ctx = (context) })

/* Each of these shows control bytes and broken UTF-8 as text, such as \x1b. */
enum escape {
	ESCAPE_TERMINAL,
	ESCAPE_JSON,
	ESCAPE_LABEL, /* a Prometheus label's value */
	ESCAPE_CSV, /* between quotes */
};

char *ctx_strndup(struct context *ctx, const char *string, size_t length);
char *ctx_strdup(struct context *ctx, const char *string);
__printf(2, 3) char *ctx_printf(struct context *ctx, const char *format, ...);

struct strbuf *strbufs_new(struct context *ctx, size_t nr);
void strbuf_release(struct strbuf *buf);
bool strbuf_grow(struct strbuf *buf, size_t more);
void strbuf_add(struct strbuf *buf, const void *data, size_t length);
void strbuf_char(struct strbuf *buf, char c);
char *strbuf_finish(struct strbuf *buf);
__printf(2, 0) void strbuf_vprintf(struct strbuf *buf, const char *format, va_list args);
__printf(2, 3) void strbuf_printf(struct strbuf *buf, const char *format, ...);
void strbuf_decimal(struct strbuf *buf, uint64_t number, int decimals);
void strbuf_wide(struct strbuf *buf, struct wide number);
void strbuf_rounded(struct strbuf *buf, double number, int decimals);
void strbuf_double(struct strbuf *buf, double number);
void strbuf_escaped(struct strbuf *buf, const char *string, enum escape escape);
void strbuf_json(struct strbuf *buf, const char *string);
void strbuf_field(struct strbuf *buf, const char *string, const char *separator);
void strbuf_pad(struct strbuf *buf, size_t columns, size_t width);
void strbuf_align(struct strbuf *buf, size_t start, int width);
size_t string_columns(const char *string, size_t length);

/* Whether there is room for @more bytes and a NUL. */
static inline bool strbuf_reserve(struct strbuf *buf, size_t more)
{
	return buf->capacity - buf->length > more || strbuf_grow(buf, more);
}

/* Empties the buffer, and returns it. */
static inline struct strbuf *strbuf_reset(struct strbuf *buf)
{
	buf->length = 0;
	return buf;
}

static inline bool strbuf_ends_with(const struct strbuf *buf, char c)
{
	return buf->length && buf->data[buf->length - 1] == c;
}

static inline void strbuf_append(struct strbuf *buf, const struct strbuf *more)
{
	if (more->length)
		strbuf_add(buf, more->data, more->length);
}

static inline void strbuf_string(struct strbuf *buf, const char *string)
{
	strbuf_add(buf, string, strlen(string));
}

/* Frees what ctx_strdup() or ctx_printf() has made. Without memory that was a constant. */
static inline void string_release(const char *string)
{
	if (*string)
		ctx_release(string);
}

static inline void strbuf_u64(struct strbuf *buf, uint64_t number)
{
	strbuf_wide(buf, (struct wide){ .low = number });
}

#endif
