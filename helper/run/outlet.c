// SPDX-License-Identifier: GPL-2.0-only
/* Taking a pipeline's rows to an output, and its text to a file or a reader. */
#include <unistd.h>

#include "rows/repeat.h"
#include "run/loop.h"
#include "run/outlet.h"

/* That of the outlet which has yet to be closed, or NULL. */
static struct output_file *open_file;

/**
 * outlet_abandon() - after a failure: drop the rows that wait, and keep the earlier file
 */
void outlet_abandon(void)
{
	loop.rows = NULL;
	if (open_file)
		output_file_finish(open_file, false);
	open_file = NULL;
}

static void outlet_fail(struct outlet *outlet, int error)
{
	ctx_fail(outlet->output.ctx, -error, "cannot write %s: %s",
		 outlet->output.config.path ?: "the counts",
		 error == ETIME ? "the reader has stopped reading, so the last rows are lost" :
				  strerror(error));
}

/* A reader that has left is no failure, and one that was given up is said to be at the end. */
static void outlet_check(struct outlet *outlet)
{
	int error = outlet->writer.error;

	if (error && error != EPIPE && error != ETIME)
		outlet_fail(outlet, error);
}

/* After a failure the text may be incomplete, and is dropped. */
static void outlet_write(struct outlet *outlet)
{
	struct output_file *file = &outlet->file;
	struct writer *writer = &outlet->writer;

	if (ctx_error(outlet->output.ctx) || writer->error)
		writer_fail(writer, 0);
	else if (file->replaced)
		writer_fail(writer,
			    writer->text->length ? output_file_replace(file, writer->text) : 0);
	else if (output_file_begin(file))
		writer_fail(writer, errno);
	else if (!outlet_is_blocked(outlet))
		writer_push(writer);
	outlet_check(outlet);
}

/**
 * outlet_write_if_full() - write the text, if enough has gathered
 */
void outlet_write_if_full(struct outlet *outlet)
{
	if (outlet->output.text.length >= OUTLET_WRITE_AT)
		outlet_write(outlet);
}

static void outlet_take_start(void *data, uint64_t wall_ns)
{
	struct outlet *outlet = data;

	outlet->output.wall_ns = wall_ns;
}

static void outlet_take_rows(void *data, const struct row_set *set)
{
	struct outlet *outlet = data;

	output_take_rows(&outlet->output, set);
	outlet_write_if_full(outlet);
}

static void outlet_end_tick(void *data, const struct tick_summary *summary)
{
	struct outlet *outlet = data;

	output_end_tick(&outlet->output, summary);
}

static const struct row_ops outlet_ops = {
	.start = outlet_take_start,
	.rows = outlet_take_rows,
	.end_tick = outlet_end_tick,
};

/**
 * outlet_open() - set up the output, open its file, and let the format begin
 * @flags: enum output_flag
 *
 * Return: 0 or a negative errno.
 */
int outlet_open(struct context *ctx, struct outlet *outlet, const struct output_config *config,
		const struct description *desc, unsigned int flags)
{
	struct output *output = &outlet->output;
	struct output_file *file = &outlet->file;

	*outlet = (struct outlet){ .file = { ctx, &output->config, config->fd } };
	file->is_followed = flags & OUTPUT_FOLLOWED;
	if (output_init(ctx, output, config, desc, flags) ||
	    (config->path && output_file_open(file))) {
		output_file_finish(file, false);
		return ctx_error(ctx);
	}
	open_file = file;
	/* Only a pipe, a socket or a terminal waits for a reader, and none of them can seek. */
	outlet->writer =
		(struct writer){ file->fd, &output->text, lseek(file->fd, 0, SEEK_CUR) >= 0 };
	loop.rows = &outlet->writer;
	output_begin(output, file->fd);
	if (ctx_error(ctx))
		outlet_abandon();
	return ctx_error(ctx);
}

/**
 * outlet_begin_run() - make the pipeline for one run's records, unless the output takes those
 *
 * Return: 0 or a negative errno.
 */
int outlet_begin_run(struct outlet *outlet)
{
	struct output *output = &outlet->output;

	if (!output_takes_records(output))
		outlet->pipeline = pipeline_new(output->ctx, output->desc, &output->stages,
						&outlet_ops, outlet);
	return ctx_error(output->ctx);
}

/**
 * outlet_end_run() - free the pipeline
 */
void outlet_end_run(struct outlet *outlet)
{
	pipeline_free(outlet->pipeline);
	outlet->pipeline = NULL;
}

/**
 * outlet_summarise_runs() - add the statistics over all runs
 */
void outlet_summarise_runs(struct outlet *outlet)
{
	repeat_summarise(outlet->output.ctx, &outlet->output.runs, &outlet_ops, outlet);
}

/**
 * outlet_flush() - start writing all that there is, before the caller waits
 */
void outlet_flush(struct outlet *outlet)
{
	struct output *output = &outlet->output;

	if (outlet->pipeline && outlet->file.replaced && output->interval)
		pipeline_show_totals(outlet->pipeline);
	if (output->config.format->show && !outlet_is_blocked(outlet))
		output->config.format->show(output);
	outlet_write(outlet);
}

/**
 * outlet_close() - let the format end, and write the rest; a failure is recorded
 */
void outlet_close(struct outlet *outlet)
{
	struct output *output = &outlet->output;

	if (output->config.format->end)
		output->config.format->end(output);
	outlet_write(outlet);
	loop_drain();
	loop.rows = NULL;
	outlet_check(outlet);
	if (outlet->writer.error == ETIME)
		outlet_fail(outlet, ETIME);
	if (output->config.path && outlet->file.fd >= 0 && close(outlet->file.fd))
		outlet_fail(outlet, errno);
	if (output_file_finish(&outlet->file, !ctx_error(output->ctx)))
		outlet_fail(outlet, errno);
	open_file = NULL;
}

/**
 * outlet_print() - write plain text on standard output, where a closed pipe is no failure
 *
 * Return: 0 or a negative errno.
 */
int outlet_print(struct strbuf *text)
{
	struct writer writer = { STDOUT_FILENO, text };

	if (ctx_error(text->ctx))
		return ctx_error(text->ctx);
	loop.rows = &writer;
	writer_push(&writer);
	loop_drain();
	loop.rows = NULL;
	if (writer.error && writer.error != EPIPE)
		ctx_fail(text->ctx, -writer.error, "cannot write the output: %s",
			 strerror(writer.error));
	return ctx_error(text->ctx);
}
