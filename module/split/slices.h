/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SPLIT_SLICES_H
#define PG_SPLIT_SLICES_H

#include "base/ipi.h"
#include "split/accounts.h"

#define PG_CHARGE_BITS 7
#define PG_NR_CHARGES (1 << PG_CHARGE_BITS)

/* What one CPU has counted for one key, and has not yet passed on. */
struct pg_charge {
	u64 key; /* PG_KEY_NOBODY if the rest must be looked up again */
	struct pg_account *account; /* NULL if nobody wants the counts */
	bool refused; /* it should have an account of its own, so OTHER gets the counts too */
	struct pg_count counts[];
};

/* One CPU's part of a split. Under its source's lock. */
struct pg_slices {
	u64 key; /* of the running task; only this CPU uses it, and needs no lock */
	struct pg_charge *running; /* NULL if nobody wants that task's counts */
	struct pg_source *source; /* NULL if the CPU is not the group's */
	struct pg_split *split;
	struct pg_account *other;
	void *charges; /* by hash of the key */
	u32 charge_size;
	bool may_park; /* an isolated CPU, whose ticks stop while it runs no target */
	DECLARE_BITMAP(in_use, PG_NR_CHARGES); /* the charges that may hold counts */
	DECLARE_BITMAP(in_use_at_sync, PG_NR_CHARGES); /* after the last: the running one, if any */
	struct pg_queue log;
	struct pg_records taken; /* from @log; under the group's lock */
	struct pg_kick kick;
};

int pg_slices_alloc(struct pg_split *split, struct pg_refusal *refusal);
void pg_slices_free(struct pg_split *split);
void pg_slices_change(struct pg_slices *slices, struct task_struct *task, u64 key);
bool pg_slices_can_log(struct pg_slices *slices);
struct pg_count *pg_slices_log_for(struct pg_slices *slices, struct task_struct *task);
void pg_slices_rekey(struct pg_split *split);
void pg_slices_note_move(struct pg_split *split, struct task_struct *thread, bool wanted);
void pg_slices_release_accounts(struct pg_split *split, bool all);
void pg_slices_refuse(struct pg_split *split, struct pg_charge *charge, long error);

/* What each split's sched_switch probe comes to: under the runqueue lock, IRQs off. */
static __always_inline void pg_slices_switch(struct pg_split *split, struct task_struct *next,
					     u64 key)
{
	struct pg_slices *slices = this_cpu_ptr(split->slices);

	if (key != slices->key)
		pg_slices_change(slices, next, key);
}

#endif
