// SPDX-License-Identifier: GPL-2.0-only
/*
 * Rotation at random times. Perf rotates multiplexed events on a fixed grid, so a
 * periodic load is seen by some of them always and by others never. Here perf still
 * does the rotating, from its own timer, but each time that has fired, its next expiry
 * is drawn at random. That takes no interrupt of ours, and the probes on the timers
 * are attached only while some group is multiplexed.
 */
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/prandom.h>
#include <linux/random.h>
#include <linux/sizes.h>
#include <trace/events/timer.h>

#include "base/compat.h"
#include "base/perf.h"
#include "base/rotor.h"
#include "base/tick.h"
#include "base/tracepoints.h"

/* What an interrupt costs beyond its handler. */
#define IRQ_OVERHEAD_NS (2 * NSEC_PER_USEC)

/* After this many rotations that found it idle, a CPU is woken only as often as perf would. */
#define IDLE_ROTATIONS 128U

/* After this many, one rotation that finds it busy does not end that. */
#define LONG_IDLE_ROTATIONS (IDLE_ROTATIONS * 3 / 2)

/*
 * Each draw serves this many rotations. Single draws would even out over a round of all the
 * events, and a load with the period of that round would stay in step with it for long.
 */
#define ROTATIONS_PER_DRAW 4

struct rotor_cpu {
	u32 mean_ns; /* the least that any rotor wants, or 0 */
	unsigned int rotations, idle_rotations;
	u32 draw; /* the time between rotations, in 2^-20 of the mean */
	struct hrtimer *firing; /* the rotation timer whose handler is running */
	u64 began;
	struct rnd_state random;
};

static DEFINE_PER_CPU(struct rotor_cpu, rotor_cpus);
static DEFINE_MUTEX(rotors_lock); /* the list, its rotors' CPUs, and the probes */
static LIST_HEAD(rotors);
static struct pg_probes probes;
static bool probes_were_attached;

/* The hrtimer_expire_entry probe, for every timer on the host. */
static void rotor_before_timer(void *data, struct hrtimer *timer, pg_expiry_time now)
{
	if (likely(!pg_perf_is_rotation_timer(timer)) || !this_cpu_read(rotor_cpus.mean_ns))
		return;
	this_cpu_write(rotor_cpus.firing, timer);
	this_cpu_ptr(&rotor_cpus)->began = ktime_get_ns();
}

/*
 * An idle CPU still does some housekeeping, the module's own included. One rotation that
 * finds it at that does not make it busy; a second one soon after does.
 */
static void rotor_count_idleness(struct rotor_cpu *cpu)
{
	if (is_idle_task(current))
		cpu->idle_rotations = min(cpu->idle_rotations + 1, LONG_IDLE_ROTATIONS);
	else if (cpu->idle_rotations == LONG_IDLE_ROTATIONS)
		cpu->idle_rotations = IDLE_ROTATIONS;
	else
		cpu->idle_rotations = 0;
}

/* Hard IRQ. */
static noinline void rotor_choose_next(struct rotor_cpu *cpu, struct hrtimer *timer)
{
	u64 own = pg_perf_rotation_interval(timer), mean = READ_ONCE(cpu->mean_ns);
	u64 now = ktime_get_ns(), next, rested;

	cpu->firing = NULL;
	rotor_count_idleness(cpu);
	/* No group may slow the rotation of perf's other users. */
	if (!mean || mean > own || cpu->idle_rotations >= IDLE_ROTATIONS)
		mean = own;
	/* Evenly from a tenth of the mean to 1.9 times it. */
	if (!(cpu->rotations++ % ROTATIONS_PER_DRAW))
		cpu->draw = SZ_1M / 10 + prandom_u32_state(&cpu->random) % (SZ_1M * 9 / 5);
	next = now + mul_u64_u32_shr(mean, cpu->draw, 20);
	/* A CPU that has to rest does so for perf's own interval at most. */
	rested = min(pg_tick_charge_cpu(cpu->began, now - cpu->began + IRQ_OVERHEAD_NS), now + own);
	pg_perf_set_next_rotation(timer, max(next, rested));
}

