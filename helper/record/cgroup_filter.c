// SPDX-License-Identifier: LGPL-2.1-or-later
#include <ctype.h>
#include <regex.h>

#include "record/cgroup_filter.h"

#define MAX_SIZE 4096

struct cgroup_filter {
	const struct description *desc;
	regex_t regex;
	const char *named[]; /* sorted */
};

static int compare_paths(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/**
 * cgroup_pattern_bracket_end() - the ']' for the '[' at @at, or the pattern's last byte
 */
const char *cgroup_pattern_bracket_end(const char *at)
{
	at += at[1] == '^';
	at += at[1] == ']';
	while (at[1] && *++at != ']') {
		if (*at == '[' && at[1] && strchr(":.=", at[1])) {
			const char *close = strstr(at + 2, (char[]){ at[1], ']', 0 });

			at = close ? close + 1 : at;
		}
	}
	return at;
}

/**
 * cgroup_pattern_find() - the next of @separators that is outside all brackets of a pattern
 *
 * Return: that, or the pattern's end.
 */
const char *cgroup_pattern_find(const char *at, const char *separators)
{
	for (int depth = 0; *at; at++) {
		/* What is repeated is no separator. */
		if (!depth && strchr(separators, *at) && !(at[1] && strchr("*+?{", at[1])))
			break;
		if (*at == '\\' && at[1])
			at++;
		else if (*at == '[')
			at = cgroup_pattern_bracket_end(at);
		else if (*at == '{')
			at += strspn(at + 1, "0123456789,");
		else
			depth += (*at == '(') - (*at == ')' && depth);
	}
	return at;
}

/*
 * regcomp() expands each repetition, so a few nested ones exhaust memory, and a pattern
 * can come from anybody's raw file. This bounds the expanded size without parsing: it
 * assumes that a repeated group spans everything before it.
 */
static bool cgroup_pattern_is_modest(const char *pattern)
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

static int cgroup_pattern_compile(struct context *ctx, regex_t *regex, const char *pattern)
{
	char reason[128];
	int error;

	if (!cgroup_pattern_is_modest(pattern))
		return ctx_fail_as(
			ctx, -EINVAL, MSG_CGROUP_PATTERN,
			"'%s' is too complex: use fewer repetitions, and no back-reference",
			pattern);
	error = regcomp(regex, pattern, REG_EXTENDED);
	if (error) {
		regerror(error, regex, reason, sizeof(reason));
		return ctx_fail_as(ctx, -EINVAL, MSG_CGROUP_PATTERN,
				   "'%s' is not a regular expression: %s", pattern, reason);
	}
	return 0;
}

/**
 * cgroup_filter_new() - compile the cgroups and pattern of @desc
 *
 * Return: the filter, or NULL with the failure recorded.
 */
struct cgroup_filter *cgroup_filter_new(struct context *ctx, const struct description *desc)
{
	struct cgroup_filter *filter =
		ctx_alloc(ctx, sizeof(*filter) + desc->cgroups.nr * sizeof(*filter->named));

	if (!filter || (desc->cgroup_regex &&
			cgroup_pattern_compile(ctx, &filter->regex, desc->cgroup_regex))) {
		ctx_release(filter);
		return NULL;
	}
	filter->desc = desc;
	for (size_t i = 0; i < desc->cgroups.nr; i++)
		filter->named[i] = desc->cgroups.item[i];
	qsort(filter->named, desc->cgroups.nr, sizeof(*filter->named), compare_paths);
	return filter;
}

/* POSIX finds the leftmost, longest match, so a whole one is never passed over. */
static bool matches_whole(const regex_t *regex, const char *path)
{
	regmatch_t match;

	return !regexec(regex, path, 1, &match, 0) && !match.rm_so && !path[match.rm_eo];
}

/**
 * cgroup_pattern_matches() - whether @pattern matches all of @path; a bad one is a failure
 */
bool cgroup_pattern_matches(struct context *ctx, const char *pattern, const char *path)
{
	regex_t regex;
	bool matches;

	if (cgroup_pattern_compile(ctx, &regex, pattern))
		return false;
	matches = matches_whole(&regex, path);
	regfree(&regex);
	return matches;
}

/**
 * cgroup_filter_match() - whether the cgroup at @path gets rows
 */
enum cgroup_match cgroup_filter_match(const struct cgroup_filter *filter, const char *path)
{
	const struct description *desc = filter->desc;

	if (bsearch(&path, filter->named, desc->cgroups.nr, sizeof(*filter->named), compare_paths))
		return CGROUP_NAMED;
	if (desc->cgroup_regex && matches_whole(&filter->regex, path))
		return CGROUP_MATCHED;
	return CGROUP_UNWANTED;
}

/**
 * cgroup_filter_free() - free a filter, which may be NULL
 */
void cgroup_filter_free(struct cgroup_filter *filter)
{
	if (filter && filter->desc->cgroup_regex)
		regfree(&filter->regex);
	ctx_release(filter);
}
