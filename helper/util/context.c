// SPDX-License-Identifier: LGPL-2.1-or-later
/* The handle: its error, its notes and its memory. */
#include <stdio.h>
#include <unistd.h>

#include "util/context.h"

/* How some messages start. A program with its own name for the thing can put that instead. */
static const char *const openings[NR_MESSAGE_CODES] = {
	[MSG_FILTER_UNUSED] = "there is no tracepoint for the filter ",
	[MSG_FILTER_REFUSED] = "the filter ",
	[MSG_CGROUP_PATTERN] = "the cgroup pattern ",
	[MSG_METRIC_FORM] = "the metric ",
	[MSG_READERS_SEE_KERNEL] = "the readers ",
};

/**
 * ctx_new() - make a handle, without opening anything
 * @on_note: hears what the user should know but is no failure; may be NULL
 * @data: for @on_note
 *
 * Return: the handle, or NULL without memory.
 */
struct context *ctx_new(note_handler *on_note, void *data)
{
	struct context *ctx = malloc(sizeof(*ctx));

	if (!ctx)
		return NULL;
	*ctx = (struct context){
		.blocks = { &ctx->blocks, &ctx->blocks },
		.device_fd = -1,
		.cgroup_fd = -1,
		.on_note = on_note,
		.note_data = data,
	};
	return ctx;
}

/**
 * ctx_free() - free a handle with all its memory; groups that were not kept are destroyed
 */
void ctx_free(struct context *ctx)
{
	for (struct block *block = ctx->blocks.next, *next; block != &ctx->blocks; block = next) {
		next = block->next;
		free(block);
	}
	if (ctx->device_fd >= 0)
		close(ctx->device_fd);
	if (ctx->cgroup_fd >= 0)
		close(ctx->cgroup_fd);
	free(ctx);
}

/**
 * ctx_message() - what ctx_error() is about; valid while that is not 0
 */
const struct message *ctx_message(const struct context *ctx)
{
	return &ctx->message;
}

/**
 * ctx_clear_error() - forget the failure, so that the handle can be used again
 */
void ctx_clear_error(struct context *ctx)
{
	ctx->error = 0;
}

/**
 * ctx_clear_unless_oom() - forget the failure of something optional, unless memory has run out
 */
void ctx_clear_unless_oom(struct context *ctx)
{
	if (ctx->error != -ENOMEM)
		ctx_clear_error(ctx);
}

/**
 * ctx_set_where() - name what is being worked on, for later messages
 *
 * Return: the name that was set before.
 */
const char *ctx_set_where(struct context *ctx, const char *where)
{
	const char *previous = ctx->where;

	ctx->where = where;
	return previous;
}

static __printf(4, 0) void ctx_compose(struct context *ctx, struct message *message,
				       enum message_code code, const char *format, va_list args)
{
	char *detail = stpcpy(message->text, openings[code] ?: "");

	message->code = code;
	message->where = ctx->where;
	message->detail = detail - message->text;
	vsnprintf(detail, sizeof(message->text) - message->detail, format, args);
}

/**
 * ctx_vfail() - ctx_fail_as() with a va_list
 */
int ctx_vfail(struct context *ctx, int error, enum message_code code, const char *format,
	      va_list args)
{
	if (!ctx->error) {
		ctx->error = error ?: -EINVAL;
		ctx_compose(ctx, &ctx->message, code, format, args);
	}
	return ctx->error;
}

/**
 * ctx_fail_as() - record a failure, unless there is one already
 * @error: a negative errno
 *
 * Return: ctx_error(), which is now negative.
 */
int ctx_fail_as(struct context *ctx, int error, enum message_code code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	error = ctx_vfail(ctx, error, code, format, args);
	va_end(args);
	return error;
}

/**
 * ctx_note_as() - pass a note to the handler, unless something has failed
 */
void ctx_note_as(struct context *ctx, enum message_code code, const char *format, ...)
{
	struct message message;
	va_list args;

	if (ctx->error || !ctx->on_note)
		return;
	va_start(args, format);
	ctx_compose(ctx, &message, code, format, args);
	va_end(args);
	ctx->on_note(ctx->note_data, &message);
}

/**
 * ctx_out_of_memory() - record that an allocation has failed
 *
 * Return: ctx_error().
 */
int ctx_out_of_memory(struct context *ctx)
{
	return ctx_fail(ctx, -ENOMEM, "out of memory");
}

/**
 * ctx_realloc() - like realloc(), for memory that the handle owns
 */
void *ctx_realloc(struct context *ctx, void *memory, size_t size)
{
	struct block *block = memory ? (struct block *)memory - 1 : NULL;

	block = size < PTRDIFF_MAX ? realloc(block, sizeof(*block) + size) : NULL;
	if (!block) {
		ctx_out_of_memory(ctx);
		return NULL;
	}
	if (!memory)
		*block = (struct block){ &ctx->blocks, ctx->blocks.next };
	block->prev->next = block;
	block->next->prev = block;
	return block + 1;
}

/**
 * ctx_alloc() - zeroed memory that lasts until ctx_release() or ctx_free()
 *
 * Return: the memory, or NULL with the failure recorded.
 */
void *ctx_alloc(struct context *ctx, size_t size)
{
	void *memory = ctx_realloc(ctx, NULL, size);

	return memory ? memset(memory, 0, size) : NULL;
}

/**
 * ctx_release() - free a handle's memory early, as code that runs again and again must
 * @memory: from ctx_alloc(), ctx_realloc() or APPEND(), or NULL; not a string, since an
 * empty one may be a constant
 */
void ctx_release(const void *memory)
{
	struct block *block;

	if (!memory)
		return;
	block = (struct block *)memory - 1;
	block->prev->next = block->next;
	block->next->prev = block->prev;
	free(block);
}

/**
 * ctx_grow() - make room for element @nr of an array, and zero it
 *
 * The capacity is implied: it doubles whenever @nr reaches a power of two.
 */
bool ctx_grow(struct context *ctx, void *array_address, size_t nr, size_t size)
{
	char *array;

	memcpy(&array, array_address, sizeof(array));
	if (!array || !(nr & (nr - 1))) {
		array = ctx_realloc(ctx, array, (nr ? 2 * nr : 1) * size);
		if (!array)
			return false;
		memcpy(array_address, &array, sizeof(array));
	}
	memset(array + nr * size, 0, size);
	return true;
}

/**
 * ctx_append() - ctx_grow(), and count the new element; for APPEND()
 *
 * Return: the element, or NULL with the failure recorded.
 */
void *ctx_append(struct context *ctx, void *array_address, size_t *nr, size_t size)
{
	char *array;

	if (!ctx_grow(ctx, array_address, *nr, size))
		return NULL;
	memcpy(&array, array_address, sizeof(array));
	return array + (*nr)++ * size;
}
