// SPDX-License-Identifier: LGPL-2.1-or-later
/* What sysfs says about PMUs: their types, CPUs and aliases. */
#include <ctype.h>
#include <fnmatch.h>
#include <linux/perf_event.h>

#include "event/pmu.h"
#include "util/cpus.h"
#include "util/files.h"

#define DEVICES "bus/event_source/devices"

/* Intel's event 0 with unit mask 4, and with one of the masks 0x80 to 0x87. */
#define SLOTS_CONFIG 0x0400
#define TOPDOWN_CONFIG 0x8000
#define TOPDOWN_MASK 0xf8ff

/**
 * pmu_path() - the path in sysfs of one of a PMU's files
 * @directory: "", or one with its slash
 */
char *pmu_path(struct context *ctx, const char *pmu, const char *directory, const char *name,
	       const char *suffix)
{
	return sysfs_path(ctx, DEVICES "/%s/%s%s%s", pmu, directory, name, suffix);
}

/**
 * pmu_list() - the names of all PMUs
 */
struct strvec pmu_list(struct context *ctx)
{
	return file_list(ctx, sysfs_path(ctx, DEVICES));
}

static bool is_core(struct context *ctx, const char *pmu)
{
	return streq(pmu, "cpu") || file_exists(pmu_path(ctx, pmu, "", "cpus", ""));
}

/**
 * pmu_list_cores() - the PMUs of the CPUs themselves; several if the cores differ
 */
struct strvec pmu_list_cores(struct context *ctx)
{
	struct strvec all = pmu_list(ctx), cores = {};

	for (size_t i = 0; i < all.nr; i++) {
		if (is_core(ctx, all.item[i]))
			strvec_add(ctx, &cores, all.item[i]);
	}
	return cores;
}

static bool is_alias_name(const char *name)
{
	static const char *const details[] = { ".scale", ".unit", ".snapshot", ".per-pkg" };

	for (size_t i = 0; i < ARRAY_SIZE(details); i++) {
		if (streq(strrchr(name, '.'), details[i]))
			return false;
	}
	return *name && *name != '.';
}

/**
 * pmu_list_aliases() - the event names that sysfs has for @pmu
 */
struct strvec pmu_list_aliases(struct context *ctx, const char *pmu)
{
	struct strvec files = file_list(ctx, pmu_path(ctx, pmu, "events", "", "")), aliases = {};

	for (size_t i = 0; i < files.nr; i++) {
		if (is_alias_name(files.item[i]))
			strvec_add(ctx, &aliases, files.item[i]);
	}
	return aliases;
}

/**
 * pmu_has_alias() - whether @name is one of pmu_list_aliases()
 */
bool pmu_has_alias(struct context *ctx, const char *pmu, const char *name)
{
	return is_alias_name(name) && file_exists(pmu_path(ctx, pmu, "events/", name, ""));
}

/**
 * pmu_alias_parameters() - the terms that @alias leaves to the user, as ",core=?"; or ""
 */
const char *pmu_alias_parameters(struct context *ctx, const char *pmu, const char *alias)
{
	char *rest = file_value(ctx, pmu_path(ctx, pmu, "events/", alias, ""));
	struct strbuf parameters = STRBUF(ctx);

	while (rest) {
		const char *term = strsep(&rest, ", ");

		if (strstr(term, "=?"))
			strbuf_printf(&parameters, ",%s", term);
	}
	return strbuf_finish(&parameters);
}

/* "imc" names imc, imc0, imc_1 and imc_a2, but not imc_free_running_0. */
static bool names_box(const char *pattern, const char *pmu)
{
	const char *rest;

	if (strpbrk(pattern, "*?["))
		return !fnmatch(pattern, pmu, 0);
	if (!starts_with(pmu, pattern))
		return false;
	rest = pmu + strlen(pattern);
	rest += *rest == '_';
	return !*rest || (!rest[strspn(rest, "0123456789abcdef")] && strpbrk(rest, "0123456789") &&
			  !(isdigit((unsigned char)rest[-1])));
}

static bool names_pmu(const char *pattern, const char *pmu)
{
	return names_box(pattern, pmu) ||
	       (starts_with(pmu, "uncore_") && names_box(pattern, pmu + strlen("uncore_")));
}

/**
 * pmu_is_for() - whether @pmu is one of those that count a table's @entry
 */
bool pmu_is_for(struct context *ctx, const char *pmu, const struct table_entry *entry)
{
	return *entry->pmu ? names_pmu(entry->pmu, pmu) : is_core(ctx, pmu);
}

/**
 * pmu_match() - the PMU called @pattern, or else all the boxes that it names
 */
struct strvec pmu_match(struct context *ctx, const char *pattern)
{
	struct strvec all = pmu_list(ctx), found = {};

	for (size_t i = 0; i < all.nr; i++) {
		const char *pmu = all.item[i];

		if (streq(pmu, pattern)) {
			found.nr = 0;
			strvec_add(ctx, &found, pmu);
			break;
		}
		if (names_pmu(pattern, pmu))
			strvec_add(ctx, &found, pmu);
	}
	return found;
}

