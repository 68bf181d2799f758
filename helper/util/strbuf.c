// SPDX-License-Identifier: LGPL-2.1-or-later
/* Building output. Numbers are done by hand, since printf() would be most of a row's cost. */
#include <math.h>
#include <stdio.h>

#include "util/strbuf.h"

/**
 * strbuf_grow() - the slow half of strbuf_reserve()
 */
bool strbuf_grow(struct strbuf *buf, size_t more)
{
	size_t capacity = 2 * (buf->length + more) + 64;
	char *data = ctx_realloc(buf->ctx, buf->data, capacity);

	if (!data)
		return false;
	buf->data = data;
	buf->capacity = capacity;
	return true;
}

/* Apart, so that strbuf_add() has no registers to save when there is room. */
static noinline void strbuf_grow_and_add(struct strbuf *buf, const void *data, size_t length)
{
	if (strbuf_grow(buf, length))
		strbuf_add(buf, data, length);
}

/**
 * strbuf_add() - append @length bytes
 */
void strbuf_add(struct strbuf *buf, const void *data, size_t length)
{
	size_t at = buf->length;

	if (buf->capacity - at <= length)
		return strbuf_grow_and_add(buf, data, length);
	buf->length += length;
	memcpy(buf->data + at, data, length);
}

/**
 * strbuf_char() - append one byte
 */
void strbuf_char(struct strbuf *buf, char c)
{
	if (buf->capacity - buf->length <= 1)
		return strbuf_grow_and_add(buf, &(char){ c }, 1);
	buf->data[buf->length++] = c;
}

/**
 * strbufs_new() - an array of empty buffers
 *
 * Return: the array, or NULL with the failure recorded.
 */
struct strbuf *strbufs_new(struct context *ctx, size_t nr)
{
	struct strbuf *bufs = ctx_alloc(ctx, nr * sizeof(*bufs));

	for (size_t i = 0; bufs && i < nr; i++)
		bufs[i].ctx = ctx;
	return bufs;
}

/**
 * strbuf_release() - free a buffer's memory early, and leave it empty
 */
void strbuf_release(struct strbuf *buf)
{
	ctx_release(buf->data);
	*buf = STRBUF(buf->ctx);
}

/**
 * strbuf_finish() - the contents as a string, which stays the buffer's
 */
char *strbuf_finish(struct strbuf *buf)
{
	if (!strbuf_reserve(buf, 0))
		return "";
	buf->data[buf->length] = '\0';
	return buf->data;
}

/**
 * strbuf_vprintf() - append as vprintf() would print
 */
void strbuf_vprintf(struct strbuf *buf, const char *format, va_list args)
{
	va_list again;
	size_t length;

	va_copy(again, args);
	length = vsnprintf(NULL, 0, format, again);
	va_end(again);
	if (strbuf_reserve(buf, length))
		buf->length += vsnprintf(buf->data + buf->length, length + 1, format, args);
}

/**
 * strbuf_printf() - append as printf() would print
 */
void strbuf_printf(struct strbuf *buf, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	strbuf_vprintf(buf, format, args);
	va_end(args);
}

/**
 * ctx_printf() - a formatted string that lasts as long as @ctx; empty without memory
 */
char *ctx_printf(struct context *ctx, const char *format, ...)
{
	struct strbuf buf = STRBUF(ctx);
	va_list args;

	va_start(args, format);
	strbuf_vprintf(&buf, format, args);
	va_end(args);
	return strbuf_finish(&buf);
}

/**
 * ctx_strndup() - a copy of exactly @length bytes, with a NUL; empty without memory
 */
char *ctx_strndup(struct context *ctx, const char *string, size_t length)
{
	char *copy = ctx_alloc(ctx, length + 1);

	return copy ? memcpy(copy, string, length) : "";
}

/**
 * ctx_strdup() - a copy that lasts as long as @ctx; empty without memory
 */
char *ctx_strdup(struct context *ctx, const char *string)
{
	return ctx_strndup(ctx, string, strlen(string));
}

static const uint32_t powers_of_ten[] = { 1,	  10,	   100,	     1000,	10000,
					  100000, 1000000, 10000000, 100000000, 1000000000 };

/* More than the digits of any struct wide. */
#define MAX_DIGITS 48

