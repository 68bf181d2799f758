// SPDX-License-Identifier: GPL-2.0-only
/*
 * Triggers. The expression is the last metric of an output whose format prints no rows, but a
 * line for each file that it saves. Times here count from the start, as a tick_summary's do.
 */
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "cmd/message.h"
#include "cmd/trigger.h"
#include "record/excerpt.h"
#include "record/raw_file.h"
#include "rows/blame.h"
#include "run/signals.h"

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

struct trigger {
	struct context *ctx;
	struct outlet *outlet;
	struct output *output; /* the outlet's */
	const struct description *desc; /* with all cgroups, unlike the output's */
	const char *pattern;
	const char *expression; /* or NULL */
	uint64_t before, after;
	uint64_t files_left;
	struct excerpt *excerpt;
	uint64_t oldest; /* the time from which @excerpt is meant to be whole */
	uint64_t heard_at; /* when records last came, by now_ns(); 0 if they just have */
	bool has_final;

	uint64_t span; /* of the present tick's matches; 0 if it has none */
	uint64_t matches; /* since the last file */
	uint64_t until; /* the latest match's time, plus @after */
	bool is_stormy; /* a file has been cut off, and the matches go on */

	/* Of the coming file. */
	uint64_t from, at;
	uint64_t last_at; /* the latest match */
	struct strbuf
		victim; /* of the first match, for blame_new(); empty if that is not about waits */
	struct stamped_start stamped; /* as of @at, since the host may sleep before it is saved */
	uint64_t zero_ns; /* likewise: time 0 as the rows would print it */
	int fd, error;
	struct strbuf cause; /* empty if there is none */
	struct strbuf bytes; /* not yet written */

	struct record_start start;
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

	raw_write(&trigger->bytes, type, bytes, size);
	if (type == RECORD_START) {
		struct strbuf record = STRBUF(trigger->ctx);

		strbuf_add(&record, &trigger->at, sizeof(trigger->at));
		strbuf_append(&record, &trigger->cause);
		raw_write(&trigger->bytes, RECORD_TRIGGER, strbuf_finish(&record), record.length);
		strbuf_release(&record);
	}
	if (trigger->bytes.length < OUTLET_WRITE_AT && type != RECORD_END)
		return;
	trigger->error = trigger->error ?: write_to_file(trigger->fd, &trigger->bytes);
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
	strbuf_decimal(&output->text, (time + trigger->zero_ns) / 1000, 6);
}

static uint64_t trigger_time(const struct trigger *trigger, uint64_t tick)
{
	return sub_or_zero(tick * trigger->desc->interval, trigger->start.time_ns);
}

