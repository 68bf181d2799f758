// SPDX-License-Identifier: GPL-2.0-only
/*
 * Accounts in the compact feed. What happened is said once: which account ran, on which CPU, in
 * which tick, and what it counted. Ancestors are only named, and a reader adds the charges to each.
 * A sample is sent only for what that leaves out: a name, flags, states and estimates.
 */
#include <net/netlink.h>

#include "split/charges.h"
#include "split/report.h"

/* An account with more ancestors has its charges repeated for the rest. */
#define MAX_KEYS 256

static_assert(sizeof(struct pg_count) == 3 * sizeof(u64) && !offsetof(struct pg_count, count) &&
	      offsetof(struct pg_count, enabled) == sizeof(u64));

static bool entries_are_multiplexed(const struct pg_spec *spec, const struct pg_log_entry *entries)
{
	for (unsigned int i = 0; i < spec->nr_members; i++) {
		if (!pg_type_has_counters(spec->members[i].user.type))
			continue;
		for (const struct pg_log_entry *entry = entries; entry; entry = entry->next) {
			if (entry->counts[i].running != entry->counts[i].enabled)
				return true;
		}
	}
	return false;
}

static bool account_is_settled(const struct pg_spec *spec, const struct pg_account *account)
{
	for (unsigned int i = 0; i < spec->nr_members; i++) {
		if (!pg_scale_is_settled(&account->values[i].scale, &account->values[i].total))
			return false;
	}
	return true;
}

/**
 * pg_charges_introduce() - send the samples that have to come before an account's charges
 * @split: the split, whose totals have all the charges that have been sent
 * @flush: where to
 * @entries: the charges
 *
 * Under multiplexing, each account has a sample before them, for its spreads, and one from
 * pg_charges_finish(), for its scaled counts.
 */
void pg_charges_introduce(struct pg_split *split, struct pg_flush *flush,
			  const struct pg_log_entry *entries)
{
	const struct pg_spec *spec = &split->common->spec;
	bool multiplexed = entries_are_multiplexed(spec, entries);

	for (struct pg_account *account = entries->account; account;
	     account = pg_account_parent(split, account)) {
		bool estimated = list_empty(&account->estimated_node) &&
				 (multiplexed || !account_is_settled(spec, account));

		if (estimated)
			list_add_tail(&account->estimated_node, &split->estimated);
		else if (READ_ONCE(account->told) == split->news)
			continue;
		/* Pairs with pg_account_renamed(): the sample has the new name, or the next does. */
		xchg(&account->told, split->news);
		pg_account_restate(split, account, flush, entries->tick);
	}
}

/**
 * pg_charges_finish() - send the samples that end a flush
 * @split: the split, whose totals have all the charges that have been sent
 * @flush: where to
 */
void pg_charges_finish(struct pg_split *split, struct pg_flush *flush)
{
	struct pg_account *account, *next;

	list_for_each_entry_safe(account, next, &split->estimated, estimated_node) {
		list_del_init(&account->estimated_node);
		pg_account_restate(split, account, flush, account->tick);
		cond_resched();
	}
}

/* Whether @next is another idle tick like @first, so that their mean stands for each. */
static bool entries_are_alike(const struct pg_spec *spec, const struct pg_log_entry *first,
			      const struct pg_log_entry *next)
{
	for (unsigned int i = 0; i < spec->nr_members; i++) {
		if (next->counts[i].running != next->counts[i].enabled ||
		    first->counts[i].running != first->counts[i].enabled ||
		    (next->counts[i].count != first->counts[i].count && !pg_spec_is_clock(spec, i)))
			return false;
	}
	return true;
}

/*
 * Sums @first and the entries that can share its charge into the split's scratch counts: more of
 * its tick, or idle ticks that follow it. Returns the last of them.
 */
static noinline const struct pg_log_entry *entries_merge(struct pg_split *split,
							 const struct pg_log_entry *first)
{
	const struct pg_spec *spec = &split->common->spec;
	const struct pg_log_entry *last = first, *next;

	memcpy(split->counts, first->counts, spec->nr_members * sizeof(*first->counts));
	for (; (next = last->next) && next->cpu == first->cpu; last = next) {
		if (next->tick != first->tick &&
		    !(last->is_idle && next->is_idle && next->tick == last->tick + 1 &&
		      next->tick - first->tick < PERFGROUP_MAX_IDLE_TICKS &&
		      entries_are_alike(spec, first, next)))
			break;
		for (unsigned int i = 0; i < spec->nr_members; i++)
			pg_count_add(&split->counts[i], &next->counts[i]);
	}
	return last;
}

static size_t charge_max_size(unsigned int nr)
{
	return sizeof(struct perfgroup_charge) + nr * sizeof(struct pg_count);
}

/* Writes the words of a charge that is not wide. Returns false if they do not say it all. */
static __always_inline bool words_put(u32 *words, const struct pg_count *counts, unsigned int nr)
{
	u64 running = counts->running, wide = running, unlike = 0;

	*words++ = running;
	for (const struct pg_count *end = counts + nr; counts < end; counts++) {
		*words++ = counts->count;
		wide |= counts->count;
		unlike |= (counts->enabled ^ running) | (counts->running ^ running);
	}
	return wide <= U32_MAX && !unlike;
}

