// SPDX-License-Identifier: GPL-2.0-only
/* Making a plan's groups in the kernel, and saying why if it refuses. */
#include <linux/perf_event.h>

#include "lib/device.h"
#include "lib/diagnose.h"
#include "lib/plan/plan.h"

#define EXCLUSIONS (PERFGROUP_MEMBER_PINNED - 1)

/* Perf opens a real group thread by thread, so a process has to hold still meanwhile. */
#define ADOPT_ATTEMPTS 3

static int try_create(const struct plan *plan, const struct piece *piece,
		      struct perfgroup_create *request)
{
	const struct event *first = piece->members[0].event;
	int ret;

	*request = plan->request;
	request->size = sizeof(*request);
	request->members = (uintptr_t)piece->request;
	request->nr_members = piece->nr;
	request->member_size = sizeof(*piece->request);
	request->cpus = piece->has_cpus ? (uintptr_t)&piece->cpus : 0;
	request->cpus_size = sizeof(piece->cpus);
	request->sample_limit = first->sampled ? plan->options->samples : 0;
	request->flags |= (piece->adopt ? PERFGROUP_CREATE_ADOPT : 0) |
			  (first->pinned_group ? PERFGROUP_CREATE_PINNED : 0);
	ret = device_call(PERFGROUP_IOC_CREATE, request);
	if (ret || !piece->adopt)
		return ret;
	ret = adopt_piece(plan, piece, request->id, &request->error);
	if (ret)
		device_change(PERFGROUP_IOC_DESTROY, request->id);
	return ret;
}

/* Whether perf takes the member on its own, without the @lifted flags. */
static bool works_alone(const struct plan *plan, const struct piece *piece, size_t index,
			uint32_t lifted)
{
	struct piece alone = *piece;
	struct perfgroup_create request;

	alone.nr = 1;
	alone.adopt = false;
	alone.members[0] = piece->members[index];
	alone.request[0] = piece->request[index];
	alone.request[0].flags &= ~lifted;
	return !try_create(plan, &alone, &request);
}

static const char *explain(const struct plan *plan, const struct piece *piece, int error,
			   const struct perfgroup_error *details)
{
	const struct perfgroup_member *member = &piece->request[details->member];
	bool hardware = member->type == PERF_TYPE_HARDWARE || member->type == PERF_TYPE_HW_CACHE ||
			member->type == PERF_TYPE_RAW;

	if (!starts_with(details->text, "perf refused"))
		return *details->text ? details->text : strerror(-error);
	if (hardware && diagnose_pmu())
		return xprintf("not supported: %s", diagnose_pmu());
	if (piece->adopt && error == -EINVAL && works_alone(plan, piece, details->member, 0))
		return "its group does not fit on one PMU at one time: split the group, or drop --together";
	if (member->flags & EXCLUSIONS && works_alone(plan, piece, details->member, EXCLUSIONS))
		return "its PMU cannot exclude kernel, user or guest mode: drop modifiers such as :u";
	if (error == -ENOENT)
		return "not supported: this machine's PMU does not have it; 'perfgroup events' lists names";
	if (error == -ENOSPC)
		return "all the breakpoint registers are in use: ask for fewer";
	if (error == -EACCES || error == -EPERM)
		return "perf does not allow it: run as root";
	if (member->period && (error == -EOPNOTSUPP || error == -EINVAL))
		return "its PMU cannot sample it at this period: lead the group with another event";
	return xprintf("not supported: perf refused it (%s); check its terms, and try -a",
		       strerror(-error));
}

static void drop_event(struct events *events, struct event *event)
{
	events->nr--;
	memmove(event, event + 1, (events->event + events->nr - event) * sizeof(*event));
}

/* Returns false if the plan has been changed, and has to start again. */
static bool create_piece(struct plan *plan, const struct piece *piece, int cpu,
			 struct text *dropped)
{
	struct layout_group *group;
	struct perfgroup_create request;
	struct event *event;
	int ret = -EAGAIN;

