/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NO_MEMORY_H
#define NO_MEMORY_H

/* Makes one allocation of the static library or the command fail, through the linker's --wrap. */

#include <stdbool.h>
#include <stdlib.h>

__typeof__(malloc) __real_malloc, __wrap_malloc;
__typeof__(calloc) __real_calloc, __wrap_calloc;
__typeof__(realloc) __real_realloc, __wrap_realloc;

/* The allocation that brings this down to 0 fails. */
static __thread long allocations_left;

static bool has_memory(void)
{
	return !allocations_left || --allocations_left;
}

void *__wrap_malloc(size_t size)
{
	return has_memory() ? __real_malloc(size) : NULL;
}

void *__wrap_calloc(size_t nr, size_t size)
{
	return has_memory() ? __real_calloc(nr, size) : NULL;
}

void *__wrap_realloc(void *memory, size_t size)
{
	return has_memory() ? __real_realloc(memory, size) : NULL;
}

#endif