/*
 * Adds to a charge of one tick the next ticks of its CPU, while they follow each other and fit
 * before @limit. Moves *@last on to the last of their entries, and returns the end of their words.
 */
static void *charge_continue(struct perfgroup_charge *charge, const struct pg_log_entry **last,
			     unsigned int nr, const void *limit)
{
	const struct pg_log_entry *entry = *last, *next;
	u32 *words = &charge->words[1 + nr];
	unsigned int ticks = 1;

	while ((next = entry->next) && next->tick == entry->tick + 1 && next->cpu == entry->cpu &&
	       !next->is_idle && ticks < U8_MAX && (void *)words <= limit &&
	       words_put(words, next->counts, nr)) {
		entry = next;
		words += 1 + nr;
		ticks++;
	}
	if (ticks > 1)
		charge->flags |= PERFGROUP_CHARGE_EACH;
	charge->ticks = ticks;
	*last = entry;
	return words;
}

/* Appends as many charges as fit, from @entry on. Returns the first that did not, or NULL. */
static const struct pg_log_entry *charges_put(struct pg_split *split, struct pg_batch *batch,
					      const struct pg_log_entry *entry, u64 base)
{
	unsigned int nr = split->common->spec.nr_members, nr_charges = 0;
	struct sk_buff *skb = batch->datagram.skb;
	void *first = skb_tail_pointer(skb), *at = first;
	void *limit = first + skb_tailroom(skb) - charge_max_size(nr);
	u64 earliest = batch->stream->passed + 1, latest = 0;

	for (; entry && at <= limit; entry = entry->next) {
		const struct pg_count *counts = entry->counts;
		u64 tick = max(entry->tick, earliest);
		struct perfgroup_charge *charge = at;

		charge->tick = tick - base;
		charge->cpu = entry->cpu;
		charge->ticks = 1;
		charge->flags = entry->is_merged ? PERFGROUP_CHARGE_MERGED : 0;
		if (entry->next && (entry->is_idle || entry->next->tick == entry->tick)) {
			entry = entries_merge(split, entry);
			counts = split->counts;
			charge->ticks += max(entry->tick, earliest) - tick;
		}
		if (!words_put(charge->words, counts, nr)) {
			charge->flags |= PERFGROUP_CHARGE_WIDE;
			memcpy(charge->words, counts, nr * sizeof(*counts));
			at += charge_max_size(nr);
		} else if (charge->ticks == 1 && entry->tick == tick) {
			at = charge_continue(charge, &entry, nr, limit);
		} else {
			at = &charge->words[1 + nr];
		}
		nr_charges += charge->ticks;
		latest = max(latest, entry->tick);
	}
	skb_put(skb, at - first);
	pg_batch_count(batch, nr_charges, split->common->spec.interval ? max(latest, earliest) : 0);
	return entry;
}

/*
 * Sends one attribute: charges from @entry on, for @account and the ancestors that @head counts.
 * Returns the first entry that is left, or NULL.
 */
static const struct pg_log_entry *charges_put_attribute(struct pg_split *split,
							struct pg_batch *batch,
							struct perfgroup_charges *head,
							struct pg_account *account,
							const struct pg_log_entry *entry)
{
	size_t size = struct_size(head, keys, head->nr_keys);
	struct sk_buff *skb =
		pg_batch_make_room(batch, nla_total_size(size + charge_max_size(head->nr_values)));
	struct nlattr *attr = skb ? __nla_reserve(skb, PERFGROUP_A_CHARGES, size) : NULL;

	for (unsigned int n = 0; n < head->nr_keys; n++) {
		account = n ? pg_account_parent(split, account) : account;
		account->datagram[batch->feed] = batch->datagram.number;
		if (attr)
			memcpy(nla_data(attr) + struct_size(head, keys, n), &account->id,
			       sizeof(u64));
	}
	if (!attr) {
		for (; entry; entry = entry->next)
			pg_batch_count(batch, 1, entry->tick);
		return NULL;
	}
	head->time_ns = pg_split_stamp(split, batch->now);
	head->tick = max(entry->tick, batch->stream->passed + 1);
	memcpy(nla_data(attr), head, sizeof(*head));
	entry = charges_put(split, batch, entry, head->tick);
	nla_nest_end(skb, attr);
	return entry;
}

/**
 * pg_charges_send() - send an account's charges
 * @split: the split
 * @flush: where to
 * @entries: the charges, which have been introduced
 */
void pg_charges_send(struct pg_split *split, struct pg_flush *flush,
		     const struct pg_log_entry *entries)
{
	struct pg_account *account = entries->account, *rest;
	struct perfgroup_charges head = {
		.cpu = account->cpu,
		.source = account->source,
		.nr_values = split->common->spec.nr_members,
	};

	for (; account; account = rest, head.flags = PERFGROUP_CHARGES_ANCESTORS) {
		const struct pg_log_entry *entry = entries;

		rest = account;
		for (head.nr_keys = 0; rest && head.nr_keys < MAX_KEYS; head.nr_keys++)
			rest = pg_account_parent(split, rest);
		while (entry)
			entry = charges_put_attribute(split, &flush->compact, &head, account,
						      entry);
		cond_resched();
	}
}
