// SPDX-License-Identifier: GPL-2.0-only
/* Messages, and the one way to memory. The fuzzers bring their own version of this file. */
#include <stdarg.h>
#include <stdio.h>

#include "lib/util/strbuf.h"

const char *message_context;

static __printf(1, 0) void say(const char *format, va_list args)
{
	struct text text = {};
	char message[2048];

	vsnprintf(message, sizeof(message), format, args);
	text_string(&text, "perfgroup: ");
	if (message_context) {
		text_escaped(&text, message_context, ESCAPE_TERMINAL);
		text_string(&text, ": ");
	}
	text_escaped(&text, message, ESCAPE_TERMINAL);
	text_char(&text, '\n');
	fwrite(text.data, 1, text.length, stderr);
	xfree(text.data);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
	exit(EXIT_TROUBLE);
}

void note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
}

void *xrealloc(void *memory, size_t size)
{
	memory = realloc(memory, size ?: 1);
	if (!memory) {
		fputs("perfgroup: out of memory\n", stderr);
		exit(EXIT_TROUBLE);
	}
	return memory;
}

void xfree(void *memory)
{
	free(memory);
}
