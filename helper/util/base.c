// SPDX-License-Identifier: LGPL-2.1-or-later
/* Numbers and time. setlocale() is never called, so no number depends on it. */
#include <ctype.h>
#include <math.h>
#include <time.h>

#include "util/base.h"

/**
 * parse_u64() - read all of @string as a number, without sign or spaces
 * @base: 0 for decimal, or hex after "0x"
 */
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

/**
 * parse_double() - read all of @string as a finite number without a sign
 */
bool parse_double(const char *string, double *value)
{
	char *end;

	if (!isdigit((unsigned char)*string) && *string != '.')
		return false;
	*value = strtod(string, &end);
	return !*end && isfinite(*value);
}

/**
 * saturate() - the whole part of @number, which is not negative; UINT64_MAX if it is too large
 */
uint64_t saturate(double number)
{
	return number < 18e18 ? (uint64_t)number : UINT64_MAX;
}

/**
 * now_ns() - CLOCK_MONOTONIC, for waits; the module's times compare with clock_host_ns()
 */
uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SEC + now.tv_nsec;
}