/* Appends the largest cause of the victim's waits in the file that has just been written. */
static void trigger_blame(struct trigger *trigger, uint64_t last_tick)
{
	struct strbuf *text = &trigger->output->text, name = STRBUF(trigger->ctx);
	struct blame *blame = blame_new(trigger->ctx, trigger->desc, &(struct pipeline_config){},
					strbuf_finish(&trigger->victim));
	struct verdict verdict = {};

	if (blame) {
		excerpt_play(trigger->excerpt, trigger->stamped, last_tick, blame_feed, blame);
		verdict = blame_judge(blame);
	}
	/* The file is whole, whatever has come of this. */
	ctx_clear_unless_oom(trigger->ctx);
	for (const struct cause *cause = verdict.causes;
	     cause && cause < verdict.causes + verdict.nr_causes; cause++) {
		if (cause->kind == CAUSE_UNKNOWN)
			continue;
		if (cause->kind == CAUSE_RAN)
			aggr_name_for_people(&name, &cause->aggr, cause->aggr.name);
		strbuf_string(text, "; kept waiting by ");
		strbuf_escaped(text, name.length ? strbuf_finish(&name) : "its quota",
			       ESCAPE_TERMINAL);
		strbuf_printf(text, " for %.3f of %.3f msec", (double)cause->ns / 1e6,
			      (double)verdict.waited_ns / 1e6);
		break;
	}
	strbuf_release(&name);
	blame_free(blame);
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
	trigger_say(trigger, " until ", trigger->last_at);
	trigger_say(trigger, ", in a file from ", from);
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
	struct record_start *start = &trigger->stamped.start;
	struct context *ctx = trigger->ctx;
	const char *path;
	uint64_t first, played;

	if (!trigger->cause.length || ctx_error(ctx))
		return;
	first = max_u64(start->baseline_tick, trigger_baseline(trigger, trigger->from));
	start->baseline_tick = max_u64(first, excerpt_trim(trigger->excerpt, first, SIZE_MAX));
	path = trigger_create(trigger, start->wall_ns + trigger->at);
	raw_write_header(&trigger->bytes, trigger->desc);
	played = trigger->has_final ? UINT64_MAX : last;
	excerpt_play(trigger->excerpt, trigger->stamped, played, trigger_put, trigger);
	if (trigger->fd >= 0 && close(trigger->fd))
		trigger->error = trigger->error ?: errno;
	if (trigger->error)
		ctx_fail(ctx, -trigger->error, "cannot write %s: %s; its trigger was %s", path,
			 strerror(trigger->error), strbuf_finish(&trigger->cause));
	if (ctx_error(ctx) && trigger->fd >= 0)
		unlink(path);
	trigger_announce(trigger, path, start->baseline_tick, last);
	if (trigger->victim.length && !ctx_error(ctx))
		trigger_blame(trigger, played);
	strbuf_printf(&trigger->output->text, why_early ? "; ends early: %s\n" : "\n", why_early);
	/* A later failure must not take the line with it. */
	outlet_flush(trigger->outlet);
	trigger->cause.length = 0;
	trigger->victim.length = 0;
	trigger->matches = 0;
	trigger->at = 0;
	trigger->files_left--;
}

/* Begins a file, or prolongs it, for the @span that ends at @time. */
static void trigger_cover(struct trigger *trigger, uint64_t time, uint64_t span)
{
	uint64_t from = max_u64(sub_or_zero(time, span + trigger->before), trigger->oldest);

	trigger->last_at = max_u64(trigger->last_at, time);
	trigger->until = max_u64(trigger->until, time + trigger->after);
	trigger->from = trigger->at ? min_u64(trigger->from, from) : from;
	if (trigger->at)
		return;
	trigger->at = time;
	trigger->stamped = clock_stamp(trigger->ctx, &trigger->start);
	trigger->zero_ns = trigger->output->stages.clock ? trigger->output->wall_ns : 0;
	/* A match can reach us after a sleep, and then only the stream knows its date. */
	if (trigger->output->stages.clock <= ON_REALTIME)
		trigger->stamped.start.wall_ns = trigger->output->wall_ns;
}

/* The last of @set is the expression's. */
static void trigger_describe(struct trigger *trigger, const struct row_set *set)
{
	struct strbuf *cause = &trigger->cause, scratch = STRBUF(trigger->ctx);
	struct row all = set->rows[set->nr - 1];
	const char *remarks;

	if (strstr(trigger->expression, "wait-clock") && !blame_find_obstacle(trigger->desc)) {
		if (aggr_id_is_task(all.aggr))
			strbuf_u64(&trigger->victim, all.aggr->tid);
		else if (all.aggr->kind == AGGR_CGROUP)
			strbuf_string(&trigger->victim, all.aggr->name);
	}
	strbuf_printf(cause, "'%s' for ", trigger->expression);
	row_who(cause, &all);
	if (strbuf_ends_with(cause, ' '))
		strbuf_string(cause, trigger->output->desc->target);
	strbuf_char(cause, ':');
	for (const struct row *row = set->rows; row < set->rows + set->nr - 1; row++) {
		if (!row->has_value)
			continue;
		all.flags |= row->flags;
		strbuf_printf(cause, " %s=%s%.12g", row->name, metric_is_scaled(row) ? "~" : "",
			      row->value);
	}
	remarks = row_remarks(&scratch, &all);
	if (*remarks)
		strbuf_printf(cause, " (%s)", remarks);
	strbuf_release(&scratch);
}

