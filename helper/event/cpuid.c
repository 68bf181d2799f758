// SPDX-License-Identifier: LGPL-2.1-or-later
/* Which model a CPU is, spelled as perf's tables spell it. */
#include <regex.h>
#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#define HAVE_CPUID
#endif

#include "event/cpuid.h"
#include "util/files.h"

#define MIDR_VERSION 0xf0000fULL /* the variant and the revision */
#define MAX_PATTERN 256
#define MAX_REPEATS 4

static const char *cpuid_ask_processor(struct context *ctx)
{
#ifdef HAVE_CPUID
	unsigned int vendor[3], version, unused, family, model;

	__cpuid(0, unused, vendor[0], vendor[2], vendor[1]);
	__cpuid(1, version, unused, family, model);
	family = version >> 8 & 0xf;
	model = (version >> 4 & 0xf) | (family >= 6 ? version >> 12 & 0xf0 : 0);
	family += family == 0xf ? version >> 20 & 0xff : 0;
	return ctx_printf(ctx, "%.12s-%u-%X-%X", (char *)vendor, family, model, version & 0xf);
#else
	return "";
#endif
}

/**
 * cpuid_read() - $PERF_CPUID, or else "GenuineIntel-6-8F-8" on x86 and the MIDR in hex on arm64
 *
 * Return: "" on other architectures.
 */
const char *cpuid_read(struct context *ctx, int cpu)
{
	const char *id = secure_getenv("PERF_CPUID");

	if (id && *id)
		return id;
	id = file_value(
		ctx, sysfs_path(ctx, "devices/system/cpu/cpu%d/regs/identification/midr_el1", cpu));
	return id ?: cpuid_ask_processor(ctx);
}

/* regcomp() takes time and memory exponential in nested repeats. No model's pattern has any. */
static bool is_simple(const char *pattern)
{
	size_t repeats = 0;

	for (const char *at = pattern; *at; at++)
		repeats += strchr("+*?", *at) != NULL;
	return repeats <= MAX_REPEATS && strlen(pattern) <= MAX_PATTERN && !strpbrk(pattern, "{\\");
}

/**
 * cpuid_matches() - whether @id is a model that @pattern stands for
 * @pattern: a MIDR, for that version and later ones; or a regular expression, in which the
 *	stepping is optional
 */
bool cpuid_matches(struct context *ctx, const char *pattern, const char *id)
{
	uint64_t wanted, midr;
	regex_t regex;
	bool matches;

	if (cpuid_is_arm(id))
		return parse_u64(pattern, 16, &wanted) && parse_u64(id, 16, &midr) &&
		       !((wanted ^ midr) & ~MIDR_VERSION) && midr >= wanted;
	if (!is_simple(pattern) || regcomp(&regex, ctx_printf(ctx, "^(%s)(-[0-9A-F])?$", pattern),
					   REG_EXTENDED | REG_ICASE | REG_NOSUB))
		return false;
	matches = !regexec(&regex, id, 0, NULL, 0);
	regfree(&regex);
	return matches;
}
