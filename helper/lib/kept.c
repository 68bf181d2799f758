// SPDX-License-Identifier: GPL-2.0-only
/* What the subcommands for kept groups share. */
#include <grp.h>

#include "lib/device.h"
#include "lib/kept.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"

void kept_check_name(const char *name)
{
	size_t length = strspn(name, NAME_CHARACTERS);

	if (!length || name[length] || length >= PERFGROUP_NAME_SIZE || *name == '-')
		die("'%s' is not a name: use up to %d letters, digits, '_', '.' and '-', and no '-' first",
		    name, PERFGROUP_NAME_SIZE - 1);
}

static uint32_t find_readers(const struct plan *plan)
{
	const char *name = plan->options->readers;
	const struct group *group = getgrnam(name);
	uint64_t gid = group ? group->gr_gid : 0;

	if (!group && (!parse_u64(name, 10, &gid) || gid >= UINT32_MAX))
		die("--readers: there is no Unix group '%s'; create it with groupadd", name);
	for (const struct event *event = plan->events.event;
	     event < plan->events.event + plan->events.nr; event++) {
		if (event->counters->period && !(event->flags & PERFGROUP_MEMBER_EXCLUDE_KERNEL))
			die("--readers would see kernel addresses: add :u to %s", event->name);
	}
	return gid;
}

/* Does all that can fail, and changes nothing that outlives this process. */
void kept_prepare(struct candidate *candidate, const char *name, const struct options *options)
{
	struct perfgroup_keep *request = &candidate->request;
	struct layout *layout = &candidate->plan.layout;
	uint32_t *ids;

	kept_check_name(name);
	*candidate = (struct candidate){ .request.size = sizeof(*request) };
	layout->name = name;
	layout->interval = NS_PER_SEC;
	plan_init(&candidate->plan, options);
	if (options->readers) {
		request->flags = PERFGROUP_KEEP_READERS;
		request->readers = find_readers(&candidate->plan);
	}
	plan_create(&candidate->plan);
	layout->start = now_ns();
	layout_write(layout, &candidate->description);
	if (candidate->description.length > PERFGROUP_MAX_DESCRIPTION ||
	    layout->nr_groups > PERFGROUP_MAX_KEPT_GROUPS)
		die("one name holds %d groups and %d bytes of events and cgroups: use several",
		    PERFGROUP_MAX_KEPT_GROUPS, PERFGROUP_MAX_DESCRIPTION);
	ids = xalloc(layout->nr_groups * sizeof(*ids));
	for (size_t i = 0; i < layout->nr_groups; i++)
		ids[i] = layout->groups[i].id;
	memcpy(request->name, name, strlen(name));
	request->ids = (uintptr_t)ids;
	request->nr_ids = layout->nr_groups;
	request->description = (uintptr_t)candidate->description.data;
	request->description_size = candidate->description.length;
}

/* What is replaced goes first, so that it holds no counters when the new groups start. */
void kept_commit(struct candidate *candidate, bool replace)
{
	struct perfgroup_keep *request = &candidate->request;
	const struct layout *layout = &candidate->plan.layout;
	int error;

	request->flags |= replace ? PERFGROUP_KEEP_REPLACE : 0;
	error = device_call(PERFGROUP_IOC_KEEP, request);
	if (error == -EEXIST)
		die("'%s' exists already: delete it first, or choose another name", request->name);
	if (error)
		die("cannot keep '%s': %s", request->name,
		    *request->error.text ? request->error.text : strerror(-error));
	for (size_t i = 0; i < layout->nr_groups && !candidate->plan.options->disabled; i++)
		device_enable(layout->groups[i].id, 0, 0);
}

bool kept_is_ours(const struct kept *kept)
{
	return starts_with(kept->description, LAYOUT_MAGIC);
}

void kept_describe(const struct kept *kept, struct layout *layout)
{
	const char *context = message_context;

	message_context = kept->name;
	layout_parse(layout, kept->description, kept->description_size);
	layout->name = kept->name;
	message_context = context;
}

void kept_switch(const struct kept *kept, bool on)
{
	for (size_t i = 0; i < kept->nr_ids; i++) {
		if (on)
			device_enable(kept->ids[i], 0, 0);
		else
			device_change(PERFGROUP_IOC_DISABLE, kept->ids[i]);
	}
}

/* Of all the name's groups together. */
struct perfgroup_status kept_status(const struct kept *kept)
{
	struct perfgroup_status sum = {}, one;

	for (size_t i = 0; i < kept->nr_ids; i++) {
		if (!device_status(kept->ids[i], &one))
			continue;
		sum.flags |= one.flags;
		sum.subscribers = max_u64(sum.subscribers, one.subscribers);
		sum.interval_ns = one.interval_ns;
		sum.origin_ns = one.origin_ns;
		sum.samples += one.samples;
		sum.missed += one.missed;
		sum.lost += one.lost;
		sum.busy_ns += one.busy_ns;
	}
	return sum;
}

/* Those that the caller may see. Opening the device first explains a missing module. */
struct kept_list kept_list_all(void)
{
	device_fd();
	return netlink_list();
}
