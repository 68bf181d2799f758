// SPDX-License-Identifier: GPL-2.0-only
/* Lines of words, quoted as in a shell but with nothing expanded. */
#include <ctype.h>

#include "lib/util/strvec.h"

#define BLANKS " \t"

void words_add(struct words *words, const char *word)
{
	*APPEND(words->word, words->nr) = xstrdup(word);
}

void words_free(struct words *words)
{
	while (words->nr)
		xfree(words->word[--words->nr]);
	xfree(words->word);
	words->word = NULL;
}

/* Cuts the next line, which may end in LF, CRLF or CR, off *@cursor. NULL at the end. */
char *next_line(char **cursor)
{
	char *line = *cursor, *end = line + strcspn(line, "\r\n");

	if (!*line)
		return NULL;
	*cursor = end + (starts_with(end, "\r\n") ? 2 : *end != '\0');
	*end = '\0';
	return line;
}

/* @at is just inside the quote; @escapes are the characters that a backslash protects. */
static const char *take_quoted(struct text *word, const char *at, char quote, const char *escapes)
{
	for (; *at != quote; at++) {
		if (!*at)
			die("a %c is not closed", quote);
		if (*at != '\\' || !at[1] || !strchr(escapes, at[1])) {
			text_char(word, *at);
		} else if (*++at != 'x') {
			text_char(word, *at);
		} else {
			char digits[3] = { at[1], (char)(at[1] ? at[2] : '\0') };
			uint64_t byte;

			if (!digits[1] || !parse_u64(digits, 16, &byte) || !byte)
				die("\\x needs two hex digits that are not 00");
			text_char(word, (char)byte);
			at += 2;
		}
	}
	return at + 1;
}

/* Text that is pasted from a document has these, and they would become part of a name. */
static void refuse_lookalike(const char *at)
{
	static const char *const lookalikes[] = { "\u2018", "\u2019", "\u201c", "\u201d",
						  "\u201e" };

	if (starts_with(at, "\u00a0"))
		die("there is a no-break space: type a plain one, or quote it");
	for (size_t i = 0; i < ARRAY_SIZE(lookalikes); i++) {
		if (starts_with(at, lookalikes[i]))
			die("%s is a typographic quote: type ' or \", or quote it", lookalikes[i]);
	}
}

static const char *take_word(struct text *word, const char *at)
{
	while (*at && !strchr(BLANKS, *at)) {
		if (*at == '\'') {
			at = take_quoted(word, at + 1, '\'', "");
		} else if (*at == '"') {
			at = take_quoted(word, at + 1, '"', "\"\\$");
		} else if (starts_with(at, "$'")) {
			at = take_quoted(word, at + 2, '\'', "'\\x");
		} else {
			refuse_lookalike(at);
			if (*at == '\\' && !*++at)
				die("a line cannot be continued with \\: join it with the next");
			text_char(word, *at++);
		}
	}
	return at;
}

void words_split(struct words *words, const char *line)
{
	for (line += strspn(line, BLANKS); *line && *line != '#'; line += strspn(line, BLANKS)) {
		struct text word = {};

		line = take_word(&word, line);
		*APPEND(words->word, words->nr) = text_finish(&word);
	}
}

void words_quote(struct text *text, const char *word)
{
	bool bare = *word, simple = true;

	for (const unsigned char *c = (const unsigned char *)word; *c; c++) {
		bare &= isalnum(*c) || strchr("_-.,:/=+@%", *c);
		simple &= isprint(*c) && *c != '\'';
	}
	if (bare || simple) {
		text_printf(text, bare ? "%s" : "'%s'", word);
		return;
	}
	text_string(text, "$'");
	for (const unsigned char *c = (const unsigned char *)word; *c; c++)
		text_printf(text, !isprint(*c) ? "\\x%02x" : strchr("'\\", *c) ? "\\%c" : "%c", *c);
	text_char(text, '\'');
}

/* Each word with a space before it. */
void words_join(struct text *text, const struct words *words)
{
	for (size_t i = 0; i < words->nr; i++) {
		text_char(text, ' ');
		words_quote(text, words->word[i]);
	}
}
