// SPDX-License-Identifier: GPL-2.0-only
/*
 * -G and --for-each-cgroup: from cgroups as people type them to paths as rows spell them,
 * which is without a slash at either end, and "/" for the root.
 */
#include "cmd/cgroup_options.h"
#include "plan/cgroup_path.h"
#include "record/cgroup_filter.h"
#include "util/files.h"

#define BLANKS " \t"

static char *trim_blanks(char *text)
{
	size_t length = strlen(text);

	while (length && strchr(BLANKS, text[length - 1]))
		text[--length] = '\0';
	return text + strspn(text, BLANKS);
}

/* A name can hold blanks and wildcards, but they are a mistake unless there is such a cgroup. */
static bool is_meant_literally(struct context *ctx, const char *path)
{
	const char *root = strpbrk(path, BLANKS "*?[|") ? cgroup_root(ctx) : NULL;

	return root && file_exists(ctx_printf(ctx, "%s/%s/cgroup.procs", root, path));
}

static const char *clean_path(const struct option_use *use, char *path)
{
	const char *clean;

	if (!is_meant_literally(use->ctx, path)) {
		path = trim_blanks(path);
		if (strpbrk(path, "*?[|"))
			ctx_fail(
				use->ctx, -EINVAL,
				"-G takes paths, and '%s' is a pattern: give --for-each-cgroup a regular expression, such as 'a/.*'",
				path);
	}
	if (!*path)
		ctx_fail(use->ctx, -EINVAL, "-G '%s' has an empty name; the root is /", use->value);
	clean = cgroup_path_clean(use->ctx, path);
	if (!clean)
		ctx_fail(use->ctx, -EINVAL,
			 "-G '%s': give paths below the cgroup root, without '..'", use->value);
	return clean ?: "";
}

/**
 * take_cgroups() - add the list of -G to the options
 */
void take_cgroups(const struct option_use *use)
{
	struct options *options = use->options;

	for (char *rest = ctx_strdup(use->ctx, use->value); rest && !ctx_error(use->ctx);) {
		strvec_add(use->ctx, &options->spec.cgroups, clean_path(use, strsep(&rest, ",")));
		PUSH(use->ctx, options->cgroup_positions, options->nr_cgroup_positions,
		     options->spec.expressions.nr);
	}
}

/* Only the root's path starts or ends with a slash, so one that is not for the root is dropped. */
static const char *clean_alternative(struct context *ctx, const char *typed)
{
	char *text = ctx_strdup(ctx, typed);
	size_t length;

	text += *text == '^';
	length = strlen(text);
	length -= length > 1 && streq(text + length - 2, "/$");
	if (!length || (*text != '/' && text[length - 1] != '/') ||
	    (*text == '/' && length > 1 && strchr("*+?{", text[1])) ||
	    cgroup_pattern_matches(ctx, typed, "/"))
		return typed;
	text[length] = '\0';
	text = cgroup_path_skip_root(ctx, text);
	text += strspn(text, "/");
	for (length = strlen(text); length && text[length - 1] == '/'; text[length] = '\0')
		length -= 1 + (length > 1 && text[length - 2] == '\\');
	return length ? text : "/";
}

static void add_alternative(struct strbuf *pattern, const char *text)
{
	strbuf_printf(pattern, "|%s", text);
}

/**
 * take_cgroup_regex() - add the pattern of --for-each-cgroup to the options
 *
 * As in perf it can be a list, where an empty entry is the root. A cgroup's name can have
 * a comma too, so the list as a whole stays one of the alternatives.
 */
void take_cgroup_regex(const struct option_use *use)
{
	struct context *ctx = use->ctx;
	struct strbuf pattern = STRBUF(ctx);
	const char *at = use->value, *end;
	bool is_list = *cgroup_pattern_find(at, ",");

	if (use->options->spec.cgroup_regex)
		add_alternative(&pattern, use->options->spec.cgroup_regex);
	if (is_list)
		add_alternative(&pattern, at);
	do {
		char *part;

		end = cgroup_pattern_find(at, ",|");
		part = ctx_strndup(ctx, at, end - at);
		part = is_list ? trim_blanks(part) : part;
		add_alternative(&pattern, is_list && !*part ? "/" : clean_alternative(ctx, part));
		at = end + 1;
	} while (*end && !ctx_error(ctx));
	if (!ctx_error(ctx))
		use->options->spec.cgroup_regex = strbuf_finish(&pattern) + 1;
}
