// SPDX-License-Identifier: GPL-2.0-only
/* Errors and notes, on standard error, with the advice that only the command line can give. */

#include "cmd/message.h"
#include "run/loop.h"
#include "run/outlet.h"
#include "util/strbuf.h"

static const struct wording {
	const char *opening; /* replaces the library's name for the thing at fault */
	const char *advice; /* follows the message */
	const char *instead; /* replaces all of it */
} wordings[NR_MESSAGE_CODES] = {
	[MSG_UNKNOWN_NAME] = { .advice = "; 'perfgroup events' lists the names" },
	[MSG_UNKNOWN_KEPT] = { .advice = "; 'perfgroup list' shows them" },
	[MSG_FILTER_UNUSED] = { .opening = "--filter ",
				.advice = " follows an -e without a tracepoint" },
	[MSG_FILTER_REFUSED] = { .opening = "--filter " },
	[MSG_CGROUP_PATTERN] = { .opening = "--for-each-cgroup " },
	[MSG_CGROUP_MISSING] = { .advice = "; --for-each-cgroup waits for later ones" },
	[MSG_METRIC_FORM] = { .opening = "--metric " },
	[MSG_TWO_TARGETS] = { .instead =
				      "-p and -t cannot be combined with -a, -C or cgroups: choose one target" },
	[MSG_TWO_SPLITS] = { .instead =
				     "choose one kind of row: --per-thread, --per-process or --for-each-cgroup" },
	[MSG_TASKS_BY_CPU] = { .instead =
				       "-A or a sum by topology gives rows for CPUs, which tasks and --per-thread do not have: use -a or -C" },
	[MSG_LIMIT_WITHOUT_SAMPLING] = { .instead =
						 "--samples needs a group with :S, as in '{cycles/period=1000000/,instructions}:S'" },
	[MSG_SAMPLING_CONFLICT] = { .instead =
					    "a :S group is sampled at overflows, and cannot have -I, -r, --per-thread or cgroups" },
	[MSG_SAMPLING_TARGET] = { .advice = ": use -t, -a or -C" },
	[MSG_SAMPLING_FIRST_THREAD] = { .advice = "; -a counts everything" },
	[MSG_SAMPLES_TAKEN] = { .instead =
					"cannot enable the group: it has taken its --samples; delete it and create it again" },
	[MSG_NEEDS_CPUS] = { .advice = ": count it with -a" },
	[MSG_GROUP_TOO_LARGE] = { .advice = ", or drop --together" },
	[MSG_NOT_ON_PMU] = { .advice = "; 'perfgroup events' lists names" },
	[MSG_PERF_REFUSED] = { .advice = ", and try -a" },
	[MSG_READERS_SEE_KERNEL] = { .opening = "--readers " },
	[MSG_NOT_RAW_FILE] = { .advice = "; '--format raw' writes them" },
	[MSG_NOT_PER_CPU] = { .opening = "-A " },
	[MSG_NOT_TOGETHER] = { .advice = ": use --together" },
	[MSG_DETACHED] = { .advice = "; -a counts through that" },
};

static void message_compose(struct strbuf *line, const struct message *message)
{
	const struct wording *wording = &wordings[message->code];
	const char *text = message->text + (wording->opening ? message->detail : 0);

	strbuf_string(line, "perfgroup: ");
	if (message->where) {
		strbuf_escaped(line, message->where, ESCAPE_TERMINAL);
		strbuf_string(line, ": ");
	}
	strbuf_string(line, wording->opening ?: "");
	strbuf_escaped(line, wording->instead ?: text, ESCAPE_TERMINAL);
	strbuf_printf(line, "%s\n", wording->advice ?: "");
}

/**
 * message_print() - print an error or a note; a note_handler
 */
void message_print(void *unused, const struct message *message)
{
	static bool said_apart;
	struct context *own_ctx;
	struct strbuf line;

	/* The note at creation has said it already, and with the cause. */
	if (message->code == MSG_NOT_TOGETHER && said_apart)
		return;
	said_apart |= message->code == MSG_STAYS_APART;
	/* A context of its own, since the caller's may have failed already. */
	own_ctx = ctx_new(NULL, NULL);
	line = (struct strbuf)STRBUF(own_ctx);
	if (own_ctx)
		message_compose(&line, message);
	loop_note(own_ctx && !ctx_error(own_ctx) ? strbuf_finish(&line) :
						   "perfgroup: out of memory\n");
	if (own_ctx)
		ctx_free(own_ctx);
}

static _Noreturn void message_exit(struct context *ctx)
{
	/* Rows that are still waiting may be incomplete, and their owner gone. */
	outlet_abandon();
	loop_close_monitor();
	message_print(NULL, ctx_message(ctx));
	loop_drain();
	exit(EXIT_TROUBLE);
}

/**
 * die() - end the command with this message, or with an earlier failure's
 *
 * Groups that are not kept go with the process.
 */
void die(struct context *ctx, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	ctx_vfail(ctx, -EINVAL, MSG_PLAIN, format, args);
	va_end(args);
	message_exit(ctx);
}

/**
 * die_if_failed() - end the command if @ctx has a failure
 */
void die_if_failed(struct context *ctx)
{
	if (ctx_error(ctx))
		message_exit(ctx);
}
