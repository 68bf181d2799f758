// SPDX-License-Identifier: GPL-2.0-only
/* The helper's quoting, escaping, numbers, CPU lists and lines of configuration. */
#include <inttypes.h>
#include <locale.h>
#include <wchar.h>

#include "cmd/config.h"
#include "util/cpus.h"
#include "random.h"

#include <kselftest_harness.h>

#define ROUNDS 20000

/* Each test is a process of its own, with a copy of this. */
static struct context *ctx;

static __attribute__((constructor)) void make_context(void)
{
	ctx = ctx_new(NULL, NULL);
}

static char *random_string(void)
{
	static const char *const awkward[] = { "'",  "\"",   "\\", "$",	     "#",	 " ",
					       "\t", "\n",   "\r", ",",	     "x",	 "41",
					       ":",  "\x1b", "$'", "\u00e9", "\xc2\x9b", "\u20ac" };
	struct strbuf text = STRBUF(ctx);

	for (uint64_t left = random_below(8); left; left--) {
		if (random_below(3))
			strbuf_string(&text, awkward[random_below(ARRAY_SIZE(awkward))]);
		else
			strbuf_char(&text, (char)(1 + random_below(255)));
	}
	return strbuf_finish(&text);
}

TEST(quoted_words_split_back_and_stay_on_one_line)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct strvec words = {}, back = {};
		struct strbuf line = STRBUF(ctx);

		for (uint64_t left = random_below(4); left; left--)
			strvec_add(ctx, &words, random_string());
		strvec_join(&line, &words);
		ASSERT_EQ(NULL, strpbrk(strbuf_finish(&line), "\r\n\x1b"));
		ASSERT_EQ(0, strvec_split(ctx, &back, line.data));
		ASSERT_EQ(words.nr, back.nr);
		for (size_t i = 0; i < words.nr; i++)
			ASSERT_STREQ(words.item[i], back.item[i]);
	}
}

TEST(escaped_text_is_utf8_without_controls)
{
	ASSERT_NE(NULL, setlocale(LC_CTYPE, "C.UTF-8"));
	for (int round = 0; round < ROUNDS; round++) {
		struct strbuf text = STRBUF(ctx);
		wchar_t wide[256];

		strbuf_escaped(&text, random_string(), round % (ESCAPE_CSV + 1));
		ASSERT_GT(ARRAY_SIZE(wide), mbstowcs(wide, strbuf_finish(&text), ARRAY_SIZE(wide)));
		for (const wchar_t *c = wide; *c; c++)
			ASSERT_TRUE(*c >= 0x20 && (*c < 0x7f || *c >= 0xa0));
	}
}

TEST(a_bare_field_ends_at_its_separator)
{
	static const char *const separators[] = { ",", "\t", " ", "\\", "::", "x", "\u20ac" };

	for (int round = 0; round < ROUNDS; round++) {
		const char *separator = separators[round % ARRAY_SIZE(separators)];
		struct strbuf text = STRBUF(ctx);
		size_t length;

		strbuf_field(&text, random_string(), separator);
		length = text.length;
		strbuf_string(&text, separator);
		if (*strbuf_finish(&text) == '"')
			continue;
		ASSERT_STREQ(separator, strstr(text.data, separator));
		ASSERT_EQ(NULL, memchr(text.data, '"', length));
	}
}

TEST(decimals_are_printfs)
{
	for (int round = 0; round < ROUNDS; round++) {
		uint64_t number = random_wide(64);
		struct strbuf text = STRBUF(ctx);

		strbuf_u64(&text, number);
		strbuf_char(&text, ' ');
		strbuf_decimal(&text, number, 9);
		ASSERT_STREQ(ctx_printf(ctx, "%" PRIu64 " %" PRIu64 ".%09" PRIu64, number,
					number / 1000000000, number % 1000000000),
			     strbuf_finish(&text));
	}
}

