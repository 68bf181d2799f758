/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef PLAN_CGROUP_SCOPE_H
#define PLAN_CGROUP_SCOPE_H

#include "util/strvec.h"

struct strbuf cgroup_scope(struct context *ctx, const struct strvec *names, const char *pattern);

#endif
