// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The events of "{cycles,instructions}:u" are called "cycles" and "instructions". Only the
 * description's arguments say that they count less, so their braces are matched to its groups.
 */
#include "report/brace_modifiers.h"

/* Whether the braces with @members are the group of event number @first. */
static bool braces_are_of(const struct description *desc, size_t first, const char *members)
{
	const struct description_event *event = &desc->events[first];

	/* Weak braces that were given up leave only their number. */
	return event->braced || (first + 1 < desc->nr_events && event[1].group == event->group &&
				 starts_with(members + strspn(members, " "), event->name));
}

/**
 * brace_modifiers_find() - by event: whether its braces have a modifier that narrows what it counts
 *
 * Return: the array, or NULL with the failure recorded.
 */
bool *brace_modifiers_find(struct context *ctx, const struct description *desc)
{
	bool *is_narrowed = ctx_alloc(ctx, desc->nr_events * sizeof(*is_narrowed));
	size_t next = 0;

	for (size_t i = 1; is_narrowed && i < desc->arguments.nr; i++) {
		const char *at = desc->arguments.item[i];

		if (!streq(desc->arguments.item[i - 1], "-e"))
			continue;
		for (at = strchr(at, '{'); at; at = strchr(at, '{')) {
			size_t first = next;

			while (first < desc->nr_events && !braces_are_of(desc, first, at + 1))
				first++;
			at += strcspn(at, "}");
			at += strcspn(at, "ukhGH,");
			for (next = first; next < desc->nr_events &&
					   desc->events[next].group == desc->events[first].group;
			     next++)
				is_narrowed[next] = *at && *at != ',';
		}
	}
	return is_narrowed;
}
