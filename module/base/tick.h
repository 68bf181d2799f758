/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_TICK_H
#define PG_BASE_TICK_H

#include "base/common.h"

/* Something to do at origin + n * interval. A CPU's ticks share one timer. */
struct pg_tick {
	struct list_head node;
	u64 deadline; /* U64_MAX while it is parked */
	u64 interval; /* @stride of the group's */
	u64 stride;
	u64 number; /* of such intervals up to @deadline */
	u64 cost_ns; /* of the last firing that was timed */
	u64 busy_ns;
	u64 paid_until; /* when its group's work will have been its share of the CPU's time */
	u64 charged_at; /* when @paid_until was last moved */
	u64 charged_ns; /* @busy_ns at that time */
	u64 rest_from, rest_to; /* @number before and after it last skipped ticks to rest */
	int cpu; /* -1 while stopped */
	bool parked; /* started, but waiting for pg_tick_resume() */
	/* Hard IRQ, under the CPU's timer lock. Returns false to park the tick. */
	bool (*fire)(struct pg_tick *tick, u64 number, u64 now);
};

struct pg_tick_state {
	bool running;
	u64 passed; /* the last tick that has fired or never will; U64_MAX while parked */
	u64 busy_ns;
};

void pg_tick_setup(struct pg_tick *tick, bool (*fire)(struct pg_tick *, u64, u64));
int pg_tick_start(struct pg_tick *tick, struct pg_common *common, int cpu);
void pg_tick_resume(struct pg_tick *tick, struct pg_common *common, u64 now);
void pg_tick_charge(struct pg_tick *tick, u64 ns);
void pg_tick_stop(struct pg_tick *tick);
struct pg_tick_state pg_tick_state(struct pg_tick *tick);

u64 pg_tick_charge_cpu(u64 began, u64 ns);
void pg_tick_init(void);
void pg_tick_cpu_online(unsigned int cpu);
void pg_tick_cpu_offline(unsigned int cpu);
unsigned int pg_tick_cpu_epoch(unsigned int cpu);
unsigned int pg_tick_host_epoch(void);

static inline bool pg_epoch_is_online(unsigned int epoch)
{
	return epoch & 1;
}

#endif
