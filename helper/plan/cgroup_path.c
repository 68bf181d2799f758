// SPDX-License-Identifier: LGPL-2.1-or-later
/* Cgroups' paths as rows spell them: without a slash at either end, and "/" for the root. */
#include <dirent.h>

#include "plan/cgroup_path.h"
#include "record/cgroup_filter.h"
#include "util/files.h"

#define USUAL_ROOT "/sys/fs/cgroup"

/**
 * cgroup_path_skip_root() - skip what a path has in front in the file system, or in /proc/PID/cgroup
 */
char *cgroup_path_skip_root(struct context *ctx, char *path)
{
	const char *const roots[] = { *path == '/' ? cgroup_root(ctx) : NULL, USUAL_ROOT, "0::" };

	for (size_t i = 0; i < ARRAY_SIZE(roots); i++) {
		if (roots[i] && starts_with(path, roots[i]) && strchr("/", path[strlen(roots[i])]))
			return path + strlen(roots[i]);
	}
	return path;
}

/**
 * cgroup_path_clean() - a path as rows spell it, or NULL if it has ".."
 */
const char *cgroup_path_clean(struct context *ctx, const char *typed)
{
	struct strbuf clean = STRBUF(ctx);

	for (char *rest = cgroup_path_skip_root(ctx, ctx_strdup(ctx, typed)); rest;) {
		const char *part = strsep(&rest, "/");

		if (streq(part, ".."))
			return NULL;
		if (*part && !streq(part, "."))
			strbuf_printf(&clean, clean.length ? "/%s" : "%s", part);
	}
	return clean.length ? clean.data : "/";
}

/**
 * cgroup_paths_clean() - replace @paths by a clean copy
 *
 * Return: 0 or a negative errno.
 */
int cgroup_paths_clean(struct context *ctx, struct strvec *paths)
{
	struct strvec cleaned = {};

	for (size_t i = 0; i < paths->nr; i++) {
		const char *clean = cgroup_path_clean(ctx, paths->item[i]);

		if (!clean)
			return ctx_fail(ctx, -EINVAL, "the cgroup '%s' has '..' in its path",
					paths->item[i]);
		strvec_add(ctx, &cleaned, clean);
	}
	*paths = cleaned;
	return ctx_error(ctx);
}

/**
 * cgroup_paths_add_matching() - add the cgroups that are there now, and that @pattern matches
 */
void cgroup_paths_add_matching(struct context *ctx, struct strvec *paths, const char *pattern)
{
	struct cgroup_filter *filter =
		cgroup_filter_new(ctx, &(struct description){ .cgroup_regex = pattern });
	const char *root = cgroup_root(ctx);
	struct strvec all = {};

	strvec_add(ctx, &all, "/");
	for (size_t i = 0; root && i < all.nr && !ctx_error(ctx); i++) {
		const char *path = all.item[i];
		DIR *folder = opendir(ctx_printf(ctx, "%s/%s", root, path));

		if (folder && cgroup_filter_match(filter, path) && !strvec_has(paths, path))
			strvec_add(ctx, paths, path);
		for (const struct dirent *entry; folder && (entry = readdir(folder));) {
			if (entry->d_type == DT_DIR && !streq(entry->d_name, ".") &&
			    !streq(entry->d_name, ".."))
				strvec_add(ctx, &all,
					   i ? ctx_printf(ctx, "%s/%s", path, entry->d_name) :
					       entry->d_name);
		}
		if (folder)
			closedir(folder);
	}
	cgroup_filter_free(filter);
}
