// SPDX-License-Identifier: GPL-2.0-only
/*
 * Triggers. The expression is the last metric of an output whose format prints no rows, but a
 * line for each file that it saves. Times here count from the start, as a tick_summary's do.
 */
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "cli/message.h"
#include "cli/supervisor.h"
#include "cli/trigger.h"
#include "format/format.h"
#include "format/output_file.h"
#include "report/excerpt.h"
#include "report/raw_file.h"

#define DEFAULT_BEFORE_NS (2 * NS_PER_SEC)
#define DEFAULT_AFTER_NS NS_PER_SEC
#define DEFAULT_MAX_FILES 20

/* The most that is kept for one file. The time before a match can have half of it. */
#define MAX_BYTES (256U << 20)

/* A storm of matches prolongs its file to at most so many times --before plus --after. */
#define MAX_WINDOWS 10

/* The row of a CPU that was stalled begins before the previous tick. So much is kept for that. */
#define STALL_NS (100 * NS_PER_MS)

/* A group that has sent nothing for two rows and this long has been disabled. */
#define SILENCE_NS (2 * NS_PER_SEC)

/* What a match is described by, of one event's or metric's row. */
struct trigger_value {
	double value; /* NaN for none */
	uint32_t flags; /* enum row_flag */
	bool is_estimate;
};

struct trigger {
	struct context *ctx;
	struct output *output;
	const struct description *desc; /* with all cgroups, unlike the output's */
	const char *pattern;
	const char *expression; /* or NULL */
	uint64_t before, after;
	uint64_t files_left;
	struct excerpt *excerpt;
	uint64_t oldest; /* the time from which @excerpt is meant to be whole */
	uint64_t heard_at; /* when records last came, by now_ns(); 0 if they just have */
	bool has_final;
	struct strbuf finals; /* the records of the final read, as a file has them */

	uint64_t span; /* of the present tick's matches; 0 if it has none */
	uint64_t matches; /* since the last file */
	uint64_t until; /* the latest match's time, plus @after */
	bool is_stormy; /* a file has been cut off, and the matches go on */

	/* Of the coming file. */
	uint64_t from, at;
	int fd, error;
	struct strbuf cause; /* empty if there is none */
	struct strbuf bytes; /* not yet written */

	struct record_start start;
	struct trigger_value values[]; /* by event and metric, of the present aggr_id */
};

