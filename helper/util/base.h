/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef UTIL_BASE_H
#define UTIL_BASE_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "perfgroup.h"

#define NS_PER_MS 1000000ULL
#define NS_PER_SEC 1000000000ULL

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define noinline __attribute__((__noinline__))
#define __printf(string, first) __attribute__((__format__(printf, string, first)))

bool parse_u64(const char *string, int base, uint64_t *value);
bool parse_double(const char *string, double *value);
uint64_t saturate(double number);
uint64_t now_ns(void);

static inline bool streq(const char *a, const char *b)
{
	return a == b || (a && b && !strcmp(a, b));
}

static inline bool starts_with(const char *string, const char *prefix)
{
	return !strncmp(string, prefix, strlen(prefix));
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t sub_or_zero(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

static inline int compare_u64(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

#endif
