/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_EVENT_TABLE_JSON_H
#define LIB_EVENT_TABLE_JSON_H

#include "lib/event/tables.h"

void table_json_read(struct context *ctx, struct tables *tables, const char *architecture,
		     const char *model, const char *core);

#endif