/* Never replaces a file. Returns its path, and leaves it open or trigger->error set. */
static const char *trigger_create(struct trigger *trigger, uint64_t wall_ns)
{
	time_t seconds = (time_t)(wall_ns / NS_PER_SEC);
	struct strbuf path = STRBUF(trigger->ctx);
	const char *at, *mark;
	char date[32];
	struct tm tm;

	strftime(date, sizeof(date), "%Y%m%dT%H%M%S", gmtime_r(&seconds, &tm));
	for (int copy = 1; copy < 100; copy++) {
		strbuf_reset(&path);
		for (at = trigger->pattern; (mark = strstr(at, "%t")); at = mark + 2)
			strbuf_printf(&path, copy > 1 ? "%.*s%s.%06uZ-%d" : "%.*s%s.%06uZ",
				      (int)(mark - at), at, date,
				      (unsigned int)(wall_ns % NS_PER_SEC / 1000), copy);
		strbuf_string(&path, at);
		trigger->fd =
			open(strbuf_finish(&path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
		trigger->error = trigger->fd < 0 ? errno : 0;
		if (trigger->error != EEXIST)
			break;
	}
	return strbuf_finish(&path);
}

static void trigger_put(void *data, enum record_type type, const void *bytes, size_t size)
{
	struct trigger *trigger = data;

	if (type == RECORD_END)
		strbuf_append(&trigger->bytes, &trigger->finals);
	raw_write(&trigger->bytes, type, bytes, size);
	if (type == RECORD_START) {
		struct strbuf record = STRBUF(trigger->ctx);

		strbuf_add(&record, &trigger->at, sizeof(trigger->at));
		strbuf_append(&record, &trigger->cause);
		raw_write(&trigger->bytes, RECORD_TRIGGER, strbuf_finish(&record), record.length);
		strbuf_release(&record);
	}
	if (trigger->bytes.length < OUTPUT_WRITE_AT && type != RECORD_END)
		return;
	trigger->error = trigger->error ?: output_file_write(trigger->fd, NULL, &trigger->bytes);
	trigger->bytes.length = 0;
}

/* The latest tick that is not after @time. */
static uint64_t trigger_tick(const struct trigger *trigger, uint64_t time)
{
	return (trigger->start.time_ns + time) / trigger->desc->interval;
}

/* A tick is taken a little after its time, so the baseline is one earlier still. */
static uint64_t trigger_baseline(const struct trigger *trigger, uint64_t from)
{
	return sub_or_zero(trigger_tick(trigger, from), 1);
}

/* Appends @words, and @time as the rows would print it. */
static void trigger_say(struct trigger *trigger, const char *words, uint64_t time)
{
	struct output *output = trigger->output;

	strbuf_string(&output->text, words);
	strbuf_decimal(&output->text, (time + (output->stages.clock ? output->wall_ns : 0)) / 1000,
		       6);
}

static uint64_t trigger_time(const struct trigger *trigger, uint64_t tick)
{
	return sub_or_zero(tick * trigger->desc->interval, trigger->start.time_ns);
}

static void trigger_announce(struct trigger *trigger, const char *path, uint64_t first_tick,
			     uint64_t last_tick)
{
	struct strbuf *text = &trigger->output->text;
	uint64_t from = trigger_time(trigger, first_tick);
	uint64_t to = max_u64(from, trigger_time(trigger, last_tick));

	strbuf_escaped(text, path, ESCAPE_TERMINAL);
	trigger_say(trigger, ": at ", trigger->at);
	strbuf_string(text, ", ");
	strbuf_escaped(text, strbuf_finish(&trigger->cause), ESCAPE_TERMINAL);
	strbuf_printf(text, "; %ju match%s", (uintmax_t)trigger->matches,
		      trigger->matches == 1 ? "" : "es");
	trigger_say(trigger, " from ", from);
	trigger_say(trigger, " to ",
		    max_u64(to, trigger->has_final ? trigger->output->time_ns : 0));
	if (first_tick > trigger_tick(trigger, trigger->from))
		strbuf_printf(text, "; starts late: %s",
			      first_tick == trigger->start.baseline_tick ?
				      "the watch had only just begun" :
				      "no more fits in 128 MiB");
}

/* Writes the file up to the tick of @time. @why_early is NULL if it has all the time after. */
static void trigger_save(struct trigger *trigger, uint64_t time, const char *why_early)
{
	uint64_t last = min_u64(trigger_tick(trigger, time), excerpt_passed(trigger->excerpt));
	struct record_start start = trigger->start;
	struct context *ctx = trigger->ctx;
	const char *path;
	uint64_t first;

	if (!trigger->cause.length || ctx_error(ctx))
		return;
	first = max_u64(start.baseline_tick, trigger_baseline(trigger, trigger->from));
	start.baseline_tick = max_u64(first, excerpt_trim(trigger->excerpt, first, SIZE_MAX));
	path = trigger_create(trigger, clock_wall_ns(ctx, start.time_ns + trigger->at));
	raw_write_header(&trigger->bytes, trigger->desc);
	excerpt_play(trigger->excerpt, start, trigger->has_final ? UINT64_MAX : last, trigger_put,
		     trigger);
	if (trigger->fd >= 0 && close(trigger->fd))
		trigger->error = trigger->error ?: errno;
	if (trigger->error)
		ctx_fail(ctx, -trigger->error, "cannot write %s: %s; its trigger was %s", path,
			 strerror(trigger->error), strbuf_finish(&trigger->cause));
	if (ctx_error(ctx) && trigger->fd >= 0)
		unlink(path);
	trigger_announce(trigger, path, start.baseline_tick, last);
	strbuf_printf(&trigger->output->text, why_early ? "; ends early: %s\n" : "\n", why_early);
	/* A later failure must not take the line with it. */
	output_flush(trigger->output);
	trigger->cause.length = 0;
	trigger->matches = 0;
	trigger->at = 0;
	trigger->files_left--;
}

/* Begins a file, or prolongs it, for the @span that ends at @time. */
static void trigger_cover(struct trigger *trigger, uint64_t time, uint64_t span)
{
	uint64_t from = max_u64(sub_or_zero(time, span + trigger->before), trigger->oldest);

	trigger->until = max_u64(trigger->until, time + trigger->after);
	trigger->from = trigger->at ? min_u64(trigger->from, from) : from;
	trigger->at = trigger->at ?: time;
}

static void trigger_describe(struct trigger *trigger, const struct row *row)
{
	const struct output *output = trigger->output;
	struct strbuf *cause = &trigger->cause;
	size_t nr_events = output->desc->nr_events;
	struct strbuf scratch = STRBUF(trigger->ctx);
	struct row all = *row;
	const char *remarks;

	strbuf_printf(cause, "'%s' for ", trigger->expression);
	row_who(cause, row);
	if (strbuf_ends_with(cause, ' '))
		strbuf_string(cause, output->desc->target);
	strbuf_char(cause, ':');
	for (size_t i = 0; i < row->index; i++) {
		const struct trigger_value *one = &trigger->values[i];

		if (isnan(one->value))
			continue;
		all.flags |= one->flags;
		strbuf_printf(cause, " %s=%s%.12g",
			      i < nr_events ? output->desc->events[i].name :
					      output->metrics.metric[i - nr_events].name,
			      one->is_estimate ? "~" : "", one->value);
	}
	remarks = row_remarks(&scratch, &all);
	if (*remarks)
		strbuf_printf(cause, " (%s)", remarks);
	strbuf_release(&scratch);
}

static void trigger_row(struct output *output, const struct row *row)
{
	size_t last = output->desc->nr_events + output->metrics.nr - 1;
	struct trigger *trigger = output->state;

	for (size_t i = 0; !row->follows && i < last; i++)
		trigger->values[i].value = NAN;
	trigger->values[row->index] = (struct trigger_value){
		.value = row->has_value ? row->value : NAN,
		.flags = row->flags,
		.is_estimate = row->status == STATUS_SCALED || row_is_estimate(row),
	};
	if (row->index != last || !trigger->expression || !row->has_value || !row->value)
		return;
	trigger->span = max_u64(trigger->span, row->span_ns ?: 1);
	if (trigger->is_stormy || !trigger->files_left)
		return;
	trigger->matches++;
	if (!trigger->cause.length)
		trigger_describe(trigger, row);
}

static void trigger_end_tick(struct output *output)
{
	struct trigger *trigger = output->state;
	uint64_t time = output->time_ns;

	if (trigger->span && trigger->cause.length)
		trigger_cover(trigger, time, trigger->span);
	else if (trigger->span)
		trigger->until = time + trigger->after;
	trigger->span = 0;
	if (time >= trigger->until) {
		trigger_save(trigger, time, NULL);
		trigger->is_stormy = false;
	} else if (trigger->cause.length &&
		   (excerpt_size(trigger->excerpt) > MAX_BYTES ||
		    sub_or_zero(time, trigger->at) / MAX_WINDOWS >
			    trigger->before + trigger->after + output->interval)) {
		trigger_save(trigger, time,
			     excerpt_size(trigger->excerpt) > MAX_BYTES ?
				     "no more fits in 256 MiB" :
				     "the matches go on, and are ignored until they pause");
		trigger->is_stormy = true;
	}
}

static void trigger_end(struct output *output)
{
	struct trigger *trigger = output->state;

	trigger_save(trigger, output->time_ns, "the watch has ended");
}

static const struct format format_trigger = {
	.name = "trigger",
	.row = trigger_row,
	.end_tick = trigger_end_tick,
	.end = trigger_end,
};

/**
 * trigger_take_record() - keep a record, before it goes into the pipeline
 */
void trigger_take_record(struct trigger *trigger, enum record_type type, const void *data,
			 size_t size)
{
	if (type == RECORD_START)
		trigger->start = *(const struct record_start *)data;
	trigger->has_final |= type == RECORD_FINAL;
	/*
	 * Only this read has the last counts of tasks. A split streams them, and its read has a sum
	 * of exited threads, which would bring those from before the file into it.
	 */
	if (type == RECORD_FINAL && !trigger->desc->split)
		raw_write(&trigger->finals, type, data, size);
	trigger->heard_at = 0;
	if (!trigger->cause.length) {
		trigger->oldest = sub_or_zero(trigger->output->time_ns, trigger->before + STALL_NS);
		excerpt_trim(trigger->excerpt, trigger_baseline(trigger, trigger->oldest),
			     MAX_BYTES / 2);
	} else if (excerpt_size(trigger->excerpt) > MAX_BYTES) {
		/* Rows can be so long that none comes in time to end the file. */
		trigger_end_tick(trigger->output);
	}
	excerpt_add(trigger->excerpt, type, data, size);
}

/**
 * trigger_attend() - after each wait: answer SIGUSR1, and end a file that gets no more rows
 *
 * Return: true if the last file has been written.
 */
bool trigger_attend(struct trigger *trigger)
{
	uint64_t now = now_ns();

	if (supervisor_take_usr1() && trigger->files_left) {
		if (!trigger->cause.length)
			strbuf_string(&trigger->cause, "SIGUSR1");
		trigger->matches++;
		trigger->is_stormy = false;
		trigger_cover(trigger, clock_host_ns(trigger->ctx) - trigger->start.time_ns, 0);
	}
	trigger->heard_at = trigger->heard_at ?: now;
	if (now - trigger->heard_at > 2 * trigger->output->interval + SILENCE_NS &&
	    clock_host_ns(trigger->ctx) - trigger->start.time_ns > trigger->until)
		trigger_save(trigger, trigger->output->time_ns, "the group is not counting");
	die_if_failed(trigger->ctx);
	return !trigger->files_left;
}

static void trigger_check(struct context *ctx, const struct options *options,
			  const struct output_config *config, const struct description *desc)
{
	if (!config->path)
		die(ctx, "a trigger needs -o, such as -o 'DIR/%%t.raw', where %%t is the time");
	if (options->max_files > 1 && !strstr(config->path, "%t"))
		die(ctx, "--max-files needs %%t in -o, for the time of each file");
	if ((options->format && !streq(options->format, "raw")) || options->summary ||
	    options->append || options->metric_only)
		die(ctx, "a trigger writes new raw files: choose a format with 'perfgroup report'");
	if (!desc->interval)
		die(ctx, "a trigger needs a group with an interval, not a :S group");
}

/**
 * trigger_open() - open @output, so that it saves files instead of printing rows
 * @config: is changed to that end
 *
 * The supervisor has to be running. The trigger lasts as long as @ctx.
 */
struct trigger *trigger_open(struct context *ctx, const struct options *options,
			     struct output *output, struct output_config *config,
			     const struct description *desc)
{
	const char *pattern = config->path, *probe;
	struct trigger *trigger;

	supervisor_catch_usr1();
	trigger_check(ctx, options, config, desc);
	config->format = &format_trigger;
	config->path = NULL;
	/* A metric would replace a stored one of its name. */
	if (options->trigger)
		strvec_add(ctx, &config->metrics,
			   ctx_printf(ctx, "--trigger=%s", options->trigger));
	output_open(ctx, output, config, desc, OUTPUT_TIMED);
	trigger = ctx_alloc(ctx, sizeof(*trigger) + (desc->nr_events + output->metrics.nr) *
							    sizeof(*trigger->values));
	die_if_failed(ctx);
	*trigger = (struct trigger){
		.ctx = ctx,
		.output = output,
		.desc = desc,
		.pattern = pattern,
		.expression = options->trigger,
		.before = options->before ?: DEFAULT_BEFORE_NS,
		.after = options->after ?: DEFAULT_AFTER_NS,
		.files_left = strstr(pattern, "%t") ? options->max_files ?: DEFAULT_MAX_FILES : 1,
		.excerpt = excerpt_new(ctx, desc),
		.finals = STRBUF(ctx),
		.cause = STRBUF(ctx),
		.bytes = STRBUF(ctx),
	};
	output->state = trigger;
	/* Find out now, and not at the incident. */
	probe = trigger_create(trigger, 0);
	if (trigger->error)
		die(ctx, "cannot create %s: %s", pattern, strerror(trigger->error));
	close(trigger->fd);
	unlink(probe);
	return trigger;
}
