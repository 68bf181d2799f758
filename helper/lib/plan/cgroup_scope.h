/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef LIB_PLAN_CGROUP_SCOPE_H
#define LIB_PLAN_CGROUP_SCOPE_H

#include "lib/util/strvec.h"

struct strbuf cgroup_scope(struct context *ctx, const struct strvec *names, const char *pattern);

#endif