/* The hrtimer_expire_exit probe. Any other timer may have been freed by its handler. */
static void rotor_after_timer(void *data, struct hrtimer *timer)
{
	if (unlikely(timer == this_cpu_read(rotor_cpus.firing)))
		rotor_choose_next(this_cpu_ptr(&rotor_cpus), timer);
}

static void rotors_update_cpus(const struct cpumask *cpus)
{
	struct pg_rotor *rotor;
	int cpu;

	for_each_cpu(cpu, cpus) {
		u32 least = 0;

		list_for_each_entry(rotor, &rotors, node) {
			if (cpumask_test_cpu(cpu, rotor->cpus))
				least = min_not_zero(least, rotor->mean_ns);
		}
		WRITE_ONCE(per_cpu(rotor_cpus.mean_ns, cpu), least);
	}
}

static void rotors_detach(void)
{
	pg_probes_detach(&probes);
	probes.nr = 0;
}

static int rotors_attach(void)
{
	int cpu, ret;

	for_each_possible_cpu(cpu) {
		struct rotor_cpu *state = per_cpu_ptr(&rotor_cpus, cpu);

		if (!probes_were_attached)
			prandom_seed_state(&state->random, get_random_u64());
		/* The last detach may have come between the two probes. */
		WRITE_ONCE(state->firing, NULL);
	}
	probes_were_attached = true;
	ret = pg_probe_attach(&probes, hrtimer_expire_exit, rotor_after_timer, &probes);
	ret = ret ?: pg_probe_attach(&probes, hrtimer_expire_entry, rotor_before_timer, &probes);
	if (ret)
		rotors_detach();
	return ret;
}

/**
 * pg_rotors_are_allowed() - whether this kernel, and the module's parameter, allow rotors
 *
 * Return: true if so.
 */
bool pg_rotors_are_allowed(void)
{
	return pg_perf_can_rotate() && READ_ONCE(pg_allow_rotation);
}

/**
 * pg_rotor_start() - have perf rotate at random on some more CPUs
 * @rotor: running or not
 * @cpus: the CPUs
 *
 * Return: 0 or a negative errno.
 */
int pg_rotor_start(struct pg_rotor *rotor, const struct cpumask *cpus)
{
	int ret = 0;

	if (rotor->running && cpumask_subset(cpus, rotor->cpus))
		return 0;
	mutex_lock(&rotors_lock);
	if (list_empty(&rotors))
		ret = rotors_attach();
	if (!ret) {
		if (!rotor->running)
			list_add(&rotor->node, &rotors);
		rotor->running = true;
		cpumask_or(rotor->cpus, rotor->cpus, cpus);
		rotors_update_cpus(cpus);
	}
	mutex_unlock(&rotors_lock);
	return ret;
}

/**
 * pg_rotor_stop() - leave a rotor's CPUs to the other rotors, or to perf's grid
 * @rotor: running or not
 */
void pg_rotor_stop(struct pg_rotor *rotor)
{
	if (!rotor->running)
		return;
	mutex_lock(&rotors_lock);
	list_del(&rotor->node);
	rotor->running = false;
	rotors_update_cpus(rotor->cpus);
	cpumask_clear(rotor->cpus);
	if (list_empty(&rotors))
		rotors_detach();
	mutex_unlock(&rotors_lock);
}

/**
 * pg_rotor_is_idle() - whether all of a rotor's CPUs have been idle for long
 * @rotor: running
 *
 * Return: true if so, as of a moment ago.
 */
bool pg_rotor_is_idle(const struct pg_rotor *rotor)
{
	int cpu;

	for_each_cpu(cpu, rotor->cpus) {
		if (READ_ONCE(per_cpu(rotor_cpus.idle_rotations, cpu)) < IDLE_ROTATIONS)
			return false;
	}
	return true;
}

/**
 * pg_rotors_exit() - wait until no probe is running, before the module is unloaded
 */
void pg_rotors_exit(void)
{
	if (probes_were_attached)
		tracepoint_synchronize_unregister();
}
