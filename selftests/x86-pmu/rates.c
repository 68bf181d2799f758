// SPDX-License-Identifier: GPL-2.0-only
/* What each event counts in a nanosecond, in parts of MODEL_ONE. */
#include "model.h"

/* Bits of an event select register. */
#define SELECT_USER BIT(16)
#define SELECT_KERNEL BIT(17)
#define SELECT_EDGE BIT(18)
#define SELECT_ENABLE BIT(22)
#define SELECT_INVERT BIT(23)
#define AMD_GUEST_ONLY 1 /* in bits 40 and 41 */

#define INTEL_CYCLES 0x003c
#define FAST_RATE ((uint64_t)MODEL_FAST_RATE * MODEL_ONE)

/* A code is the unit mask and the event number, as in a raw config. */
struct rate {
	uint64_t code, rate;
};

static const struct rate intel_rates[] = {
	{ 0x00c0, MODEL_ONE }, /* instructions */
	{ INTEL_CYCLES, 2 * MODEL_ONE },
	{ 0x013c, MODEL_ONE }, /* reference cycles, like the TSC under icount */
	{ 0x023c, MODEL_ONE }, /* those in which no sibling thread ran */
	{ 0x01a4, 12 * MODEL_ONE }, /* slots */
	{ 0x00c4, MODEL_ONE / 4 }, /* branches */
	{ 0x00c5, MODEL_ONE / 128 }, /* branch misses */
	{ 0x4f2e, MODEL_ONE / 16 }, /* cache references */
	{ 0x412e, MODEL_ONE / 64 }, /* cache misses */
	{},
};

/* Of Skylake's 8 slots in a nanosecond. */
static const struct rate skylake_rates[] = {
	{ 0x02c2, 3 * MODEL_ONE }, /* retired */
	{ 0x010e, 4 * MODEL_ONE }, /* issued */
	{ 0x019c, 2 * MODEL_ONE }, /* not delivered by the front end */
	{},
};

static const struct rate amd_rates[] = {
	{ 0x00c0, MODEL_ONE }, /* instructions */
	{ 0x0076, 2 * MODEL_ONE }, /* cycles */
	{ 0x00c2, MODEL_ONE / 4 }, /* branches */
	{ 0x00c3, MODEL_ONE / 128 }, /* branch misses */
	{ 0xf000000ff, 0 }, /* the upper half of a pair of counters */
	{},
};

static const struct rate tireless_rates[] = {
	{ MODEL_EVENT_CLOCK, MODEL_ONE },
	{ MODEL_EVENT_FAST, FAST_RATE },
	{},
};

static const struct rate *rate_find(const struct rate *rates, uint64_t select)
{
	for (; rates->code; rates++) {
		if (rates->code == (select & 0xf0000ffff))
			return rates;
	}
	return NULL;
}

/* Any event without a listed rate gets one of its own, from all that perf can get wrong. */
static uint64_t rate_make_up(const struct core *core, uint64_t select, const uint64_t *extras)
{
	unsigned int event = extract64(select, 0, 8), umask = extract64(select, 8, 8);
	uint64_t extra = 0;

	if (model == ZEN4) {
		event |= extract64(select, 32, 4) << 8;
	} else if (event == 0xb7 || event == 0xbb || event == 0x2a || event == 0x2b) {
		/* The driver moves an offcore event to either register, so both count alike. */
		bool second = event == 0xbb || event == 0x2b || (core->is_atom && umask == 2);

		extra = extras[second ? OFFCORE_1 : OFFCORE_0];
		event = 0xb7;
		umask = 1;
	} else if (event == 0xc6) {
		extra = extras[FRONTEND];
	}
	extra += 7 * !!(select & SELECT_EDGE) + 11 * !!(select & SELECT_INVERT);
	return 1 + (event + 3 * umask + 5 * extract64(select, 24, 8) + extra) % 251;
}

/* While the CPU is in a mode that the event counts. */
uint64_t model_event_rate(const struct core *core, uint64_t select, const uint64_t *extras)
{
	const struct rate *known = rate_find(tireless_rates, select);

	if (!known && model == ZEN4) {
		known = rate_find(amd_rates, select);
	} else if (!known && !extract64(select, 24, 8)) {
		known = rate_find(intel_rates, select);
		if (!known && model == SKX)
			known = rate_find(skylake_rates, select);
	}
	if (known && known->code == INTEL_CYCLES && core->is_atom)
		return 3 * MODEL_ONE;
	return known ? known->rate : rate_make_up(core, select, extras);
}

static bool general_counter_runs(const struct core *core, uint64_t select)
{
	if (!(select & SELECT_ENABLE) ||
	    (model == ZEN4 && extract64(select, 40, 2) == AMD_GUEST_ONLY))
		return false;
	return rate_find(tireless_rates, select) || (core->mode == USER && select & SELECT_USER) ||
	       (core->mode == KERNEL && select & SELECT_KERNEL);
}

/* As the counter is programmed, and in the CPU's present mode. */
uint64_t model_counter_rate(const struct core *core, int counter)
{
	static const uint16_t fixed_events[] = { 0x00c0, INTEL_CYCLES, 0x013c, 0x01a4 };
	const struct registers *registers = &core->registers;
	bool fixed = counter >= FIRST_FIXED;
	uint64_t select = fixed ? fixed_events[counter - FIRST_FIXED] : registers->select[counter];

	if (!(registers->global_control & global_bit(counter)))
		return 0;
	if (fixed ? fixed_control_of(core, counter) & core->mode :
		    general_counter_runs(core, select))
		return model_event_rate(core, select, registers->extra);
	return 0;
}

/* Of all slots: retiring, bad speculation, front end, back end, and then a part of each. */
int model_topdown_percent(enum mode mode, int kind)
{
	static const int percent[][NR_TOPDOWN] = {
		[KERNEL] = { 10, 20, 30, 40, 5, 10, 20, 30 },
		[USER] = { 40, 10, 20, 30, 10, 5, 10, 20 },
	};

	return percent[mode][kind];
}
