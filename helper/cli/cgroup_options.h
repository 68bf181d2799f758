/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CLI_CGROUP_OPTIONS_H
#define CLI_CGROUP_OPTIONS_H

#include "cli/option_table.h"

void take_cgroups(const struct option_use *use);
void take_cgroup_regex(const struct option_use *use);

#endif
