/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CMD_OPTION_PARSER_H
#define CMD_OPTION_PARSER_H

#include "cmd/options.h"

int options_parse(struct context *ctx, struct options *options, unsigned int takes, int argc,
		  char **argv);
const char *options_operand(struct context *ctx, const struct options *options, const char *what);
void options_print(struct context *ctx, struct strbuf *text, unsigned int takes);

#endif
