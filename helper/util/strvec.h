/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef UTIL_STRVEC_H
#define UTIL_STRVEC_H

#include "util/strbuf.h"

/* A growing array of strings in a context's memory. All zeroes is an empty one. */
struct strvec {
	char **item;
	size_t nr;
};

void strvec_add(struct context *ctx, struct strvec *vec, const char *word);
void strvec_release(struct strvec *vec);
int strvec_split(struct context *ctx, struct strvec *vec, const char *line);
void strvec_quote(struct strbuf *buf, const char *word);
void strvec_join(struct strbuf *buf, const struct strvec *vec);
bool strvec_has(const struct strvec *vec, const char *word);
char *next_line(char **cursor);

#endif
