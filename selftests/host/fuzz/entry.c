// SPDX-License-Identifier: GPL-2.0-only
/* libFuzzer's entry points. Each input gets a context of its own, and must leak nothing. */
#include <assert.h>
#include <fcntl.h>
#include <unistd.h>

#include "entry.h"

/* For conditions with side effects, which do not belong in assert(). */
void fuzz_check(bool good)
{
	assert(good);
}

/* Making and truncating files is most of the cost, so they are rewritten in place. */
void fuzz_put_file(int folder, const char *name, const char *value, size_t length)
{
	int fd;

	if (!length) {
		unlinkat(folder, name, 0);
		return;
	}
	fd = openat(folder, name, O_WRONLY | O_CREAT, 0600);
	fuzz_check(write(fd, value, length) == (ssize_t)length && !ftruncate(fd, (off_t)length));
	close(fd);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	struct context *ctx = ctx_new(NULL, NULL);

	fuzz_setup(ctx);
	assert(!ctx_error(ctx));
	ctx_free(ctx);
	return 0;
}

/* With a handler, notes are formatted, so that the sanitizers see their arguments. */
static void check_message(void *data, const struct message *message)
{
	assert(*message->text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct context *ctx = ctx_new(check_message, NULL);

	fuzz_one(ctx, ctx_strndup(ctx, (const char *)data, size), size);
	if (ctx_error(ctx))
		check_message(NULL, ctx_message(ctx));
	ctx_free(ctx);
	return 0;
}
