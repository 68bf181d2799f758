// SPDX-License-Identifier: LGPL-2.1-or-later
/* Unpacking the charges of a compact stream. They may come from a file, so none is trusted. */
#include "record/charges.h"
#include "util/cpus.h"

/* Whether its ticks share their words. */
static bool charge_is_idle(const struct perfgroup_charge *packed)
{
	return packed->ticks > 1 &&
	       (packed->flags & (PERFGROUP_CHARGE_EACH | PERFGROUP_CHARGE_WIDE)) !=
		       PERFGROUP_CHARGE_EACH;
}

static size_t charge_size(const struct perfgroup_charge *packed, size_t nr_values)
{
	if (packed->flags & PERFGROUP_CHARGE_WIDE)
		return sizeof(*packed) + nr_values * sizeof(struct charge_counts);
	return sizeof(*packed) + (packed->flags & PERFGROUP_CHARGE_EACH ? packed->ticks : 1) *
					 (1 + nr_values) * sizeof(*packed->words);
}

/**
 * charges_open() - start reading a payload, which is aligned to 8 bytes
 *
 * Return: false if it is damaged.
 */
bool charges_open(struct charges *charges, const void *payload, size_t size)
{
	const struct perfgroup_charges *head = payload;
	const char *end = (const char *)payload + size;

	if (size < sizeof(*head) || size - sizeof(*head) < head->nr_keys * sizeof(*head->keys) ||
	    head->nr_values > PERFGROUP_MAX_MEMBERS)
		return false;
	*charges = (struct charges){ head, (const char *)&head->keys[head->nr_keys], end, 0 };
	for (const char *at = charges->at; at < end;) {
		const struct perfgroup_charge *packed = (const void *)at;
		size_t left = end - at;

		if (left < sizeof(*packed) || left < charge_size(packed, head->nr_values) ||
		    packed->cpu < -1 || packed->cpu >= MAX_CPUS || !packed->ticks)
			return false;
		/* The idle task's account has no ancestors. */
		if (charge_is_idle(packed) && head->nr_keys > 1)
			return false;
		at += charge_size(packed, head->nr_values);
	}
	return true;
}

/**
 * charges_next() - unpack the next tick of a charge
 *
 * Return: false if there is none.
 */
bool charges_next(struct charges *charges, struct charge *charge)
{
	const struct perfgroup_charge *packed = (const void *)charges->at;
	size_t nr = charges->head->nr_values;
	const uint32_t *words;

	if (charges->at == charges->end)
		return false;
	charge->tick = charges->head->tick + packed->tick + charges->taken;
	charge->cpu = packed->cpu;
	words = packed->words + (charge_is_idle(packed) ? 0 : charges->taken * (1 + nr));
	charge->is_merged = packed->flags & PERFGROUP_CHARGE_MERGED;
	if (packed->flags & PERFGROUP_CHARGE_WIDE)
		memcpy(charge->values, packed->words, nr * sizeof(*charge->values));
	for (size_t i = 0; i < nr; i++) {
		struct charge_counts *value = &charge->values[i];

		if (!(packed->flags & PERFGROUP_CHARGE_WIDE))
			*value = (struct charge_counts){ words[1 + i], words[0], words[0] };
		if (!charge_is_idle(packed))
			continue;
		value->count = even_share(value->count, charges->taken, packed->ticks);
		value->enabled = even_share(value->enabled, charges->taken, packed->ticks);
		value->running = even_share(value->running, charges->taken, packed->ticks);
	}
	if (++charges->taken == packed->ticks) {
		charges->at += charge_size(packed, nr);
		charges->taken = 0;
	}
	return true;
}
