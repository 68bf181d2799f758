// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reading sysfs and other small files. */
#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "util/files.h"

#define MAX_VALUE 65536

/**
 * sysfs_path() - a path below /sys, or below $SYSFS_PATH if that is set
 */
char *sysfs_path(struct context *ctx, const char *format, ...)
{
	struct strbuf text = STRBUF(ctx);
	va_list args;

	strbuf_printf(&text, "%s/", secure_getenv("SYSFS_PATH") ?: "/sys");
	va_start(args, format);
	strbuf_vprintf(&text, format, args);
	va_end(args);
	return strbuf_finish(&text);
}

/**
 * file_exists() - whether @path is there, and ours to look at
 */
bool file_exists(const char *path)
{
	return !access(path, F_OK);
}

/**
 * file_read() - append a whole file to @text; "-" is standard input
 *
 * Return: false with errno set, which is EFBIG for more than @limit bytes. The caller says
 * why.
 */
bool file_read(const char *path, size_t limit, struct strbuf *text)
{
	int fd = streq(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	char chunk[4096];
	ssize_t got = -1;
	int error;

	if (fd < 0)
		return false;
	while (text->length <= limit && !ctx_error(text->ctx) &&
	       (got = read(fd, chunk, sizeof(chunk))) > 0)
		strbuf_add(text, chunk, got);
	error = got > 0 ? EFBIG : errno;
	close(fd);
	strbuf_finish(text);
	errno = error;
	return !got && !ctx_error(text->ctx);
}

/**
 * file_value() - a file's one value, without its newline
 *
 * Return: NULL if it is missing or not ours to see; or after a failure, which is recorded.
 */
char *file_value(struct context *ctx, const char *path)
{
	struct strbuf text = STRBUF(ctx);

	if (!file_read(path, MAX_VALUE, &text)) {
		if (errno != ENOENT && errno != ENOTDIR && errno != EACCES && errno != ENAMETOOLONG)
			ctx_fail(ctx, -errno, "cannot read %s: %m", path);
		return NULL;
	}
	/* Intel's hybrid driver pads an event's terms with NUL bytes. */
	while (text.length && !text.data[text.length - 1])
		text.length--;
	if (strlen(text.data) != text.length) {
		ctx_fail(ctx, -EINVAL, "%s: there is a NUL byte in it", path);
		return NULL;
	}
	while (text.length && strchr("\n ", text.data[text.length - 1]))
		text.length--;
	return strbuf_finish(&text);
}

/**
 * file_list() - a directory's names; none if it is missing
 *
 * They are in natural order, so that box 10 follows box 9.
 */
struct strvec file_list(struct context *ctx, const char *directory)
{
	struct strvec names = {};
	struct dirent **entries;
	int nr = scandir(directory, &entries, NULL, versionsort);

	for (int i = 0; i < nr; i++) {
		if (!streq(entries[i]->d_name, ".") && !streq(entries[i]->d_name, ".."))
			strvec_add(ctx, &names, entries[i]->d_name);
		free(entries[i]);
	}
	if (nr >= 0)
		free(entries);
	return names;
}

static char *find_mount(struct context *ctx, const char *type)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent entry, *mount = NULL;
	char strings[4096], *path;

	while (mounts && (mount = getmntent_r(mounts, &entry, strings, sizeof(strings))) &&
	       !streq(mount->mnt_type, type))
		;
	path = mount ? ctx_strdup(ctx, mount->mnt_dir) : NULL;
	if (mounts)
		endmntent(mounts);
	return path;
}

/**
 * sysfs_mount() - where a filesystem of @type is mounted, or else its @usual place below /sys
 * @proof: a name that it has at its top
 */
char *sysfs_mount(struct context *ctx, const char *usual, const char *proof, const char *type)
{
	char *path = sysfs_path(ctx, "%s", usual);

	if (file_exists(ctx_printf(ctx, "%s/%s", path, proof)) || secure_getenv("SYSFS_PATH"))
		return path;
	return find_mount(ctx, type) ?: path;
}

/**
 * tracefs_events() - tracefs's events directory, or NULL unless it is mounted and ours to read
 */
char *tracefs_events(struct context *ctx)
{
	char *path = ctx_printf(ctx, "%s/events",
				sysfs_mount(ctx, "kernel/tracing", "events", "tracefs"));

	if (!file_exists(path))
		path = sysfs_path(ctx, "kernel/debug/tracing/events");
	return file_exists(path) ? path : NULL;
}

/**
 * cgroup_root() - where cgroup v2 is mounted, or NULL
 */
char *cgroup_root(struct context *ctx)
{
	struct statfs usual;

	if (!statfs("/sys/fs/cgroup", &usual) && usual.f_type == CGROUP2_SUPER_MAGIC)
		return ctx_strdup(ctx, "/sys/fs/cgroup");
	return find_mount(ctx, "cgroup2");
}