/* Writes @number so that it ends at @at, and returns its start. */
static inline char *put_digits(char *at, uint64_t number)
{
#define TEN(tens) \
	tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"
	static const char pairs[] = TEN("0") TEN("1") TEN("2") TEN("3") TEN("4") TEN("5") TEN("6")
		TEN("7") TEN("8") TEN("9");

	while (number >= 100) {
		uint64_t rest = number / 100;

		at -= 2;
		memcpy(at, &pairs[2 * (size_t)((uint32_t)number - (uint32_t)rest * 100)], 2);
		number = rest;
	}
	memcpy(at - 2, &pairs[number * 2], 2);
	return at - 1 - (number >= 10);
}

/* A copy of a fixed size is a few moves and no call, so MAX_DIGITS bytes at @start are read. */
static inline void strbuf_add_digits(struct strbuf *buf, const char *start, size_t length)
{
	if (!strbuf_reserve(buf, MAX_DIGITS))
		return;
	buf->length += length;
	memcpy(buf->data + buf->length - length, start, MAX_DIGITS);
}

/**
 * strbuf_wide() - append @number in decimal
 */
void strbuf_wide(struct strbuf *buf, struct wide number)
{
	char digits[2 * MAX_DIGITS], *end = digits + MAX_DIGITS, *at = end;

	if (number.low < 10 && !number.high)
		return strbuf_char(buf, (char)('0' + number.low));
	/* Long division by ten, until 64 bits hold the rest. */
	while (number.high) {
		uint64_t middle = number.high % 10 << 32 | number.low >> 32;
		uint64_t bottom = middle % 10 << 32 | (uint32_t)number.low;

		number = (struct wide){ middle / 10 << 32 | bottom / 10, number.high / 10 };
		*--at = (char)('0' + bottom % 10);
	}
	at = put_digits(at, number.low);
	strbuf_add_digits(buf, at, end - at);
}

/**
 * strbuf_decimal() - append @number, with a point before its last @decimals digits
 * @decimals: 1 to 9
 */
void strbuf_decimal(struct strbuf *buf, uint64_t number, int decimals)
{
	char digits[2 * MAX_DIGITS], *end = digits + MAX_DIGITS, *at;
	uint32_t unit = powers_of_ten[decimals];

	/* The added unit keeps the leading zeroes, and its 1 becomes the point. */
	at = put_digits(end, number % unit + unit);
	*at = '.';
	at = put_digits(at, number / unit);
	strbuf_add_digits(buf, at, end - at);
}

/**
 * strbuf_rounded() - append @number as "%.*f" does
 * @decimals: 1 to 9
 */
void strbuf_rounded(struct strbuf *buf, double number, int decimals)
{
	double scaled = number * powers_of_ten[decimals] + 0.5;
	bool fits = number >= 0 && scaled < 1e12;
	int64_t whole = fits ? (int64_t)scaled : 0;

	/* Near a tie, only printf() knows to which side the exact binary value lies. */
	if (fits && fabs(scaled - (double)whole - 0.5) < 0.4995)
		strbuf_decimal(buf, whole, decimals);
	else
		strbuf_printf(buf, "%.*f", decimals, number);
}

/*
 * @number in millionths, as times in milliseconds are, or 0 if it is not so close to a whole
 * number of them that the two agree in 15 significant digits.
 */
static uint64_t to_millionths(double number)
{
	double exact = number * 1e6;
	int64_t whole;

	if (!(exact >= 100 && exact < 9e14))
		return 0;
	whole = (int64_t)(exact + 0.5); /* NOLINT: not negative */
	return fabs(exact - (double)whole) <= exact * 3e-16 ? whole : 0;
}

/**
 * strbuf_double() - append @number with up to 15 significant digits
 */
void strbuf_double(struct strbuf *buf, double number)
{
	uint64_t millionths = to_millionths(number);
	char digits[32];

	if (!millionths) {
		strbuf_add(buf, digits, snprintf(digits, sizeof(digits), "%.15g", number));
		return;
	}
	strbuf_decimal(buf, millionths, 6);
	while (strbuf_ends_with(buf, '0'))
		buf->length--;
	buf->length -= strbuf_ends_with(buf, '.');
}

/* The length of the valid UTF-8 character at @s, or 0. */
static int utf8_decode(const unsigned char *s, unsigned int *point)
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

