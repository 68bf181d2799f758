// SPDX-License-Identifier: GPL-2.0-only
/* Opening, writing and replacing the file of -o, without losing what it was. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "format/format.h"
#include "format/output_file.h"

#define ACL_NAME "system.posix_acl_access"

/**
 * output_file_write() - write all of @text
 * @io: or NULL for plain calls
 *
 * Return: 0 or an errno.
 */
int output_file_write(int fd, const struct output_io *io, const struct strbuf *text)
{
	for (size_t done = 0; done < text->length;) {
		ssize_t wrote =
			(io ? io->write : write)(fd, text->data + done, text->length - done);

		if (wrote >= 0)
			done += wrote;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			return errno;
	}
	return 0;
}

/* Creates a file beside @target, and returns its descriptor. The caller releases @path. */
static int create_beside(const char *target, mode_t mode, struct strbuf *path)
{
	/* A pid would not do: a container's is the same after each restart. */
	strbuf_printf(path, "%s.%jx.tmp", target, (uintmax_t)now_ns());
	return open(strbuf_finish(path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

/* Gives @fd the rights of the file that it will replace. Only root can keep another's as owner. */
static void output_copy_rights(struct output *output, int fd, const struct stat *old)
{
	char acl[4096];
	ssize_t size = getxattr(output->replaced, ACL_NAME, acl, sizeof(acl));

	if (fchown(fd, old->st_uid, old->st_gid) && fchown(fd, -1, old->st_gid))
		ctx_note(output->ctx, "%s cannot keep its group, %u: %m", output->config.path,
			 old->st_gid);
	if (size > 0)
		fsetxattr(fd, ACL_NAME, acl, size, 0);
	fchmod(fd, old->st_mode & 0777);
	if (old->st_nlink > 1)
		ctx_note(
			output->ctx,
			"%s is replaced by renaming, so its other hard links keep the old contents: make them symbolic links",
			output->config.path);
}

/**
 * output_file_replace() - put a new file with the output's text in place of the old one
 *
 * Return: 0 or an errno.
 */
int output_file_replace(struct output *output)
{
	struct strbuf temporary = STRBUF(output->ctx);
	struct stat old;
	bool exists = !stat(output->replaced, &old);
	int fd = create_beside(output->replaced, exists ? 0600 : 0666, &temporary);
	int error = fd < 0 ? errno : output_file_write(fd, NULL, &output->text);

	if (!error && exists)
		output_copy_rights(output, fd, &old);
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
static int output_plan_to_replace(struct output *output, const char *target)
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
static bool output_plan_through_link(struct output *output)
{
	char *target = realpath(output->config.path, NULL);
	bool planned = target && !output_plan_to_replace(output, target);

	free(target);
	return planned;
}

/**
 * output_file_open() - get ready to write to the path of -o, but change no contents yet
 *
 * Return: 0 or a negative errno.
 */
int output_file_open(struct output *output)
{
	const struct output_config *config = &output->config;
	const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY |
			  (config->append ? O_APPEND : 0);
	struct stat file, link;
	bool exists = !stat(config->path, &file), regular = exists && S_ISREG(file.st_mode);
	int given = exists ? find_descriptor(config->path, &file) : -1, error;

	if (regular && given < 0 && config->stdin_is_read && descriptor_is(STDIN_FILENO, &file))
		return ctx_fail(output->ctx, -EINVAL, "-o %s would overwrite the command's input",
				config->path);
	if (config->append && (config->format->wants_totals || config->format == &format_raw ||
			       config->format == &format_trace))
		return ctx_fail(output->ctx, -EINVAL,
				"a %s file cannot be appended to: write a new one",
				config->format->name);
	/* Never rename over a device or a link. */
	if (config->format->wants_totals && (lstat(config->path, &link) || S_ISREG(link.st_mode))) {
		error = output_plan_to_replace(output, config->path);
		if (error)
			ctx_fail(output->ctx, -error, "cannot write beside %s: %s", config->path,
				 strerror(error));
		return ctx_error(output->ctx);
	}
	if (config->format->wants_totals && regular && given < 0 &&
	    output_plan_through_link(output))
		return ctx_error(output->ctx);
	/* Opened anew, it would be written from its start, over what others write there. */
	if (given >= 0)
		output->fd = fcntl(given, F_DUPFD_CLOEXEC, 0);
	else if (config->io && exists && S_ISFIFO(file.st_mode))
		output->fd = config->io->open(config->path, flags, 0666);
	else
		output->fd = open(config->path, flags, 0666);
	if (output->fd < 0)
		return ctx_fail(output->ctx, -errno, "cannot write %s: %s", config->path,
				errno == ETIME ? "nobody has opened it for reading" :
						 strerror(errno));
	output->has_old_contents = regular && given < 0 && !config->append;
	return ctx_error(output->ctx);
}
