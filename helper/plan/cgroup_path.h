/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef PLAN_CGROUP_PATH_H
#define PLAN_CGROUP_PATH_H

#include "util/strvec.h"

char *cgroup_path_skip_root(struct context *ctx, char *path);
const char *cgroup_path_clean(struct context *ctx, const char *typed);
int cgroup_paths_clean(struct context *ctx, struct strvec *paths);
void cgroup_paths_add_matching(struct context *ctx, struct strvec *paths, const char *pattern);

#endif