TEST(cpu_lists_hold_what_they_name)
{
	for (int round = 0; round < 1000; round++) {
		bool named[MAX_CPUS] = {}, seen[MAX_CPUS] = {};
		struct cpus cpus = {};
		struct strbuf list = STRBUF(ctx);

		for (uint64_t left = 1 + random_below(5); left; left--) {
			int first = (int)random_wide(13);
			int last = (int)min_u64(first + random_wide(7), MAX_CPUS - 1);

			strbuf_printf(&list, list.length ? ",%d" : "%d", first);
			if (last > first)
				strbuf_printf(&list, "-%d", last);
			memset(named + first, true, last - first + 1);
		}
		ASSERT_TRUE(cpus_parse(&cpus, list.data));
		cpus_for_each(cpu, &cpus)
			seen[cpu] = true;
		ASSERT_EQ(0, memcmp(named, seen, sizeof(seen)));
	}
}

TEST(bad_cpu_lists_are_refused)
{
	static const char *const bad[] = { "",	 ",",	 "1,",	  "-1",	 "1-",	 "3-2",
					   "1 ", "8192", "1-2-3", "0x1", "1,,2", "4294967296" };

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		struct cpus cpus = {};

		EXPECT_STREQ("refused", cpus_parse(&cpus, bad[i]) ? bad[i] : "refused");
	}
}

/* The configuration as "perfgroup export" would print it. */
static char *exported(const char *file)
{
	struct strbuf text = STRBUF(ctx);
	struct config config;

	if (config_parse(ctx, &config, "f", ctx_strdup(ctx, file), strlen(file), 4096))
		return "refused";
	for (size_t i = 0; i < config.nr; i++) {
		strbuf_string(&text, config.lines[i].name);
		strvec_join(&text, &config.lines[i].options.spec.arguments);
		strbuf_char(&text, '\n');
	}
	return strbuf_finish(&text);
}

TEST(configuration_reads_the_same_however_it_is_saved)
{
	static const char *const files[] = {
		"a -e {cs,faults} -I 1s\nb -G 'x y'\n",
		"\ufeffa -e {cs,faults} -I 1s\r\nb -G 'x y'\r\n",
		"a -e {cs,faults} -I 1s\rb -G 'x y'",
		"# it's a note\n\n \ta\t-e '{cs,faults}'  -I1s # too\n\ufeffb -G \"x y\"\t\n\n",
		"--event={cs,faults} a --interval-print 1s\nb --cgroup x\\ y\n",
		"a -e {cs,faults} -I 1s\nb -G $'x\\x20y'\n",
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		EXPECT_STREQ("a -e '{cs,faults}' -I 1s\nb -G 'x y'\n", exported(files[i]));
}

TEST(times_take_units_from_microseconds_to_hours)
{
	char file[] = "a -I 100\u00b5s\nb -I 100\u03bcs\nc -I 10min\nd -I 1.5h";
	struct config config;

	ASSERT_EQ(0, config_parse(ctx, &config, "f", file, strlen(file), 4096));
	EXPECT_EQ(100000, config.lines[0].options.spec.interval);
	EXPECT_EQ(100000, config.lines[1].options.spec.interval);
	EXPECT_EQ(600 * NS_PER_SEC, config.lines[2].options.spec.interval);
	EXPECT_EQ(5400 * NS_PER_SEC, config.lines[3].options.spec.interval);
	EXPECT_STREQ("refused", exported("a -I 1m"));
}

TEST(times_and_cgroup_paths_are_normalised)
{
	char file[] = "a -I 100us\nb -I 1.5\nc -I 2s -G /x//./y/,/";
	struct config config;

	ASSERT_EQ(0, config_parse(ctx, &config, "f", file, strlen(file), 4096));
	ASSERT_EQ(3, config.nr);
	EXPECT_EQ(100000, config.lines[0].options.spec.interval);
	EXPECT_EQ(1500000, config.lines[1].options.spec.interval);
	EXPECT_EQ(2000000000, config.lines[2].options.spec.interval);
	EXPECT_STREQ("x/y", config.lines[2].options.spec.cgroups.item[0]);
	EXPECT_STREQ("/", config.lines[2].options.spec.cgroups.item[1]);
}

TEST_HARNESS_MAIN
