/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_BASE_WORKER_H
#define PG_BASE_WORKER_H

#include <linux/irq_work.h>
#include <linux/workqueue.h>

/* How long samples are gathered: enough to fill datagrams, and to deliver within 100 ms. */
#define PG_BATCH_NS (40 * NSEC_PER_MSEC)

/* Whether a flush has several ticks of this interval, which may be 0 for none. */
static inline bool pg_ticks_are_batched(u64 interval)
{
	return interval && interval <= PG_BATCH_NS;
}

/*
 * A group has two jobs in process context. The flush delivers samples, and never
 * waits for long. The service does all that may: it makes events, and reads tasks.
 */
enum pg_request {
	PG_SERVICE, /* now: hotplug, a read that has to sleep, the sample limit */
	PG_FLUSH, /* soon: there are samples to deliver */
	PG_FLUSH_NOW, /* a piece is ready */
	PG_FLUSH_DEFERRED, /* the flush found the group locked, and leaves it to the service */
	PG_WATCH_WRAPS, /* a day has passed: the next service is to read the totals */
};

/* How code that must not wake anybody gets a group's work done. */
struct pg_worker {
	unsigned long requests;
	unsigned long flush_delay;
	struct irq_work irq;
	struct work_struct service;
	struct delayed_work flush;
	struct delayed_work watch; /* for multiplexing; it may wait like the service */
	struct delayed_work scan; /* for tasks that are starved; likewise */
};

int pg_worker_init(void);
void pg_worker_exit(void);
void pg_worker_setup(struct pg_worker *worker, u64 interval, work_func_t service, work_func_t flush,
		     work_func_t watch, work_func_t scan);
void pg_worker_accept(struct pg_worker *worker, enum pg_request request);
void pg_worker_defer_flush(struct pg_worker *worker);
void pg_worker_flush_after(struct pg_worker *worker, u64 ns);
void pg_worker_run_after(struct delayed_work *work, u64 ns);
void pg_worker_queue(struct work_struct *work);
void pg_worker_cancel(struct pg_worker *worker);

/* Asks for a job. Any context, NMI and under the runqueue lock included. */
static inline void pg_worker_request(struct pg_worker *worker, enum pg_request request)
{
	/* Pairs with pg_worker_accept(): it sees our samples, or we see its cleared bit. */
	smp_mb();
	if (test_bit(request, &worker->requests))
		return;
	/* irq_work queued on an offline CPU never runs; the hotplug callback asks instead. */
	preempt_disable();
	if (cpu_online(smp_processor_id()) && !test_and_set_bit(request, &worker->requests))
		irq_work_queue(&worker->irq);
	preempt_enable();
}

#endif
