// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup doctor --verify: choosing the trials for each PMU, and reporting them. */
#include <fnmatch.h>
#include <inttypes.h>
#include <sched.h>

#include "cmd/trial.h"
#include "cmd/verify.h"
#include "event/pmu.h"
#include "util/cpus.h"

#define MAX_EVENTS 4 /* that are tried on one PMU */
#define FIRST_DURATION_NS (20 * NS_PER_MS)
#define MAX_TRIES 5
#define STRIKES 3

typedef cpu_set_t affinity_t[MAX_CPUS / CPU_SETSIZE];

static const char *const kind_names[NR_TRIAL_KINDS] = { "totals", "reads", "ticks", "attribution",
							"overflow" };

static void verify_report(struct context *ctx, struct verification *verification, const char *pmu,
			  const struct trial *trial)
{
	bool agrees = trial->verdict == TRIAL_AGREES, disagrees = trial->verdict == TRIAL_DISAGREES;
	const char *status = agrees ? "agrees" : disagrees ? "disagrees" : "unchecked";
	struct strbuf *text = &verification->text;

	verification->agreed += agrees;
	verification->disagreed += disagrees;
	verification->unchecked += !agrees && !disagrees;
	if (!verification->json) {
		const char *result =
			trial->why ?:
				ctx_printf(ctx, "module %" PRIu64 ", perf %" PRIu64 " to %" PRIu64,
					   trial->module, trial->low, trial->high);

		strbuf_escaped(text,
			       ctx_printf(ctx, "%-9s %-18s %-11s %s%s%s", status, pmu,
					  kind_names[trial->kind], trial->event ?: "",
					  trial->event ? ": " : "", result),
			       ESCAPE_TERMINAL);
		strbuf_char(text, '\n');
		return;
	}
	strbuf_string(text, text->length ? ",{\"pmu\":" : "{\"pmu\":");
	strbuf_json(text, pmu);
	strbuf_printf(text,
		      ",\"check\":\"%s\",\"status\":\"%s\",\"event\":", kind_names[trial->kind],
		      status);
	strbuf_json(text, trial->event);
	strbuf_string(text, ",\"message\":");
	strbuf_json(text, trial->why);
	if (!trial->why)
		strbuf_printf(text,
			      ",\"module\":%" PRIu64 ",\"perf_low\":%" PRIu64
			      ",\"perf_high\":%" PRIu64,
			      trial->module, trial->low, trial->high);
	strbuf_char(text, '}');
}

/*
 * Each try is twice as long as the last. One disagreement proves nothing: a hypervisor can
 * stop the CPU in the middle of a task switch, where perf and the module draw different lines.
 */
static void verify_until_clear(struct context *ctx, struct trial *trial)
{
	int strikes = 0;

	for (int try = 0; try < MAX_TRIES; try++) {
		trial->duration = FIRST_DURATION_NS << try;
		trial_run(ctx, trial);
		strikes += trial->verdict == TRIAL_DISAGREES;
		if (trial->verdict == TRIAL_AGREES || trial->verdict == TRIAL_IMPOSSIBLE ||
		    strikes == STRIKES)
			return;
	}
	if (strikes) {
		trial->verdict = TRIAL_UNCLEAR;
		trial->why =
			"some tries disagreed, and others were unclear: repeat it on a quieter CPU";
	}
}

/* Clocks come first, since they count whatever the machine does. */
static struct strvec verify_list_events(struct context *ctx, const char *pmu)
{
	static const char *const best[] = { "cpu?cycles", "tsc", "*tick*", "*cycles*", "*" };
	struct strvec aliases = pmu_list_aliases(ctx, pmu), events = {};
	const char *own = trial_event_for(ctx, pmu);

