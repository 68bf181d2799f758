/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef UTIL_CONTEXT_H
#define UTIL_CONTEXT_H

/*
 * The library's handle. It owns the descriptors, the memory and the error.
 *
 * The error is sticky: the first failure stays until ctx_clear_error(). Meanwhile
 * no request reaches the module and no note is given, so a caller can take several
 * steps and look at ctx_error() once. When memory runs out, strings come back empty
 * and buffers stop growing; only ctx_alloc() and APPEND() need a check for NULL.
 */

#include <stdarg.h>
#include <stddef.h>

#include "util/base.h"

/* What a message is about, where a program may want to react or to add advice of its own. */
enum message_code {
	MSG_PLAIN,
	MSG_UNKNOWN_NAME, /* of an event, PMU or term, with nothing like it */
	MSG_UNKNOWN_KEPT,
	MSG_FILTER_UNUSED,
	MSG_FILTER_REFUSED,
	MSG_CGROUP_PATTERN,
	MSG_CGROUP_MISSING,
	MSG_METRIC_FORM,
	MSG_TWO_TARGETS,
	MSG_TWO_SPLITS,
	MSG_TASKS_BY_CPU,
	MSG_LIMIT_WITHOUT_SAMPLING,
	MSG_SAMPLING_CONFLICT,
	MSG_SAMPLING_TARGET,
	MSG_SAMPLING_FIRST_THREAD,
	MSG_SAMPLES_TAKEN,
	MSG_NEEDS_CPUS, /* an uncore event, on tasks */
	MSG_GROUP_TOO_LARGE,
	MSG_NOT_ON_PMU,
	MSG_PERF_REFUSED,
	MSG_READERS_SEE_KERNEL,
	MSG_NOT_RAW_FILE,
	MSG_NOT_PER_CPU,
	MSG_NOT_TOGETHER,
	MSG_DETACHED,
	MSG_STAYS_APART, /* said at creation, where MSG_NOT_TOGETHER is said of the rows */
	NR_MESSAGE_CODES
};

/**
 * struct message - an error or a note
 * @code: what it is about
 * @where: what was being worked on, such as a file's line, or NULL
 * @detail: offset in @text of what follows the library's name for the thing at fault
 * @text: in English; not escaped, and it may quote the caller's input
 */
struct message {
	enum message_code code;
	const char *where;
	size_t detail;
	char text[2048];
};

typedef void note_handler(void *data, const struct message *note);

/* Precedes each allocation, and links it into its context's ring. */
struct block {
	_Alignas(max_align_t) struct block *prev;
	struct block *next;
};

struct context {
	struct block blocks;
	int device_fd; /* -1 until it is needed */
	int cgroup_fd; /* of the cgroup v2 root; likewise */
	uint16_t family; /* the module's generic netlink id; 0 until it is known */
	bool knows_clock_offset;
	uint64_t clock_offset; /* of our time namespace */
	uint64_t boottime_offset; /* likewise for CLOCK_BOOTTIME */
	const struct tables *tables; /* perf's event tables; NULL until they are needed */
	note_handler *on_note;
	void *note_data;
	const char *where;
	int error;
	struct message message;
};

struct context *ctx_new(note_handler *on_note, void *data);
void ctx_free(struct context *ctx);

const struct message *ctx_message(const struct context *ctx);
void ctx_clear_error(struct context *ctx);
void ctx_clear_unless_oom(struct context *ctx);
const char *ctx_set_where(struct context *ctx, const char *where);
__printf(4, 0) int ctx_vfail(struct context *ctx, int error, enum message_code code,
			     const char *format, va_list args);
__printf(4, 5) int ctx_fail_as(struct context *ctx, int error, enum message_code code,
			       const char *format, ...);
__printf(3, 4) void ctx_note_as(struct context *ctx, enum message_code code, const char *format,
				...);
int ctx_out_of_memory(struct context *ctx);

/* The first failure, as a negative errno, or 0. */
static inline int ctx_error(const struct context *ctx)
{
	return ctx->error;
}

#define ctx_fail(ctx, error, ...) ctx_fail_as(ctx, error, MSG_PLAIN, __VA_ARGS__)
#define ctx_note(ctx, ...) ctx_note_as(ctx, MSG_PLAIN, __VA_ARGS__)

void *ctx_alloc(struct context *ctx, size_t size);
void *ctx_realloc(struct context *ctx, void *memory, size_t size);
void ctx_release(const void *memory);
bool ctx_grow(struct context *ctx, void *array_address, size_t nr, size_t size);
void *ctx_append(struct context *ctx, void *array_address, size_t *nr, size_t size);

/* Adds a zeroed element to a growing array, and evaluates to its address or NULL. */
#define APPEND(ctx, array, nr) \
	((__typeof__(array))ctx_append(ctx, &(array), &(nr), sizeof(__typeof__(*(array)))))

/* Adds a value to a growing array, unless memory has run out. */
#define PUSH(ctx, array, nr, value)                                \
	do {                                                       \
		__typeof__(array) pushed = APPEND(ctx, array, nr); \
		if (pushed)                                        \
			*pushed = (value);                         \
	} while (0)

#endif
