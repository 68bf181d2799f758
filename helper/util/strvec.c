// SPDX-License-Identifier: LGPL-2.1-or-later
/* Arrays of strings, and lines of words that are quoted as in a shell but never expanded. */
#include <ctype.h>

#include "util/strvec.h"

#define BLANKS " \t"

/**
 * strvec_add() - append a copy of @word
 */
void strvec_add(struct context *ctx, struct strvec *vec, const char *word)
{
	PUSH(ctx, vec->item, vec->nr, ctx_strdup(ctx, word));
}

/**
 * strvec_release() - free the strings and their array, for code that runs at each tick
 */
void strvec_release(struct strvec *vec)
{
	while (vec->nr)
		string_release(vec->item[--vec->nr]);
	ctx_release(vec->item);
	vec->item = NULL;
}

/**
 * strvec_has() - whether @word is one of the strings
 */
bool strvec_has(const struct strvec *vec, const char *word)
{
	for (size_t i = 0; i < vec->nr; i++) {
		if (streq(vec->item[i], word))
			return true;
	}
	return false;
}

/**
 * next_line() - cut the next line, which may end in LF, CRLF or CR, off *@cursor
 *
 * Return: the line, or NULL at the end.
 */
char *next_line(char **cursor)
{
	char *line = *cursor, *end = line + strcspn(line, "\r\n");

	if (!*line)
		return NULL;
	*cursor = end + (starts_with(end, "\r\n") ? 2 : *end != '\0');
	*end = '\0';
	return line;
}

/* Returns an empty rest of the line, which ends the split. */
static const char *split_fail(struct strbuf *word, const char *problem)
{
	ctx_fail(word->ctx, -EINVAL, "%s", problem);
	return "";
}

/* @at is just inside the quote; @escapes are the characters that a backslash protects. */
static const char *take_quoted(struct strbuf *word, const char *at, char quote, const char *escapes)
{
	for (; *at != quote; at++) {
		if (!*at)
			return split_fail(word, quote == '"' ? "a \" is not closed" :
							       "a ' is not closed");
		if (*at != '\\' || !at[1] || !strchr(escapes, at[1])) {
			strbuf_char(word, *at);
		} else if (*++at != 'x') {
			strbuf_char(word, *at);
		} else {
			char digits[3] = { at[1], (char)(at[1] ? at[2] : '\0') };
			uint64_t byte;

			if (!digits[1] || !parse_u64(digits, 16, &byte) || !byte)
				return split_fail(word, "\\x needs two hex digits that are not 00");
			strbuf_char(word, (char)byte);
			at += 2;
		}
	}
	return at + 1;
}

/* Pasted text has typographic quotes and spaces, which would silently join a name. */
static void refuse_lookalike(struct context *ctx, const char *at)
{
	static const char *const lookalikes[] = { "\u2018", "\u2019", "\u201c", "\u201d",
						  "\u201e" };

	if (starts_with(at, "\u00a0"))
		ctx_fail(ctx, -EINVAL, "there is a no-break space: type a plain one, or quote it");
	for (size_t i = 0; i < ARRAY_SIZE(lookalikes); i++) {
		if (starts_with(at, lookalikes[i]))
			ctx_fail(ctx, -EINVAL,
				 "%s is a typographic quote: type ' or \", or quote it",
				 lookalikes[i]);
	}
}

static const char *take_word(struct strbuf *word, const char *at)
{
	while (*at && !strchr(BLANKS, *at)) {
		if (*at == '\'') {
			at = take_quoted(word, at + 1, '\'', "");
		} else if (*at == '"') {
			at = take_quoted(word, at + 1, '"', "\"\\$");
		} else if (starts_with(at, "$'")) {
			at = take_quoted(word, at + 2, '\'', "'\\x");
		} else {
			refuse_lookalike(word->ctx, at);
			if (*at == '\\' && !*++at)
				return split_fail(
					word,
					"a line cannot be continued with \\: join it with the next");
			strbuf_char(word, *at++);
		}
	}
	return at;
}

/**
 * strvec_split() - append the words of @line, up to a comment
 *
 * Return: 0 or a negative errno.
 */
int strvec_split(struct context *ctx, struct strvec *vec, const char *line)
{
	for (line += strspn(line, BLANKS); *line && *line != '#'; line += strspn(line, BLANKS)) {
		struct strbuf word = STRBUF(ctx);

		line = take_word(&word, line);
		PUSH(ctx, vec->item, vec->nr, strbuf_finish(&word));
	}
	return ctx_error(ctx);
}

/**
 * strvec_quote() - append @word so that strvec_split() reads it back
 */
void strvec_quote(struct strbuf *buf, const char *word)
{
	bool bare = *word, simple = true;

	for (const unsigned char *c = (const unsigned char *)word; *c; c++) {
		bare &= isalnum(*c) || strchr("_-.,:/=+@%", *c);
		simple &= isprint(*c) && *c != '\'';
	}
	if (bare || simple) {
		strbuf_printf(buf, bare ? "%s" : "'%s'", word);
		return;
	}
	strbuf_string(buf, "$'");
	for (const unsigned char *c = (const unsigned char *)word; *c; c++)
		strbuf_printf(buf,
			      !isprint(*c)	? "\\x%02x" :
			      strchr("'\\", *c) ? "\\%c" :
						  "%c",
			      *c);
	strbuf_char(buf, '\'');
}

/**
 * strvec_join() - append each word, quoted, with a space before it
 */
void strvec_join(struct strbuf *buf, const struct strvec *vec)
{
	for (size_t i = 0; i < vec->nr; i++) {
		strbuf_char(buf, ' ');
		strvec_quote(buf, vec->item[i]);
	}
}
