/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef RECORD_CGROUP_FILTER_H
#define RECORD_CGROUP_FILTER_H

#include "record/description.h"

/* The module may send more cgroups than were asked for. This says which get rows. */
struct cgroup_filter;

enum cgroup_match {
	CGROUP_UNWANTED,
	CGROUP_MATCHED,
	CGROUP_NAMED, /* gets rows even while idle */
};

struct cgroup_filter *cgroup_filter_new(struct context *ctx, const struct description *desc);
enum cgroup_match cgroup_filter_match(const struct cgroup_filter *filter, const char *path);
void cgroup_filter_free(struct cgroup_filter *filter);

const char *cgroup_pattern_bracket_end(const char *at);
const char *cgroup_pattern_find(const char *at, const char *separators);
bool cgroup_pattern_matches(struct context *ctx, const char *pattern, const char *path);

#endif
