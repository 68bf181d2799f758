// SPDX-License-Identifier: GPL-2.0-only
#include <regex.h>

#include "cgroup_filter.h"

struct cgroup_filter {
	const struct layout *layout;
	regex_t regex;
};

struct cgroup_filter *cgroup_filter_new(const struct layout *layout)
{
	struct cgroup_filter *filter = xalloc(sizeof(*filter));
	int error = layout->cgroup_regex ?
			    regcomp(&filter->regex, layout->cgroup_regex, REG_EXTENDED) :
			    0;
	char reason[128];

	if (error) {
		regerror(error, &filter->regex, reason, sizeof(reason));
		die("--for-each-cgroup '%s' is not a regular expression: %s", layout->cgroup_regex,
		    reason);
	}
	filter->layout = layout;
	return filter;
}

/* POSIX finds the leftmost, longest match, so a whole one is never passed over. */
static bool matches_whole(const regex_t *regex, const char *path)
{
	regmatch_t match;

	return !regexec(regex, path, 1, &match, 0) && !match.rm_so && !path[match.rm_eo];
}

enum cgroup_match cgroup_filter_match(const struct cgroup_filter *filter, const char *path)
{
	const struct layout *layout = filter->layout;

	for (size_t i = 0; i < layout->cgroups.nr; i++) {
		if (streq(layout->cgroups.word[i], path))
			return CGROUP_NAMED;
	}
	if (layout->cgroup_regex && matches_whole(&filter->regex, path))
		return CGROUP_MATCHED;
	return CGROUP_UNWANTED;
}

void cgroup_filter_free(struct cgroup_filter *filter)
{
	if (filter->layout->cgroup_regex)
		regfree(&filter->regex);
	xfree(filter);
}
