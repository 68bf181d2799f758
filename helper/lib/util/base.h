/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BASE_H
#define BASE_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "perfgroup.h"

#define EXIT_TIMEOUT 124
#define EXIT_TROUBLE 125

#define NS_PER_MS 1000000ULL
#define NS_PER_SEC 1000000000ULL

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define __printf(string, first) __attribute__((__format__(printf, string, first)))

/* Adds a zeroed element to a growing array, and evaluates to its address. */
#define APPEND(array, nr) \
	((array) = xgrow(array, nr, sizeof(__typeof__(*(array)))), &(array)[(nr)++])

/* What is being worked on, such as a file's line. Messages start with it. */
extern const char *message_context;

/* The helper is short-lived and its groups die with it, so errors simply end it. */
_Noreturn __printf(1, 2) void die(const char *format, ...);
__printf(1, 2) void note(const char *format, ...);

void *xrealloc(void *memory, size_t size);
void xfree(void *memory);

void *xalloc(size_t size);
void *xgrow(void *array, size_t nr, size_t size);
char *xstrndup(const char *string, size_t length);
char *xstrdup(const char *string);
__printf(1, 2) char *xprintf(const char *format, ...);

bool parse_u64(const char *string, int base, uint64_t *value);
bool parse_double(const char *string, double *value);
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

static inline uint64_t saturate(double number)
{
	return number < 18e18 ? (uint64_t)number : UINT64_MAX;
}

static inline int compare_u64(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

#endif