/* The length of the start of @string that no kind of escaping changes. */
static size_t plain_span(const char *string)
{
	const char *s = string;

	while (*s >= ' ' && *s <= '~' && *s != '"' && *s != '\\')
		s++;
	return s - string;
}

/**
 * strbuf_escaped() - append @string so that it is valid UTF-8 without control characters
 */
void strbuf_escaped(struct strbuf *buf, const char *string, enum escape escape)
{
	bool backslashes = escape == ESCAPE_JSON || escape == ESCAPE_LABEL;

	for (;;) {
		size_t length = plain_span(string);
		unsigned int point;

		strbuf_add(buf, string, length);
		string += length;
		if (!*string)
			return;
		length = utf8_decode((const unsigned char *)string, &point);
		if (length && !is_control(point)) {
			if (point < 0x80 && backslashes)
				strbuf_char(buf, '\\');
			else if (point == '"' && escape == ESCAPE_CSV)
				strbuf_char(buf, '"');
			strbuf_add(buf, string, length);
		} else if (length && escape == ESCAPE_JSON) {
			strbuf_printf(buf, "\\u%04x", point);
		} else if (*string == '\n' && escape == ESCAPE_LABEL) {
			strbuf_string(buf, "\\n");
		} else {
			strbuf_printf(buf, "%sx%02x", backslashes ? "\\\\" : "\\",
				      (unsigned char)*string);
			length = 1;
		}
		string += length;
	}
}

/**
 * strbuf_json() - append @string as a JSON string, or null for NULL
 */
void strbuf_json(struct strbuf *buf, const char *string)
{
	if (!string) {
		strbuf_string(buf, "null");
		return;
	}
	strbuf_char(buf, '"');
	strbuf_escaped(buf, string, ESCAPE_JSON);
	strbuf_char(buf, '"');
}

static void strbuf_quoted_field(struct strbuf *buf, const char *string, const char *separator)
{
	size_t plain = plain_span(string);

	if (!string[plain] && !memchr(string, *separator, plain)) {
		strbuf_add(buf, string, plain);
	} else if (!strchr(string, '"') && !strchr(string, *separator) &&
		   !strchr("\\xabcdef", *separator)) {
		strbuf_escaped(buf, string, ESCAPE_TERMINAL);
	} else {
		strbuf_char(buf, '"');
		strbuf_escaped(buf, string, ESCAPE_CSV);
		strbuf_char(buf, '"');
	}
}

/**
 * strbuf_field() - append text as one of some separated values
 *
 * It is quoted if it, or its escapes, may hold the start of @separator. A spreadsheet runs text
 * that starts like a formula, so that gets an apostrophe first.
 */
void strbuf_field(struct strbuf *buf, const char *string, const char *separator)
{
	char first = string[*string == ' ' ? strspn(string, " ") : 0];
	struct strbuf inert = STRBUF(buf->ctx);

	if (first != '=' && first != '+' && first != '-' && first != '@') {
		strbuf_quoted_field(buf, string, separator);
		return;
	}
	strbuf_printf(&inert, "'%s", string);
	strbuf_quoted_field(buf, strbuf_finish(&inert), separator);
	strbuf_release(&inert);
}

/**
 * string_columns() - the number of UTF-8 characters in @length bytes
 */
size_t string_columns(const char *string, size_t length)
{
	size_t columns = 0;

	for (size_t i = 0; i < length; i++)
		columns += (string[i] & 0xc0) != 0x80;
	return columns;
}

/**
 * strbuf_pad() - append the spaces that @columns of text lack to @width
 */
void strbuf_pad(struct strbuf *buf, size_t columns, size_t width)
{
	if (columns >= width || !strbuf_reserve(buf, width))
		return;
	memset(buf->data + buf->length, ' ', width - columns);
	buf->length += width - columns;
}

/**
 * strbuf_align() - pad what was added since @start to @width columns
 * @width: negative to pad on the right
 */
void strbuf_align(struct strbuf *buf, size_t start, int width)
{
	size_t length = buf->length - start;
	size_t columns = length ? string_columns(buf->data + start, length) : 0;
	size_t pad;

	strbuf_pad(buf, columns, abs(width));
	pad = buf->length - start - length;
	if (pad && width > 0) {
		memmove(buf->data + start + pad, buf->data + start, length);
		memset(buf->data + start, ' ', pad);
	}
}
