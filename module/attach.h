/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_ATTACH_H
#define PG_ATTACH_H

#include "group.h"

int pg_attach(struct pg_group *group, struct perfgroup_error *error);
void pg_attach_stragglers(struct pg_group *group);

#endif