	if (own)
		strvec_add(ctx, &events, own);
	for (size_t rank = 0; rank < ARRAY_SIZE(best); rank++) {
		for (size_t i = 0; i < aliases.nr && events.nr < MAX_EVENTS; i++) {
			const char *event = ctx_printf(ctx, "%s/%s/", pmu, aliases.item[i]);

			/* A GPU's driver may add the frequency to the count at every read. */
			if (!fnmatch(best[rank], aliases.item[i], 0) &&
			    !strstr(aliases.item[i], "freq") && !strvec_has(&events, event))
				strvec_add(ctx, &events, event);
		}
	}
	return events;
}

/* Stays on this CPU if the PMU has it, and never works on one that the caller has excluded. */
static bool verify_choose_cpu(const struct counter *pmu, const cpu_set_t *allowed, int *chosen)
{
	int here = sched_getcpu();
	struct cpus cpus = {};
	affinity_t one = {};

	*chosen = pmu->cpus ? -1 : here;
	cpus_parse(&cpus, pmu->cpus ?: "");
	cpus_for_each(cpu, &cpus) {
		if (cpu == here ||
		    (*chosen < 0 && (pmu->uncore || CPU_ISSET_S(cpu, sizeof(one), allowed))))
			*chosen = cpu;
	}
	if (*chosen < 0 || pmu->uncore)
		return *chosen >= 0;
	CPU_SET_S(*chosen, sizeof(one), one);
	return !sched_setaffinity(0, sizeof(one), one);
}

/* Reports a trial of totals that could count, and runs the other kinds with its event. */
static void verify_rest(struct context *ctx, struct verification *verification, const char *name,
			struct trial *totals)
{
	/* An uncore event belongs to no task, and cannot be sampled. */
	enum trial_kind last = totals->uncore ? TRIAL_TICKS : TRIAL_OVERFLOW;
	struct trial trial = *totals;

	trial.kind = TRIAL_READS;
	verify_until_clear(ctx, &trial);
	/* The other kinds take many readings of perf's counter for the truth. */
	if (trial.perf_recounts && totals->verdict != TRIAL_AGREES) {
		totals->verdict = TRIAL_IMPOSSIBLE;
		totals->why = "its driver adds the whole count again at each of perf's reads";
		last = TRIAL_READS;
	}
	verify_report(ctx, verification, name, totals);
	verify_report(ctx, verification, name, &trial);
	while (trial.kind < last) {
		trial.kind++;
		verify_until_clear(ctx, &trial);
		verify_report(ctx, verification, name, &trial);
	}
}

static void verify_pmu(struct context *ctx, struct verification *verification, const char *name,
		       const cpu_set_t *allowed)
{
	struct trial trial = { .why = "it has no named event to count" };
	struct strvec events = verify_list_events(ctx, name);
	struct counter pmu = {};
	bool counts = false;

	pmu_describe(ctx, name, &pmu);
	trial.uncore = pmu.uncore;
	if (events.nr && !verify_choose_cpu(&pmu, allowed, &trial.cpu)) {
		trial.why = "this process cannot run on any of its CPUs";
		events.nr = 0;
	}
	for (size_t i = 0; i < events.nr && !counts; i++) {
		struct trial next = trial;

		next.event = events.item[i];
		verify_until_clear(ctx, &next);
		counts = next.verdict != TRIAL_IMPOSSIBLE;
		if (counts || !i)
			trial = next;
	}
	if (counts)
		verify_rest(ctx, verification, name, &trial);
	else
		verify_report(ctx, verification, name, &trial);
}

/**
 * verify_all_pmus() - compare the module with perf on each PMU, and add up the results
 */
void verify_all_pmus(struct context *ctx, struct verification *verification)
{
	struct strvec pmus = pmu_list(ctx);
	affinity_t allowed = {};

	if (sched_getaffinity(0, sizeof(allowed), allowed))
		ctx_fail(ctx, -errno, "cannot tell which CPUs to run on: %m");
	for (size_t i = 0; i < pmus.nr && !ctx_error(ctx); i++) {
		verify_pmu(ctx, verification, pmus.item[i], allowed);
		sched_setaffinity(0, sizeof(allowed), allowed);
	}
}
