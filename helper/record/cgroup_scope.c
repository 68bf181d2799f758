// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Which cgroups the module has to keep accounts for. It knows only paths and subtrees,
 * so a pattern is widened to subtrees that hold all its matches, and readers apply it.
 */
#include "record/cgroup_scope.h"
#include "record/cgroup_filter.h"

#define OPERATORS "\\.[()*+?{|^$"

/* The next '|' outside any parentheses, or the pattern's end. */
static const char *alternative_end(const char *at)
{
	for (int depth = 0; *at && (depth || *at != '|'); at++) {
		if (*at == '\\' && at[1])
			at++;
		else if (*at == '[')
			at = cgroup_pattern_bracket_end(at);
		else
			depth += (*at == '(') - (*at == ')' && depth);
	}
	return at;
}

/* Appends what every match starts with, and returns whether that is the whole match. */
static bool alternative_prefix(const char *at, const char *end, struct strbuf *prefix)
{
	for (at += *at == '^'; at < end; at++) {
		/* Other escapes, such as \w and \<, are classes and anchors. */
		if (*at == '\\' && at[1] && strchr(OPERATORS "]}/-", at[1]))
			at++;
		else if (strchr(OPERATORS, *at))
			return *at == '$' && at + 1 == end;
		if (at[1] && strchr("*+?{", at[1]))
			return false;
		strbuf_char(prefix, *at);
	}
	return true;
}

/* @path is spelled as in rows: "/" for the root, and otherwise no slash at either end. */
static void scope_add(struct context *ctx, struct strvec *scope, const char *path, bool subtree)
{
	const char *parts = ctx_printf(ctx, "/%s/", path);

	if (streq(path, "/"))
		path = "";
	else if (strstr(parts, "//") || strstr(parts, "/./") || strstr(parts, "/../"))
		return; /* No cgroup has such a path. */
	path = ctx_printf(ctx, subtree ? "%s/" : "%s", path);
	if (!strvec_has(scope, path))
		strvec_add(ctx, scope, path);
}

static void scope_add_alternative(struct context *ctx, struct strvec *scope, const char *at,
				  const char *end, bool subtree)
{
	struct strbuf prefix = STRBUF(ctx);
	bool whole = alternative_prefix(at, end, &prefix);
	const char *path = strbuf_finish(&prefix), *slash = strrchr(path, '/');

	if (whole || streq(path, "/"))
		scope_add(ctx, scope, path, subtree);
	else
		scope_add(ctx, scope, slash ? ctx_strndup(ctx, path, slash - path) : "/", true);
}

/**
 * cgroup_scope() - the list for &perfgroup_create.cgroups
 * @pattern: a valid extended regular expression, or NULL
 * @subtrees: with all that is below any of those
 *
 * Return: the list. It is empty, which stands for every cgroup, if it would be too long.
 */
struct strbuf cgroup_scope(struct context *ctx, const struct strvec *names, const char *pattern,
			   bool subtrees)
{
	struct strbuf list = STRBUF(ctx);
	struct strvec scope = {};

	for (size_t i = 0; i < names->nr; i++)
		scope_add(ctx, &scope, names->item[i], subtrees);
	while (pattern) {
		const char *end = alternative_end(pattern);

		scope_add_alternative(ctx, &scope, pattern, end, subtrees);
		pattern = *end ? end + 1 : NULL;
	}
	for (size_t i = 0; i < scope.nr; i++)
		strbuf_add(&list, scope.item[i], strlen(scope.item[i]) + 1);
	return list.length <= PERFGROUP_MAX_CGROUPS_SIZE ? list : STRBUF(ctx);
}

/**
 * cgroup_scope_find_whole() - a cgroup that @desc counts without those below it, or NULL
 */
const char *cgroup_scope_find_whole(struct context *ctx, const struct description *desc)
{
	struct strbuf list = cgroup_scope(ctx, &desc->cgroups, desc->cgroup_regex, false);

	for (size_t at = 0; at < list.length; at += strlen(list.data + at) + 1) {
		const char *path = ctx_printf(ctx, "%s/", list.data + at);
		bool is_covered = false;

		for (size_t other = 0; other < list.length;
		     other += strlen(list.data + other) + 1) {
			const char *top = list.data + other;

			is_covered |= *top && top[strlen(top) - 1] == '/' &&
				      (streq(top, "/") || starts_with(path, top));
		}
		if (!is_covered)
			return list.data[at] ? list.data + at : "/";
	}
	return NULL;
}
