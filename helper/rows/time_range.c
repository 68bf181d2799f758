// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reading FROM,TO: seconds as rows print them, dates as logs do, or times before the end. */
#include <ctype.h>
#include <time.h>

#include "rows/time_range.h"

#define MAX_SECONDS 18000000000ULL

/* A bound that has been read. */
struct reading {
	struct time_bound bound;
	uint64_t last_digit; /* in ns: how much later a row can be, and still print as the bound */
	bool is_date;
};

static bool is_digit(char c)
{
	return isdigit((unsigned char)c);
}

/* A double would round the times of today's date. Each of these returns the end of its part. */
static const char *read_fraction(const char *at, struct reading *reading)
{
	for (; is_digit(*at) && reading->last_digit > 1; at++) {
		reading->last_digit /= 10;
		reading->bound.ns += (*at - '0') * reading->last_digit;
	}
	return at;
}

static const char *read_seconds(const char *at, struct reading *reading)
{
	uint64_t seconds = 0;

	while (is_digit(*at) && seconds < MAX_SECONDS / 10)
		seconds = 10 * seconds + (*at++ - '0');
	reading->bound.ns = seconds * NS_PER_SEC;
	return *at == '.' ? read_fraction(at + 1, reading) : at;
}

static const char *read_before_end(const char *at, struct reading *reading)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = { { "us", 1e-6 }, { "ms", 1e-3 }, { "min", 60 },
		      { "s", 1 },     { "h", 3600 },  { "", 1 } };
	size_t i = 0;

	at = read_seconds(at, reading);
	while (!starts_with(at, units[i].name))
		i++;
	reading->bound.ns = saturate((double)reading->bound.ns * units[i].seconds + 0.5);
	reading->bound.is_before_end = true;
	reading->last_digit = 0;
	return at + strlen(units[i].name);
}

static bool starts_with_date(const char *at)
{
	return strspn(at, "0123456789") == 4 && at[4] == '-';
}

/* Takes Z, +01, +0100 or +01:00. Without any, the time is local. */
static const char *read_zone(const char *at, struct tm *tm, time_t *seconds)
{
	const char *zone = at + strspn(at, " ");
	int sign = *zone == '-' ? -1 : 1;

	if (*zone == 'Z' || starts_with(zone, "UTC")) {
		*seconds = timegm(tm);
		return zone + (*zone == 'Z' ? 1 : 3);
	}
	if ((*zone != '+' && *zone != '-') || !is_digit(zone[1]) || !is_digit(zone[2])) {
		tm->tm_isdst = -1;
		*seconds = mktime(tm);
		return at;
	}
	tm->tm_hour -= sign * (10 * (zone[1] - '0') + zone[2] - '0');
	at = zone + 3 + (zone[3] == ':' && is_digit(zone[4]));
	if (is_digit(at[0]) && is_digit(at[1])) {
		tm->tm_min -= sign * (10 * (at[0] - '0') + at[1] - '0');
		at += 2;
	}
	*seconds = timegm(tm);
	return at;
}

/* Returns "?" if it is none. */
static const char *read_date(const char *at, struct reading *reading)
{
	struct tm tm = {};
	time_t seconds;

	at = strptime(at, "%Y-%m-%d", &tm);
	at = at && (*at == 'T' || *at == ' ') ? strptime(at + 1, "%H:%M:%S", &tm) : NULL;
	if (!at)
		return "?";
	/* Some logs have a decimal comma. */
	if (*at == '.' || (*at == ',' && is_digit(at[1]) && !starts_with_date(at + 1)))
		at = read_fraction(at + 1, reading);
	at = read_zone(at, &tm, &seconds);
	reading->bound.ns += (uint64_t)seconds * NS_PER_SEC;
	reading->is_date = true;
	return seconds < 0 || (uint64_t)seconds > MAX_SECONDS ? "?" : at;
}

static const char *read_bound(const char *at, struct reading *reading)
{
	*reading = (struct reading){ .last_digit = NS_PER_SEC };
	at += strspn(at, " ");
	if (starts_with_date(at)) {
		at = read_date(at, reading);
	} else if (*at == '-' && (is_digit(at[1]) || at[1] == '.')) {
		at = read_before_end(at + 1, reading);
	} else {
		at = read_seconds(at, reading);
		/* The table cuts times off at microseconds. */
		reading->last_digit = min_u64(reading->last_digit, 1000);
	}
	return at + strspn(at, " ");
}

/**
 * time_range_parse() - read the value of --time
 *
 * Return: 0 or a negative errno.
 */
int time_range_parse(struct context *ctx, struct time_range *range, const char *text)
{
	struct reading from, until = {};
	const char *rest = read_bound(text, &from);

	if (*rest == ',')
		rest += 1 + strspn(rest + 1, " ");
	else if (*rest || !from.bound.is_before_end)
		rest = "?";
	if (*rest && *read_bound(rest, &until))
		return ctx_fail(
			ctx, -EINVAL,
			"'%s' is no range of time: write FROM,TO in seconds, such as 1.5,2 or 3, or as dates such as 2030-01-31T12:00:05.25Z; or -2s for the end",
			text);
	*range = (struct time_range){ from.bound, until.bound, from.is_date || until.is_date };
	range->until.ns += until.last_digit;
	if (*rest && from.bound.is_before_end == until.bound.is_before_end &&
	    (from.bound.is_before_end ? range->until.ns >= range->from.ns :
					range->until.ns <= range->from.ns))
		return ctx_fail(ctx, -EINVAL, "the range of time '%s' ends before it begins", text);
	return 0;
}
