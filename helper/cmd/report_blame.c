// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup report --blame */
#include "cmd/report.h"
#include "plan/cgroup_path.h"
#include "record/cgroup_names.h"
#include "rows/blame.h"
#include "run/outlet.h"

#define HOW_TO_RECORD \
	"make one with: perfgroup create NAME --for-each-cgroup '.*' -e cpu-clock,wait-clock -I 1ms --history 10s; perfgroup dump NAME -o FILE"

/* By enum cause_kind. */
static struct description_event cause_events[] = {
	{ .name = "wait-clock", .unit = "msec", .scale = 1e-6 },
	{ .name = "throttled", .unit = "msec", .scale = 1e-6 },
	{ .name = "unknown", .unit = "msec", .scale = 1e-6 },
};

static void print_cause(struct output *output, const struct verdict *verdict,
			const struct cause *cause)
{
	const struct description_event *event = &cause_events[cause->kind];
	struct wide ns = { .low = cause->ns };
	struct row row = {
		.aggr = &cause->aggr,
		.time_ns = verdict->time_ns,
		.span_ns = verdict->span_ns,
		.flags = ROW_ATTRIBUTED | verdict->flags |
			 (verdict->flags & ROW_SHORT ? ROW_PARTIAL : 0),
		.event = event,
		.name = event->name,
		.unit = event->unit,
		.index = cause->kind,
		.has_value = true,
		.together = true,
		.value = (double)cause->ns * event->scale,
		.sum = { ns, ns, ns, ns },
	};

	*(aggr_id_is_task(&cause->aggr) ? &row.comm : &row.cgroup) = cause->aggr.name;
	output_take_rows(output, &(struct row_set){ &row, 1 });
}

static void print_verdict(struct context *ctx, struct output_config config, struct description desc,
			  const char *victim, const struct verdict *verdict)
{
	struct outlet outlet;

	desc.target = ctx_printf(ctx, "those that kept %s waiting, %.3f msec in all", victim,
				 (double)verdict->waited_ns / 1e6);
	desc.target_kind = TARGET_CPUS;
	desc.events = cause_events;
	desc.nr_events = ARRAY_SIZE(cause_events);
	desc.metrics = (struct strvec){};
	config.selection = (struct selection){};
	config.clock = config.format == &format_table ? NULL : config.clock;
	if (outlet_open(ctx, &outlet, &config, &desc, 0))
		return;
	for (size_t i = 0; i < min_u64(verdict->nr_causes, config.top ?: SIZE_MAX); i++)
		print_cause(&outlet.output, verdict, &verdict->causes[i]);
	outlet_close(&outlet);
	if (!verdict->nr_causes)
		ctx_note(ctx, "%s did not wait in that time", victim);
}

/**
 * report_blame() - write who kept @victim waiting, as @config says
 */
void report_blame(struct context *ctx, FILE *file, const struct output_config *config,
		  const char *victim)
{
	struct output_config only_victim = *config;
	struct raw_reader reader;
	struct description desc;
	struct verdict verdict;
	struct output output;
	struct blame *blame;

	if (raw_reader_open(ctx, &reader, file, &desc))
		return;
	if (blame_find_obstacle(&desc)) {
		ctx_fail(ctx, -EINVAL, "cannot tell who kept anybody waiting: %s; " HOW_TO_RECORD,
			 blame_find_obstacle(&desc));
		return;
	}
	if (!description_is_by_task(&desc) && !cgroup_is_label(victim)) {
		victim = cgroup_path_clean(ctx, ctx_strdup(ctx, victim)) ?: victim;
		strvec_add(ctx, &only_victim.selection.cgroups, victim);
	}
	if (output_init(ctx, &output, &only_victim, &desc, 0))
		return;
	blame = blame_new(ctx, output.desc, &output.stages, victim);
	if (!blame)
		return;
	report_feed(&reader, blame_feed, blame);
	verdict = blame_judge(blame);
	if (!ctx_error(ctx))
		print_verdict(ctx, *config, desc, victim, &verdict);
	blame_free(blame);
}
