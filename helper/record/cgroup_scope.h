/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef RECORD_CGROUP_SCOPE_H
#define RECORD_CGROUP_SCOPE_H

#include "record/description.h"

struct strbuf cgroup_scope(struct context *ctx, const struct strvec *names, const char *pattern,
			   bool subtrees);
const char *cgroup_scope_find_whole(struct context *ctx, const struct description *desc);

#endif
