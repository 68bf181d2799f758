/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef EVENT_TABLE_JSON_H
#define EVENT_TABLE_JSON_H

#include "event/table.h"

void table_json_read(struct context *ctx, struct tables *tables, const char *architecture,
		     const char *model, const char *core);

#endif
