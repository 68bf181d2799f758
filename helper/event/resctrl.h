/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef EVENT_RESCTRL_H
#define EVENT_RESCTRL_H

#include "record/description.h"

const char *resctrl_file(enum event_tool tool);
char *resctrl_root(struct context *ctx);
const char *resctrl_why_not(struct context *ctx, enum event_tool tool);

#endif
