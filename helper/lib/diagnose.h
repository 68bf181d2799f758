/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef DIAGNOSE_H
#define DIAGNOSE_H

#include "lib/util/base.h"

/* Each gives a cause and its fix, or NULL if there is nothing to say. */
const char *diagnose_module(int open_error, const struct perfgroup_features *features);
const char *diagnose_lockdown(void);
const char *diagnose_pmu(void);
const char *diagnose_watchdog(void);

#endif
