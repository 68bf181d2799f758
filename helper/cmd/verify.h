/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CMD_VERIFY_H
#define CMD_VERIFY_H

#include "util/strbuf.h"

struct verification {
	struct strbuf text; /* a line for each comparison, or JSON objects with commas between */
	bool json;
	unsigned int agreed, disagreed, unchecked;
};

void verify_all_pmus(struct context *ctx, struct verification *verification);

#endif
