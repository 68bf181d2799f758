/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WORDS_H
#define WORDS_H

#include "lib/util/strbuf.h"

struct words {
	char **word;
	size_t nr;
};

void words_add(struct words *words, const char *word);
void words_split(struct words *words, const char *line);
void words_quote(struct text *text, const char *word);
void words_join(struct text *text, const struct words *words);
void words_free(struct words *words);
char *next_line(char **cursor);

#endif
