// SPDX-License-Identifier: GPL-2.0-only
/* The way from timers, overflows and task switches to process context. */
#include "base/compat.h"
#include "base/worker.h"

/* Services can sleep for long, and get hundreds of threads. Flushes do not, and share a few. */
static struct workqueue_struct *service_queue, *flush_queue;

/* Hard IRQ. */
static void worker_dispatch(struct irq_work *irq)
{
	struct pg_worker *worker = container_of(irq, struct pg_worker, irq);

	if (test_bit(PG_SERVICE, &worker->requests))
		queue_work(service_queue, &worker->service);
	if (test_bit(PG_FLUSH_NOW, &worker->requests))
		mod_delayed_work(flush_queue, &worker->flush, 0);
	else if (test_bit(PG_FLUSH, &worker->requests))
		queue_delayed_work(flush_queue, &worker->flush, worker->flush_delay);
}

/**
 * pg_worker_setup() - initialise a group's worker
 * @worker: zeroed
 * @interval: the group's, in ns
 * @service: what PG_SERVICE runs
 * @flush: what PG_FLUSH and PG_FLUSH_NOW run
 * @watch: what pg_worker_watch_after() runs
 * @scan: does the scan for waiting tasks
 */
void pg_worker_setup(struct pg_worker *worker, u64 interval, work_func_t service, work_func_t flush,
		     work_func_t watch, work_func_t scan)
{
	/* Slow ticks have nothing to be batched with but the same tick on other CPUs. */
	worker->flush_delay = interval > PG_BATCH_NS ? 1 : nsecs_to_jiffies(PG_BATCH_NS);
	worker->irq = IRQ_WORK_INIT_HARD(worker_dispatch);
	INIT_WORK(&worker->service, service);
	INIT_DELAYED_WORK(&worker->flush, flush);
	INIT_DELAYED_WORK(&worker->watch, watch);
	INIT_DELAYED_WORK(&worker->scan, scan);
}

/**
 * pg_worker_accept() - take on a request
 * @worker: the group's
 * @request: which
 *
 * Call it before doing the job, so that a request made meanwhile runs the job again.
 */
void pg_worker_accept(struct pg_worker *worker, enum pg_request request)
{
	clear_bit(request, &worker->requests);
	/* Pairs with pg_worker_request(). */
	smp_mb__after_atomic();
}

/**
 * pg_worker_defer_flush() - have the service do a flush
 * @worker: the group's
 *
 * Context: only the flush's own work, which pg_worker_cancel() ends before the service.
 */
void pg_worker_defer_flush(struct pg_worker *worker)
{
	set_bit(PG_FLUSH_DEFERRED, &worker->requests);
	queue_work(service_queue, &worker->service);
}

/**
 * pg_worker_flush_after() - have a flush run later, unless one is on its way
 * @worker: that of a locked group which is not dead
 * @ns: how much later
 */
void pg_worker_flush_after(struct pg_worker *worker, u64 ns)
{
	queue_delayed_work(flush_queue, &worker->flush, nsecs_to_jiffies(ns) + 1);
}

/**
 * pg_worker_run_after() - have the watch or the scan run
 * @work: that of a locked group which is not dead
 * @ns: after how long; a long wait ends when the CPU wakes for other timers anyway
 */
void pg_worker_run_after(struct delayed_work *work, u64 ns)
{
	unsigned long delay = nsecs_to_jiffies(ns);

	mod_delayed_work(service_queue, work,
			 delay > HZ ? round_jiffies_relative(delay) :
			 delay	    ?:
				      !!ns);
}

/**
 * pg_worker_queue() - run work that may sleep, before the module is unloaded
 * @work: the work
 */
void pg_worker_queue(struct work_struct *work)
{
	queue_work(service_queue, work);
}

/**
 * pg_worker_cancel() - wait for a group's jobs, and drop those that have not begun
 * @worker: the group's, to which nothing may make requests any more
 */
void pg_worker_cancel(struct pg_worker *worker)
{
	irq_work_sync(&worker->irq);
	cancel_delayed_work_sync(&worker->watch);
	cancel_delayed_work_sync(&worker->scan);
	cancel_delayed_work_sync(&worker->flush);
	cancel_work_sync(&worker->service);
}

/**
 * pg_worker_init() - make the workqueues
 *
 * Return: 0, or -ENOMEM.
 */
int pg_worker_init(void)
{
	/* With a thread for each busy group, the scheduler would give them nearly all the time. */
	int threads = min_t(int, num_present_cpus() + 1, WQ_DFL_ACTIVE);

	service_queue = alloc_workqueue("perfgroup", WQ_UNBOUND | WQ_SYSFS, 0);
	if (!service_queue)
		return -ENOMEM;
	flush_queue = alloc_workqueue("perfgroup_flush", WQ_UNBOUND | WQ_SYSFS, threads);
	if (flush_queue)
		return 0;
	destroy_workqueue(service_queue);
	return -ENOMEM;
}

/**
 * pg_worker_exit() - destroy the workqueues
 */
void pg_worker_exit(void)
{
	/* Groups that are still being freed use both queues. */
	flush_workqueue(service_queue);
	destroy_workqueue(flush_queue);
	destroy_workqueue(service_queue);
}
