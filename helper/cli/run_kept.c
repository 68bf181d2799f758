// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup create, read, watch, enable, disable and delete */
#include "lib/device.h"
#include "lib/kept.h"
#include "cli/session.h"
#include "cli/subcommands.h"

static struct kept look_up(const struct options *options)
{
	const char *name = options_operand(options, "the name");

	device_fd();
	return netlink_get(name);
}

int run_create(const struct options *options)
{
	static struct candidate candidate;

	kept_prepare(&candidate, options_operand(options, "the name"), options);
	kept_commit(&candidate, false);
	return 0;
}

int run_read(const struct options *options)
{
	struct session session;
	struct output output;
	struct layout layout;
	struct kept kept;

	if (options->interval_count)
		die("--interval-count is for 'perfgroup watch'");
	output_init(&output, options);
	kept = look_up(options);
	kept_describe(&kept, &layout);
	layout.interval = 0;
	for (size_t i = 0; i < layout.nr_groups; i++)
		layout.groups[i].sampled = false;
	output_open(&output, &layout, options, false, false);
	session_open(&session, &layout, &output, false);
	session.start.time_ns = layout.start;
	session.start.lost = kept_status(&kept).lost;
	session_start(&session);
	session_close(&session, true);
	return output_close(&output) ? 0 : EXIT_TROUBLE;
}

/* A whole tick is the baseline, and time counts from the groups' making, so all readers agree. */
int run_watch(const struct options *options)
{
	struct record_start *start;
	struct session session;
	struct output output;
	struct layout layout;
	struct kept kept;

	output_init(&output, options);
	kept = look_up(options);
	kept_describe(&kept, &layout);
	signals_fd();
	output_open(&output, &layout, options, true, layout.interval);
	session_open(&session, &layout, &output, true);
	session.follows_target = true;
	session_read(&session, RECORD_BASELINE);
	start = &session.start;
	start->time_ns = layout.start;
	if (layout.interval) {
		start->tick = layout.start / layout.interval;
		start->baseline_tick = now_ns() / layout.interval + 1;
	}
	session_start(&session);
	session_run(&session);
	session_close(&session, session_target_is_gone(&session));
	if (!output_close(&output))
		return EXIT_TROUBLE;
	if (session.deleted)
		die("'%s' has been deleted or replaced", kept.name);
	return 0;
}

int run_enable(const struct options *options)
{
	struct kept kept = look_up(options);

	kept_switch(&kept, true);
	return 0;
}

int run_disable(const struct options *options)
{
	struct kept kept = look_up(options);

	kept_switch(&kept, false);
	return 0;
}

int run_delete(const struct options *options)
{
	struct perfgroup_delete request = { .size = sizeof(request) };
	struct kept kept = look_up(options);
	int error;

	memcpy(request.name, kept.name, strnlen(kept.name, sizeof(request.name) - 1));
	error = device_call(PERFGROUP_IOC_DELETE, &request);
	if (error)
		device_die(error, "delete the group");
	return 0;
}