static void trigger_rows(struct output *output, const struct row_set *set)
{
	const struct row *row = &set->rows[set->nr - 1];
	struct trigger *trigger = output->state;

	if (!trigger->expression || !row->has_value || !row->value)
		return;
	trigger->span = max_u64(trigger->span, row->span_ns ?: 1);
	if (trigger->is_stormy || !trigger->files_left)
		return;
	trigger->matches++;
	if (!trigger->cause.length)
		trigger_describe(trigger, set);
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
	.rows = trigger_rows,
	.end_tick = trigger_end_tick,
	.end = trigger_end,
};

/* Keeps a record, before it goes into the pipeline. */
static void trigger_take_record(void *self, enum record_type type, const void *data, size_t size)
{
	struct trigger *trigger = self;

	if (type == RECORD_SILENCE)
		return;
	if (type == RECORD_START)
		trigger->start = *(const struct record_start *)data;
	trigger->has_final |= type == RECORD_FINAL;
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

/* Answers SIGUSR1, and ends a file that gets no more rows. Returns true after the last file. */
static bool trigger_attend(void *data)
{
	struct trigger *trigger = data;
	uint64_t now = now_ns();

	if (loop.got_usr1 && trigger->files_left) {
		loop.got_usr1 = false;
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
	return !trigger->files_left;
}

static void trigger_check(struct context *ctx, const struct options *options,
			  const struct output_config *config, const struct description *desc)
{
	if (!config->path)
		die(ctx, "a trigger needs -o, such as -o 'DIR/%%t.raw', where %%t is the time");
	if (options->max_files > 1 && !strstr(config->path, "%t"))
		die(ctx, "--max-files needs %%t in -o, for the time of each file");
	if ((options->format && !streq(options->format, "raw")) || options->output.summary ||
	    options->output.append || options->output.metric_only)
		die(ctx, "a trigger writes new raw files: choose a format with 'perfgroup report'");
	if (!desc->interval)
		die(ctx, "a trigger needs a group with an interval, not a :S group");
}

/**
 * trigger_open() - open @outlet, so that it saves files instead of printing rows
 * @config: is changed to that end
 *
 * loop_take_signals() has to come first. The trigger lasts as long as @ctx.
 *
 * Return: what the session has to do for it.
 */
struct session_extra trigger_open(struct context *ctx, const struct options *options,
				  struct outlet *outlet, struct output_config *config,
				  const struct description *desc)
{
	const char *pattern = config->path, *probe;
	struct trigger *trigger;

	signals_add(loop.signal_fd, SIGUSR1);
	trigger_check(ctx, options, config, desc);
	config->format = &format_trigger;
	config->path = NULL;
	/* An ordinary name for the expression could replace one of the group's metrics. */
	if (options->trigger)
		strvec_add(ctx, &config->metrics,
			   ctx_printf(ctx, "--trigger=%s", options->trigger));
	outlet_open(ctx, outlet, config, desc, OUTPUT_TIMED);
	trigger = ctx_alloc(ctx, sizeof(*trigger));
	die_if_failed(ctx);
	*trigger = (struct trigger){
		.ctx = ctx,
		.outlet = outlet,
		.output = &outlet->output,
		.desc = desc,
		.pattern = pattern,
		.expression = options->trigger,
		.before = options->before ?: DEFAULT_BEFORE_NS,
		.after = options->after ?: DEFAULT_AFTER_NS,
		.files_left = strstr(pattern, "%t") ? options->max_files ?: DEFAULT_MAX_FILES : 1,
		.excerpt = excerpt_new(ctx, desc),
		.cause = STRBUF(ctx),
		.victim = STRBUF(ctx),
		.bytes = STRBUF(ctx),
	};
	outlet->output.state = trigger;
	/* Find out now, and not at the incident. */
	probe = trigger_create(trigger, 0);
	if (trigger->error)
		die(ctx, "cannot create %s: %s", pattern, strerror(trigger->error));
	close(trigger->fd);
	unlink(probe);
	return (struct session_extra){ trigger_take_record, trigger_attend, trigger };
}
