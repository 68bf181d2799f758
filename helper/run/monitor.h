/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RUN_MONITOR_H
#define RUN_MONITOR_H

#include "kernel/reader.h"
#include "plan/plan.h"

/* Reads resctrl for one run. Each call takes NULL, for a run that has none of its events. */
struct monitor;

struct monitor *monitor_open(const struct plan *plan, struct reader *reader);
void monitor_switch(struct monitor *monitor, bool on);
uint64_t monitor_deadline(const struct monitor *monitor);
void monitor_step(struct monitor *monitor);
void monitor_close(struct monitor *monitor);

#endif