	for (int i = 0; i < ADOPT_ATTEMPTS && ret == -EAGAIN; i++)
		ret = try_create(plan, piece, &request);
	if (ret == -EAGAIN && piece->adopt && !plan->request.split) {
		note("its threads could not each be given a real group: trying attribution");
		plan->request.split = PERFGROUP_SPLIT_SUM;
		return false;
	}
	if (ret && (!*request.error.text || request.error.member < 0)) {
		if (!*request.error.text)
			device_die(ret, "create a group");
		die("cannot count %s: %s", plan->layout.target, request.error.text);
	}
	event = piece->members[ret ? request.error.member : 0].event;
	if (ret && event->optional && ret != -ENOMEM && plan->events.nr > 1) {
		text_printf(dropped, dropped->length ? ", %s" : "%s", event->name);
		drop_event(&plan->events, event);
		return false;
	}
	if (ret)
		die("cannot count %s: %s", event->name, explain(plan, piece, ret, &request.error));

	group = APPEND(plan->layout.groups, plan->layout.nr_groups);
	*group = (struct layout_group){ request.id, cpu, event->braced, event->sampled };
	for (const struct piece *other = plan->pieces; other < plan->pieces + plan->nr_pieces;
	     other++)
		group->whole &= cpu >= 0 || other == piece ||
				other->members[0].event->group != event->group;
	return true;
}

/* An account is not per CPU, so -A with cgroups takes a group for each. */
static bool create_per_cpu(struct plan *plan, const struct piece *piece, struct text *dropped)
{
	struct piece one = *piece;
	struct cpus cpus;

	cpus_online(&cpus);
	if (piece->has_cpus && !cpus_and(&cpus, &piece->cpus))
		die("none of CPUs %s is online", plan->options->cpu_list);
	one.has_cpus = true;
	cpus_for_each(cpu, &cpus) {
		one.cpus = (struct cpus){};
		cpus_flip(&one.cpus, cpu);
		if (!create_piece(plan, &one, cpu, dropped))
			return false;
	}
	return true;
}

static bool create_all(struct plan *plan, struct text *dropped)
{
	plan_cut_pieces(plan);
	for (const struct piece *piece = plan->pieces; piece < plan->pieces + plan->nr_pieces;
	     piece++) {
		if (plan->options->per_cpu && plan->request.split ?
			    !create_per_cpu(plan, piece, dropped) :
			    !create_piece(plan, piece, -1, dropped))
			return false;
	}
	return true;
}

static void note_offline_cpus(const struct options *options)
{
	struct cpus online;

	cpus_online(&online);
	cpus_for_each(cpu, &options->cpus) {
		if (!cpus_has(&online, cpu)) {
			note("CPU %d is not online, and is counted only once it is", cpu);
			break;
		}
	}
}

/* The groups are left disabled, and described in the plan's layout. */
void plan_create(struct plan *plan)
{
	struct layout *layout = &plan->layout;
	struct text dropped = {};

	while (!create_all(plan, &dropped))
		plan_destroy(plan);
	if (dropped.length)
		note("not supported here, so left out: %s", dropped.data);
	if (plan->options->cpu_list && !layout->nr_events)
		note_offline_cpus(plan->options);
	layout->split = plan->request.split;
	layout->nr_events = 0;
	for (const struct event *event = plan->events.event;
	     event < plan->events.event + plan->events.nr; event++) {
		*APPEND(layout->events, layout->nr_events) = (struct layout_event){
			.name = event->name,
			.unit = event->counters->unit ?: "",
			.scale = event->counters->scale,
			.group = event->group,
			.braced = event->braced,
			.level = event->counters->level,
		};
	}
}

void plan_destroy(struct plan *plan)
{
	while (plan->layout.nr_groups)
		device_change(PERFGROUP_IOC_DESTROY,
			      plan->layout.groups[--plan->layout.nr_groups].id);
}
