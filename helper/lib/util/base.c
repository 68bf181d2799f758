// SPDX-License-Identifier: GPL-2.0-only
/* Memory, numbers and time. setlocale() is never called, so no number depends on it. */
#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <time.h>

#include "lib/util/strbuf.h"

void *xalloc(size_t size)
{
	return memset(xrealloc(NULL, size), 0, size);
}

/* The capacity is implied: it doubles whenever @nr reaches a power of two. */
void *xgrow(void *array, size_t nr, size_t size)
{
	if (!array || !(nr & (nr - 1)))
		array = xrealloc(array, (nr ? 2 * nr : 1) * size);
	memset((char *)array + nr * size, 0, size);
	return array;
}

char *xstrndup(const char *string, size_t length)
{
	return memcpy(xalloc(length + 1), string, length);
}

char *xstrdup(const char *string)
{
	return xstrndup(string, strlen(string));
}

char *xprintf(const char *format, ...)
{
	struct text text = {};
	va_list args;

	va_start(args, format);
	text_vprintf(&text, format, args);
	va_end(args);
	return text_finish(&text);
}

/* All of @string, without sign or spaces. Base 0 is decimal, or hex after "0x". */
bool parse_u64(const char *string, int base, uint64_t *value)
{
	char *end;

	if (!base)
		base = string[0] == '0' && tolower((unsigned char)string[1]) == 'x' ? 16 : 10;
	if (!isxdigit((unsigned char)*string))
		return false;
	errno = 0;
	*value = strtoull(string, &end, base);
	return !errno && !*end;
}

bool parse_double(const char *string, double *value)
{
	char *end;

	if (!isdigit((unsigned char)*string) && *string != '.')
		return false;
	*value = strtod(string, &end);
	return !*end && isfinite(*value);
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SEC + now.tv_nsec;
}
