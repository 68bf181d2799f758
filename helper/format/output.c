// SPDX-License-Identifier: GPL-2.0-only
/* Where rows go. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/output.h"
#include "report/repeat.h"
#include "report/warnings.h"

#define WRITE_AT 65536

static const struct format *const formats[] = {
	&format_table, &format_perf_csv,   &format_perf_json, &format_json,
	&format_csv,   &format_prometheus, &format_trace,     &format_raw,
};

/* Checks the options, and touches no file yet. */
void output_init(struct output *output, const struct options *options)
{
	*output = (struct output){
		.path = streq(options->path, "-") ? NULL : options->path,
		.separator = options->separator,
		.per_cpu = options->per_cpu,
		.limit = options->interval_count,
		.fd = options->command && !options->path ? STDERR_FILENO : STDOUT_FILENO,
	};
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (streq(formats[i]->name, options->format ?: "table"))
			output->format = formats[i];
	}
	if (!output->format)
		die("unknown format '%s': use table, json, csv, prometheus, trace or raw",
		    options->format);
	if (options->repeat && !output->format->takes_repeats)
		die("-r cannot be written as %s: use the table, -x, -j, json or csv",
		    options->format);
	if (output->format == &format_raw && options->metrics.nr)
		die("a raw file holds no metrics: give --metric to 'perfgroup report'");
	if (output->format == &format_raw && !output->path &&
	    (options->command || isatty(output->fd)) && !streq(options->path, "-"))
		die("--format raw is binary: give -o FILE");
	if (options->repeat)
		output->runs = xalloc(sizeof(*output->runs));
}

static char *temporary_path(const struct output *output)
{
	return xprintf("%s.%d.tmp", output->path, getpid());
}

static void open_file(struct output *output)
{
	struct stat file;

	/* Never rename over a device or a link. */
	if (output->format->wants_totals && (lstat(output->path, &file) || S_ISREG(file.st_mode))) {
		char *temporary = temporary_path(output);

		output->fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
		if (output->fd < 0)
			die("cannot write beside %s: %m", output->path);
		close(output->fd);
		unlink(temporary);
		output->fd = -1;
		return;
	}
	output->fd = open(output->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (output->fd < 0)
		die("cannot write %s: %m", output->path);
}

void output_open(struct output *output, const struct layout *layout, const struct options *options,
		 bool timed, bool may_redraw)
{
	output->layout = layout;
	output->timed = timed;
	output->verdict = verdict_new(layout);
	for (size_t i = 0; i < options->metrics.nr; i++)
		metric_parse(APPEND(output->metrics, output->nr_metrics), options->metrics.word[i],
			     layout);
	if (output->per_cpu && layout->split && layout->groups->cpu < 0)
		die("-A cannot divide these threads or cgroups by CPU: they were counted over all CPUs");
	if (output->path)
		open_file(output);
	else if (may_redraw && !options->format && isatty(output->fd) &&
		 !streq(getenv("TERM"), "dumb"))
		output->format = &format_live;
	if (output->format->begin)
		output->format->begin(output);
}

/* Returns 0 or an errno. */
static int write_all(int fd, const struct text *text)
{
	for (size_t done = 0; done < text->length;) {
		ssize_t wrote = write(fd, text->data + done, text->length - done);

		if (wrote >= 0)
			done += wrote;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			return errno;
	}
	return 0;
}

void output_write(struct output *output)
{
	int error = output->closed ? 0 : write_all(output->fd, &output->text);

	output->text.length = 0;
	output->closed |= error == EPIPE;
	if (error && error != EPIPE)
		die("cannot write %s: %s", output->path ?: "the counts", strerror(error));
}

/* For subcommands that print plain text on standard output. */
void output_print(struct text *text)
{
	int error = write_all(STDOUT_FILENO, text);

	if (error && error != EPIPE)
		die("cannot write the output: %s", strerror(error));
}

/* Whoever reads the file sees all of the old text or all of the new. */
void output_replace_file(struct output *output)
{
	char *temporary = temporary_path(output);
	int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	int error = fd < 0 ? errno : write_all(fd, &output->text);

	if (fd >= 0 && close(fd) && !error)
		error = errno;
	if (!error && rename(temporary, output->path))
		error = errno;
	if (error && fd >= 0)
		unlink(temporary);
	if (error)
		die("cannot write %s: %s", output->path, strerror(error));
	output->text.length = 0;
	xfree(temporary);
}

void output_row(struct output *output, const struct row *row)
{
	verdict_add(output->verdict, row);
	if (output->runs && !row->statistic)
		repeat_add(output->runs, row);
	output->format->row(output, row);
	output->rows++;
	if (output->text.length >= WRITE_AT)
		output_write(output);
}

void output_end_frame(struct output *output, const struct row *shared)
{
	verdict_add(output->verdict, shared);
	output->time_ns = shared->time_ns;
	if (output->format->end_frame)
		output->format->end_frame(output, shared);
	output->frames++;
}

void output_flush(struct output *output)
{
	if (output->format->show)
		output->format->show(output);
	output_write(output);
}

/* Returns false if an event that was asked for could not be counted. */
bool output_close(struct output *output)
{
	if (output->format->end)
		output->format->end(output);
	output_write(output);
	if (output->path && output->fd >= 0 && close(output->fd))
		die("cannot write %s: %m", output->path);
	return output->closed || verdict_say(output->verdict, output->missed, output->lost);
}
