// SPDX-License-Identifier: GPL-2.0-only
/* libFuzzer's entry points, and a version of helper/die.c that survives errors. */
#include <assert.h>
#include <search.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include "arena.h"

const char *message_context;

static char message[2048];
static bool in_input, may_die;
static jmp_buf refused;
static void *blocks; /* allocated by this input */

/* Messages are formatted, so that the sanitizers see their arguments. */
void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	if (may_die)
		longjmp(refused, 1);
	fprintf(stderr, "unexpected error: %s\n", message);
	abort();
}

void note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
}

/* Addresses differ from run to run, and must not steer the fuzzer. */
static __attribute__((no_sanitize("coverage"))) int compare(const void *a, const void *b)
{
	return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

void *xrealloc(void *memory, size_t size)
{
	bool ours = memory ? !!tdelete(memory, &blocks, compare) : in_input;

	memory = realloc(memory, size ?: 1);
	assert(memory);
	if (ours)
		tsearch(memory, &blocks, compare);
	return memory;
}

void xfree(void *memory)
{
	tdelete(memory, &blocks, compare);
	free(memory);
}

void fuzz_must_succeed(void)
{
	may_die = false;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	fuzz_setup();
	in_input = true;
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	may_die = true;
	if (!setjmp(refused))
		fuzz_one(xstrndup((const char *)data, size), size);
	message_context = NULL;
	tdestroy(blocks, free);
	blocks = NULL;
	return 0;
}
