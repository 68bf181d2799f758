/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_ADOPT_H
#define PG_ADOPT_H

#include "group.h"

int pg_adopt(struct pg_group *group, struct perfgroup_adopt *request, const s32 *fds);

#endif
