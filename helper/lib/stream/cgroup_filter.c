// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <regex.h>

#include "lib/stream/cgroup_filter.h"

#define MAX_SIZE 4096

struct cgroup_filter {
	const struct layout *layout;
	regex_t regex;
};

/*
 * regcomp() writes repetitions out, so a few nested ones take all the memory there
 * is, and a pattern can come from anybody's raw file. To need no parser, this takes
 * a repeated group to hold all that came before it.
 */
static bool is_modest(const char *pattern)
{
	uint64_t size = 0;

	for (const char *at = pattern; *at && size <= MAX_SIZE; at++) {
		uint64_t copies = *at == '+' ? 2 : 1;
		char *end;

		if (*at == '\\' && at[1] && isdigit((unsigned char)*++at))
			return false;
		if (*at == '{') {
			copies = strtoull(at + 1, &end, 10);
			if (*end == ',')
				copies = max_u64(copies, strtoull(end + 1, NULL, 10));
			copies = min_u64(copies, MAX_SIZE) + 1;
		}
		if (copies > 1 && at > pattern && strchr(")}*+?", at[-1]))
			size *= copies;
		else
			size += copies;
	}
	return size <= MAX_SIZE;
}

static void compile(regex_t *regex, const char *pattern)
{
	char reason[128];
	int error;

	if (!is_modest(pattern))
		die("--for-each-cgroup '%s' is too complex: use fewer repetitions, and no back-reference",
		    pattern);
	error = regcomp(regex, pattern, REG_EXTENDED);
	if (error) {
		regerror(error, regex, reason, sizeof(reason));
		die("--for-each-cgroup '%s' is not a regular expression: %s", pattern, reason);
	}
}

struct cgroup_filter *cgroup_filter_new(const struct layout *layout)
{
	struct cgroup_filter *filter = xalloc(sizeof(*filter));

	if (layout->cgroup_regex)
		compile(&filter->regex, layout->cgroup_regex);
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
