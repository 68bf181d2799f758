// SPDX-License-Identifier: GPL-2.0-only
/* Opening and replacing the file of -o, without losing what it was. */
#include <fcntl.h>
#include <libgen.h>
#include <linux/stat.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "run/loop.h"
#include "run/output_file.h"

#define ACL_NAME "system.posix_acl_access"

/* Creates a file beside @target, and returns its descriptor. The caller releases @path. */
static int create_beside(const char *target, mode_t mode, struct strbuf *path)
{
	/* A pid would not do: a container's is the same after each restart. */
	strbuf_printf(path, "%s.%jx.tmp", target, (uintmax_t)now_ns());
	return open(strbuf_finish(path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

/* Gives @fd the rights of the file that it will replace. Only root can keep another's as owner. */
static void output_copy_rights(const struct output_file *output, int fd, const char *path,
			       const struct stat *old)
{
	char acl[4096];
	ssize_t size = getxattr(path, ACL_NAME, acl, sizeof(acl));

	if (fchown(fd, old->st_uid, old->st_gid) && fchown(fd, -1, old->st_gid))
		ctx_note(output->ctx, "%s cannot keep its group, %u: %m", output->config->path,
			 old->st_gid);
	if (size > 0)
		fsetxattr(fd, ACL_NAME, acl, size, 0);
	fchmod(fd, old->st_mode & 0777);
	if (old->st_nlink > 1)
		ctx_note(
			output->ctx,
			"%s is replaced by renaming, so its other hard links keep the old contents: make them symbolic links",
			output->config->path);
}

/**
 * output_file_replace() - put a new file with @text, which is emptied, in place of the old one
 *
 * Return: 0 or an errno.
 */
int output_file_replace(const struct output_file *output, struct strbuf *text)
{
	struct strbuf temporary = STRBUF(output->ctx);
	struct stat old;
	bool exists = !stat(output->replaced, &old);
	int fd = create_beside(output->replaced, exists ? 0600 : 0666, &temporary);
	int error = fd < 0 ? errno : write_to_file(fd, text);

	if (!error && exists)
		output_copy_rights(output, fd, output->replaced, &old);
	if (fd >= 0 && close(fd) && !error)
		error = errno;
	if (!error && rename(temporary.data, output->replaced))
		error = errno;
	if (error && fd >= 0)
		unlink(temporary.data);
	strbuf_release(&temporary);
	return error;
}

/* Finds out now, not after counting, whether @target can be replaced. Returns 0 or an errno. */
static int output_plan_to_replace(struct output_file *output, const char *target)
{
	struct strbuf temporary = STRBUF(output->ctx);
	int fd = create_beside(target, 0600, &temporary);

	if (fd < 0)
		return errno;
	close(fd);
	unlink(temporary.data);
	output->replaced = ctx_strdup(output->ctx, target);
	output->fd = -1;
	return 0;
}

static bool descriptor_is(int fd, const struct stat *file)
{
	struct stat other;

	return !fstat(fd, &other) && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

/* The descriptor that we were given for writing to @file, as by "3>>log -o /dev/fd/3", or -1. */
static int find_descriptor(const char *path, const struct stat *file)
{
	const char *last = strrchr(path, '/');
	int fds[] = { -1, STDOUT_FILENO, STDERR_FILENO };
	uint64_t number;

	if (last && parse_u64(last + 1, 10, &number))
		fds[0] = (int)min_u64(number, INT32_MAX);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		if (descriptor_is(fds[i], file) && (fcntl(fds[i], F_GETFL) & O_ACCMODE) != O_RDONLY)
			return fds[i];
	}
	return -1;
}

/* Follows a symbolic link to a regular file, so that the file is replaced and the link stays. */
static bool output_plan_through_link(struct output_file *output)
{
	char *target = realpath(output->config->path, NULL);
	bool planned = target && !output_plan_to_replace(output, target);

	free(target);
	return planned;
}

/* Renaming cannot replace a file that is mounted by itself, or another's in a sticky folder. */
static bool file_can_be_replaced(struct context *ctx, const char *path, const struct stat *file)
{
	struct stat folder;
	struct statx more = {};

	return !syscall(SYS_statx, AT_FDCWD, path, 0, 0, &more) &&
	       !(more.stx_attributes & STATX_ATTR_MOUNT_ROOT) &&
	       !stat(dirname(ctx_strdup(ctx, path)), &folder) &&
	       (!(folder.st_mode & S_ISVTX) || !geteuid() || geteuid() == file->st_uid);
}

/* Opens a new file to take the place of the earlier one. Returns false if that has to be written over. */
static bool output_open_beside(struct output_file *output, const struct stat *old)
{
	char *target = realpath(output->config->path, NULL);
	struct strbuf spare = STRBUF(output->ctx);

	output->fd = target && !access(target, W_OK) &&
				     file_can_be_replaced(output->ctx, target, old) ?
			     create_beside(target, 0600, &spare) :
			     -1;
	if (output->fd >= 0) {
		output->earlier = ctx_strdup(output->ctx, target);
		output->spare = spare.data;
		output_copy_rights(output, output->fd, target, old);
	}
	free(target);
	return output->fd >= 0;
}

/**
 * output_file_begin() - before each write. A file that may be followed gets its name at the first.
 *
 * Return: 0 or an errno.
 */
int output_file_begin(struct output_file *output)
{
	const char *aside;

	if (output->has_begun)
		return 0;
	output->has_begun = true;
	if (output->has_old_contents)
		return ftruncate(output->fd, 0) ? errno : 0;
	if (!output->earlier || !output->is_followed)
		return 0;
	aside = ctx_printf(output->ctx, "%.*sold", (int)(strlen(output->spare) - strlen("tmp")),
			   output->spare);
	if (rename(output->earlier, aside) || rename(output->spare, output->earlier))
		return errno;
	output->spare = aside;
	output->has_swapped = true;
	return 0;
}

/**
 * output_file_finish() - give up the earlier file if the new one @is_whole, and else keep it
 *
 * Return: 0 or an errno.
 */
int output_file_finish(struct output_file *output, bool is_whole)
{
	const char *spare = output->spare;

	output->spare = NULL;
	if (!spare)
		return 0;
	if (output->has_swapped && !is_whole)
		loop_note(ctx_printf(output->ctx, "perfgroup: the earlier file is kept as %s\n",
				     spare));
	else if (output->has_swapped || !is_whole || !output->has_begun)
		unlink(spare);
	else if (rename(spare, output->earlier))
		return errno;
	return 0;
}

/* Waits for a reader, but only until a signal or for as long as the time-out; then it is ETIME. */
static int open_fifo(const char *path, int flags)
{
	uint64_t until = loop.timeout ? now_ns() + loop.timeout : UINT64_MAX;
	int fd;

	while ((fd = open(path, flags | O_NONBLOCK, 0666)) < 0 && errno == ENXIO) {
		if (loop_wait(now_ns() + 10 * NS_PER_MS) || now_ns() >= until) {
			errno = ETIME;
			break;
		}
	}
	return fd;
}

/**
 * output_file_open() - get ready to write to the path of -o, but change no contents yet
 *
 * Return: 0 or a negative errno.
 */
int output_file_open(struct output_file *output)
{
	const struct output_config *config = output->config;
	const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY |
			  (config->append ? O_APPEND : 0);
	struct stat file, link;
	bool exists = !stat(config->path, &file), regular = exists && S_ISREG(file.st_mode);
	int given = exists ? find_descriptor(config->path, &file) : -1, error;

	if (regular && given < 0 && config->stdin_is_read && descriptor_is(STDIN_FILENO, &file))
		return ctx_fail(output->ctx, -EINVAL, "-o %s would overwrite the command's input",
				config->path);
	if (config->append && config->format->traits & FORMAT_ONE_PIECE)
		return ctx_fail(output->ctx, -EINVAL,
				"a %s file cannot be appended to: write a new one",
				config->format->name);
	/* Never rename over a device or a link. */
	if (config->format->traits & FORMAT_TOTALS &&
	    (lstat(config->path, &link) || S_ISREG(link.st_mode))) {
		error = output_plan_to_replace(output, config->path);
		if (error)
			ctx_fail(output->ctx, -error, "cannot write beside %s: %s", config->path,
				 strerror(error));
		return ctx_error(output->ctx);
	}
	if (config->format->traits & FORMAT_TOTALS && regular && given < 0 &&
	    output_plan_through_link(output))
		return ctx_error(output->ctx);
	if (regular && file.st_size && given < 0 && !config->append &&
	    output_open_beside(output, &file))
		return ctx_error(output->ctx);
	/* Opened anew, it would be written from its start, over what others write there. */
	if (given >= 0)
		output->fd = fcntl(given, F_DUPFD_CLOEXEC, 0);
	else if (exists && S_ISFIFO(file.st_mode))
		output->fd = open_fifo(config->path, flags);
	else
		output->fd = open(config->path, flags, 0666);
	if (output->fd < 0)
		return ctx_fail(output->ctx, -errno, "cannot write %s: %s", config->path,
				errno == ETIME ? "nobody has opened it for reading" :
						 strerror(errno));
	output->has_old_contents = regular && given < 0 && !config->append;
	return ctx_error(output->ctx);
}
