/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_HOTPLUG_H
#define PG_HOTPLUG_H

#include "group.h"

int pg_hotplug_open(struct pg_group *group, struct perfgroup_error *error);
void pg_hotplug_catch_up(struct pg_group *group);

#endif