static const char *read_cpus(struct context *ctx, const char *pmu, const char *name)
{
	char *path = pmu_path(ctx, pmu, "", name, ""), *list = file_value(ctx, path);
	struct cpus cpus = {};

	/* The list is empty while all of the PMU's CPUs are offline. */
	if (list && *list && !cpus_parse(&cpus, list))
		ctx_fail(ctx, -EINVAL, "%s: '%s' is not a list of CPUs", path, list);
	return list;
}

/**
 * pmu_describe() - set @counter's PMU, type and CPUs
 */
void pmu_describe(struct context *ctx, const char *pmu, struct counter *counter)
{
	char *path = pmu_path(ctx, pmu, "", "type", ""), *type = file_value(ctx, path);
	uint64_t number = 0;

	if (!type || !parse_u64(type, 10, &number) || number > UINT32_MAX)
		ctx_fail(ctx, -EINVAL, "%s: '%s' is not a PMU type", path, type ?: "");
	counter->pmu = pmu;
	counter->type = number;
	counter->cpus = read_cpus(ctx, pmu, "cpus");
	counter->hybrid = counter->cpus && pmu_list_cores(ctx).nr > 1;
	if (!counter->cpus) {
		counter->cpus = read_cpus(ctx, pmu, "cpumask");
		counter->uncore = counter->cpus;
	}
}

/**
 * pmu_mark_topdown() - set @counter's @is_slots and @needs_slots by its encoding, however it was named
 */
void pmu_mark_topdown(struct context *ctx, struct counter *counter)
{
	bool is_slots = (counter->config[0] & 0xffff) == SLOTS_CONFIG;
	bool needs_slots = (counter->config[0] & TOPDOWN_MASK) == TOPDOWN_CONFIG;

	if ((!is_slots && !needs_slots) || counter->uncore ||
	    (counter->type != PERF_TYPE_RAW && counter->type < PERF_TYPE_MAX) ||
	    !pmu_has_alias(ctx, counter->pmu, "slots"))
		return;
	counter->is_slots = is_slots;
	counter->needs_slots = needs_slots;
}

/* How much of a word in a PMU's name is not a box's number or address. */
static size_t word_stem(const char *word)
{
	size_t length = strlen(word);

	if (!word[strspn(word, "0123456789abcdef.")] && strpbrk(word, "0123456789"))
		return 0;
	/* The digit of "l3" is not a box's number. */
	while (length > 2 && strchr("0123456789.", word[length - 1]))
		length--;
	return length;
}

/**
 * pmu_kind() - a name for PMUs whose counts can be added up
 * @boxes: their counters, of which there are @nr; or NULL for a key that all of a kind share
 *
 * All types of core are "cpu". Boxes lose the numbers and addresses in which they differ, so
 * that hisi_sccl1_l3c0 and hisi_sccl3_l3c1 are "hisi_sccl_l3c".
 */
const char *pmu_kind(struct context *ctx, const struct counter *counter,
		     const struct counter *boxes, size_t nr)
{
	char *rest = ctx_strdup(ctx, counter->pmu);
	struct strbuf kind = STRBUF(ctx);
	struct strvec others = {};

	if (counter->hybrid)
		return "cpu";
	for (size_t i = 0; i < nr; i++)
		strvec_add(ctx, &others, ctx_strdup(ctx, boxes[i].pmu));
	while (rest) {
		const char *word = strsep(&rest, "_");
		bool is_shared = boxes;
		size_t length;

		for (size_t i = 0; i < others.nr; i++)
			is_shared &= streq(strsep(&others.item[i], "_"), word);
		length = is_shared ? strlen(word) : word_stem(word);
		if (length)
			strbuf_printf(&kind, kind.length ? "_%.*s" : "%.*s", (int)length, word);
	}
	return strbuf_finish(&kind);
}

/**
 * pmu_cpus() - the list of a PMU's CPUs, which is "" if all of them are offline
 *
 * Return: NULL if there is no such PMU.
 */
const char *pmu_cpus(struct context *ctx, const char *pmu)
{
	struct strvec all = pmu_list(ctx);
	struct counter counter = {};

	if (!strvec_has(&all, pmu))
		return NULL;
	pmu_describe(ctx, pmu, &counter);
	return counter.cpus ?: ctx_printf(ctx, "0-%d", MAX_CPUS - 1);
}

/**
 * pmu_why_none() - what to do about a machine without hardware counters, or NULL
 */
const char *pmu_why_none(struct context *ctx)
{
	if (pmu_list_cores(ctx).nr)
		return NULL;
	return "this machine has no hardware PMU, as is usual in a VM: use software events and tracepoints, or have the hypervisor expose one";
}

/**
 * pmu_watchdog_advice() - what to do about the NMI watchdog's counter, or NULL
 */
const char *pmu_watchdog_advice(struct context *ctx)
{
	if (!streq(file_value(ctx, "/proc/sys/kernel/nmi_watchdog"), "1"))
		return NULL;
	return "the NMI watchdog holds a hardware counter: 'sysctl kernel.nmi_watchdog=0' frees it";
}
