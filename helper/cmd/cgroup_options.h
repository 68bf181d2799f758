/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CMD_CGROUP_OPTIONS_H
#define CMD_CGROUP_OPTIONS_H

#include "cmd/options.h"

void take_cgroups(const struct option_use *use);
void take_cgroup_regex(const struct option_use *use);

#endif
