// SPDX-License-Identifier: GPL-2.0-only
/* Reading sysfs and other small files. */
#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "lib/util/files.h"

#define MAX_VALUE 65536

char *sysfs_path(const char *format, ...)
{
	struct text text = {};
	va_list args;

	text_printf(&text, "%s/", getenv("SYSFS_PATH") ?: "/sys");
	va_start(args, format);
	text_vprintf(&text, format, args);
	va_end(args);
	return text_finish(&text);
}

bool file_exists(const char *path)
{
	return !access(path, F_OK);
}

/* "-" is standard input. Returns false with errno set; EFBIG is for more than @limit bytes. */
bool file_read(const char *path, size_t limit, struct text *text)
{
	int fd = streq(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	char chunk[4096];
	ssize_t got = -1;
	int error;

	if (fd < 0)
		return false;
	while (text->length <= limit && (got = read(fd, chunk, sizeof(chunk))) > 0)
		text_add(text, chunk, got);
	error = got > 0 ? EFBIG : errno;
	close(fd);
	text_finish(text);
	errno = error;
	return !got;
}

/* A file's one value, without its newline. NULL if it is not there, or not ours to see. */
char *file_value(const char *path)
{
	struct text text = {};

	if (!file_read(path, MAX_VALUE, &text)) {
		if (errno == ENOENT || errno == ENOTDIR || errno == EACCES || errno == ENAMETOOLONG)
			return NULL;
		die("cannot read %s: %m", path);
	}
	if (strlen(text.data) != text.length)
		die("%s: there is a NUL byte in it", path);
	while (text.length && strchr("\n ", text.data[text.length - 1]))
		text.length--;
	return text_finish(&text);
}

/* In natural order, so that box 10 follows box 9. Empty if the directory is not there. */
struct words file_list(const char *directory)
{
	struct words names = {};
	struct dirent **entries;
	int nr = scandir(directory, &entries, NULL, versionsort);

	for (int i = 0; i < nr; i++) {
		if (entries[i]->d_name[0] != '.')
			words_add(&names, entries[i]->d_name);
		free(entries[i]);
	}
	if (nr >= 0)
		free(entries);
	return names;
}

static char *find_mount(const char *type)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent *mount = NULL;
	char *path;

	while (mounts && (mount = getmntent(mounts)) && !streq(mount->mnt_type, type))
		;
	path = mount ? xstrdup(mount->mnt_dir) : NULL;
	if (mounts)
		endmntent(mounts);
	return path;
}

/* NULL unless tracefs is mounted and ours to read. */
char *tracefs_events(void)
{
	char *path = sysfs_path("kernel/tracing/events");

	if (!file_exists(path))
		path = sysfs_path("kernel/debug/tracing/events");
	if (!file_exists(path) && !getenv("SYSFS_PATH"))
		path = xprintf("%s/events", find_mount("tracefs") ?: "/sys/kernel/tracing");
	return file_exists(path) ? path : NULL;
}

/* Where cgroup v2 is mounted, or NULL. */
char *cgroup_root(void)
{
	struct statfs usual;

	if (!statfs("/sys/fs/cgroup", &usual) && usual.f_type == CGROUP2_SUPER_MAGIC)
		return xstrdup("/sys/fs/cgroup");
	return find_mount("cgroup2");
}
