// SPDX-License-Identifier: GPL-2.0-only
/* Building output. Numbers are done by hand, since printf() would be most of a row's cost. */
#include <stdio.h>

#include "lib/util/strbuf.h"

void text_grow(struct text *text, size_t more)
{
	text->capacity = 2 * (text->length + more) + 64;
	text->data = xrealloc(text->data, text->capacity);
}

/* Returns the text as a string, which stays the buffer's. */
char *text_finish(struct text *text)
{
	text_char(text, '\0');
	text->length--;
	return text->data;
}

void text_vprintf(struct text *text, const char *format, va_list args)
{
	va_list again;
	size_t length;

	va_copy(again, args);
	length = vsnprintf(NULL, 0, format, again);
	va_end(again);
	if (text->capacity - text->length <= length)
		text_grow(text, length);
	text->length += vsnprintf(text->data + text->length, length + 1, format, args);
}

void text_printf(struct text *text, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	text_vprintf(text, format, args);
	va_end(args);
}

/* @number, with a point before its last @decimals digits. */
void text_decimal(struct text *text, uint64_t number, int decimals)
{
	char digits[32], *end = digits + sizeof(digits), *at = end;

	for (int i = 0; i < decimals; i++, number /= 10)
		*--at = (char)('0' + number % 10);
	if (decimals)
		*--at = '.';
	do {
		*--at = (char)('0' + number % 10);
		number /= 10;
	} while (number);
	text_add(text, at, end - at);
}

/* With two decimals, as perf prints. */
void text_fixed(struct text *text, double number)
{
	if (number >= 0 && number < 1e15)
		text_decimal(text, (uint64_t)(number * 100 + 0.5), 2); /* NOLINT: not negative */
	else
		text_printf(text, "%.2f", number);
}

void text_double(struct text *text, double number)
{
	char digits[32];

	text_add(text, digits, snprintf(digits, sizeof(digits), "%.15g", number));
}

/* The length of the valid UTF-8 character at @s, or 0. */
static int decode(const unsigned char *s, unsigned int *point)
{
	static const unsigned int least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	int length = *s < 0x80 ? 1 : *s < 0xc0 ? 0 : *s < 0xe0 ? 2 : *s < 0xf0 ? 3 : 4;

	*point = length > 1 ? *s & (0x7f >> length) : *s;
	for (int i = 1; i < length; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		*point = *point << 6 | (s[i] & 0x3f);
	}
	if (*s >= 0xf8 || *point < least[length] || *point > 0x10ffff || *point >> 11 == 0x1b)
		return 0;
	return length;
}

/* Control characters, and those that reorder or break a line. */
static bool is_control(unsigned int point)
{
	return point < 0x20 || (point >= 0x7f && point < 0xa0) ||
	       (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
}

static size_t plain_span(const char *string)
{
	const char *s = string;

	while (*s >= ' ' && *s <= '~' && *s != '"' && *s != '\\')
		s++;
	return s - string;
}

void text_escaped(struct text *text, const char *string, enum escape escape)
{
	bool backslashes = escape == ESCAPE_JSON || escape == ESCAPE_LABEL;

	for (;;) {
		size_t length = plain_span(string);
		unsigned int point;

		text_add(text, string, length);
		string += length;
		if (!*string)
			return;
		length = decode((const unsigned char *)string, &point);
		if (length && !is_control(point)) {
			if (point < 0x80 && backslashes)
				text_char(text, '\\');
			else if (point == '"' && escape == ESCAPE_CSV)
				text_char(text, '"');
			text_add(text, string, length);
		} else if (length && escape == ESCAPE_JSON) {
			text_printf(text, "\\u%04x", point);
		} else if (*string == '\n' && escape == ESCAPE_LABEL) {
			text_string(text, "\\n");
		} else {
			text_printf(text, "%sx%02x", backslashes ? "\\\\" : "\\",
				    (unsigned char)*string);
			length = 1;
		}
		string += length;
	}
}

void text_json(struct text *text, const char *string)
{
	if (!string) {
		text_string(text, "null");
		return;
	}
	text_char(text, '"');
	text_escaped(text, string, ESCAPE_JSON);
	text_char(text, '"');
}

/* A field of separated values, quoted if it or its escapes may hold the start of a separator. */
void text_field(struct text *text, const char *string, const char *separator)
{
	size_t plain = plain_span(string);

	if (!string[plain] && !memchr(string, *separator, plain)) {
		text_add(text, string, plain);
	} else if (!strchr(string, '"') && !strchr(string, *separator) &&
		   !strchr("\\xabcdef", *separator)) {
		text_escaped(text, string, ESCAPE_TERMINAL);
	} else {
		text_char(text, '"');
		text_escaped(text, string, ESCAPE_CSV);
		text_char(text, '"');
	}
}

size_t text_columns(const char *string, size_t length)
{
	size_t columns = 0;

	for (size_t i = 0; i < length; i++)
		columns += (string[i] & 0xc0) != 0x80;
	return columns;
}

/* Pads what was added since @start to @width columns: on the right if that is negative. */
void text_align(struct text *text, size_t start, int width)
{
	size_t length = text->length - start;
	size_t columns = length ? text_columns(text->data + start, length) : 0;
	size_t pad = (size_t)abs(width) > columns ? abs(width) - columns : 0;

	for (size_t i = 0; i < pad; i++)
		text_char(text, ' ');
	if (width > 0 && pad) {
		memmove(text->data + start + pad, text->data + start, length);
		memset(text->data + start, ' ', pad);
	}
}
