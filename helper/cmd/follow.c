// SPDX-License-Identifier: GPL-2.0-only
/* What "watch" and "top" share: showing a stream until it, or the user, ends it. */
#include "cmd/follow.h"
#include "cmd/message.h"
#include "cmd/warnings.h"
#include "kernel/rotation.h"
#include "plan/restore.h"

/**
 * follow_stream() - read a kept group, or start and read new ones; and close @outlet
 * @plan: of the new ones, or NULL
 *
 * Return: the exit status.
 */
int follow_stream(struct outlet *outlet, struct session_extra extra, const struct plan *plan)
{
	const struct description *desc = outlet->output.desc;
	struct context *ctx = outlet->output.ctx;
	struct session session;
	struct reader *reader = &session.reader;
	enum ending ending;

	die_if_failed(ctx);
	session_open(&session, outlet, true);
	die_if_failed(ctx);
	session.extra = extra;
	if (!plan) {
		reader->follows_target = true;
		session_join(&session);
	} else {
		plan_brief_reader(plan, reader);
		reader_take_baseline(reader);
		reader_enable(reader, false);
	}
	loop_count(NULL, now_ns());
	ending = session_run(&session);
	reader_check(reader);
	/* Every end closes its interval, unless no more intervals are wanted. */
	session_close(&session,
		      reader->news == READER_GONE ||
			      (!reader->news && ending != ENDED_BY_LIMIT && desc->interval),
		      NULL);
	die_if_failed(ctx);
	rotation_note_if_denied(ctx, desc, false);
	if (!warnings_close(outlet))
		return EXIT_TROUBLE;
	if (reader->news & READER_DELETED)
		die(ctx, "'%s' has been deleted or replaced", desc->name);
	return 0;
}
