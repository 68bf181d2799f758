/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CMD_FOLLOW_H
#define CMD_FOLLOW_H

#include "plan/plan.h"
#include "run/session.h"

int follow_stream(struct outlet *outlet, struct session_extra extra, const struct plan *plan);

#endif
