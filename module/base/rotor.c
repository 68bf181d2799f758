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
#include <linux/rculist.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <trace/events/timer.h>

#include "base/compat.h"
#include "base/limits.h"
#include "base/perf.h"
#include "base/perf_rotation.h"
#include "base/rotor.h"
#include "base/tick.h"
#include "base/tracepoints.h"

/* What an interrupt costs beyond its handler. */
#define IRQ_OVERHEAD_NS (2 * NSEC_PER_USEC)

/* A thrifty rotor takes one part in so many of a CPU's time, beyond what perf's own grid would. */
#define THRIFT_PARTS 700

/* The cost of a rotation is a moving mean over about so many. */
#define COST_MEMORY 16

/* After this many rotations that found it idle, a CPU is woken only as often as perf would. */
#define IDLE_ROTATIONS 128U

/* After this many, one rotation that finds it busy does not end that. */
#define LONG_IDLE_ROTATIONS (IDLE_ROTATIONS * 3 / 2)

/*
 * Each draw serves this many rotations. Single draws would even out over a round of all the
 * events, and a load with the period of that round would stay in step with it for long.
 */
#define ROTATIONS_PER_DRAW 4

/* One rotor's wish for the timer of one PMU on one CPU. */
struct rotor_timer {
	struct hlist_node on_cpu;
	struct list_head in_rotor;
	const struct hrtimer *timer; /* only to compare */
	const struct pg_rotor *rotor; /* likewise */
	u32 mean_ns;
	bool is_thrifty;
	struct rcu_head rcu;
};

struct rotor_cpu {
	struct hlist_head timers; /* read under RCU */
	/* The least mean that any rotor wants for @firing, by whether the rotor is thrifty. */
	u32 wishes[2];
	u32 cost_ns; /* of perf's handler */
	u32 turn_ns; /* the mean that was last chosen */
	unsigned int rotations, idle_rotations;
	u32 draw; /* the time between rotations, in 2^-20 of the mean */
	struct hrtimer *firing; /* the rotation timer whose handler is running */
	u64 began;
	struct rnd_state random;
};

static DEFINE_PER_CPU(struct rotor_cpu, rotor_cpus);
static DEFINE_MUTEX(rotors_lock); /* each CPU's timers, the count, and the probes */
static unsigned int nr_rotors; /* that are running */
static struct pg_probes probes;
static bool probes_were_attached;

/* Hard IRQ. Other PMUs than those of the rotors' groups stay on perf's grid. */
static noinline void rotor_claim(struct rotor_cpu *cpu, struct hrtimer *timer)
{
	struct rotor_timer *wish;

	cpu->wishes[false] = 0;
	cpu->wishes[true] = 0;
	rcu_read_lock();
	hlist_for_each_entry_rcu(wish, &cpu->timers, on_cpu) {
		u32 *least = &cpu->wishes[wish->is_thrifty];

		if (wish->timer == timer)
			*least = min_not_zero(*least, wish->mean_ns);
	}
	rcu_read_unlock();
	if (!cpu->wishes[false] && !cpu->wishes[true])
		return;
	cpu->firing = timer;
	cpu->began = ktime_get_ns();
}

/* The hrtimer_expire_entry probe, for every timer on the host. */
static void rotor_before_timer(void *data, struct hrtimer *timer, pg_expiry_time now)
{
	if (unlikely(pg_perf_is_rotation_timer(timer)))
		rotor_claim(this_cpu_ptr(&rotor_cpus), timer);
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

/* One rotation can take very long, if a hypervisor has taken the CPU away. */
static void rotor_note_cost(struct rotor_cpu *cpu, u64 took)
{
	u32 cost = cpu->cost_ns ?: min_t(u64, took, NSEC_PER_MSEC);

	took = min_t(u64, took, min_t(u32, 4 * cost, NSEC_PER_MSEC));
	WRITE_ONCE(cpu->cost_ns, (cost * (COST_MEMORY - 1) + (u32)took) / COST_MEMORY);
}

/* No group may slow the rotation of perf's other users, so this is perf's @own interval at most. */
static u64 rotor_choose_mean(const struct rotor_cpu *cpu, u64 own)
{
	u64 cost = THRIFT_PARTS * ((u64)cpu->cost_ns + IRQ_OVERHEAD_NS), mean = own;

	if (cpu->idle_rotations >= IDLE_ROTATIONS)
		return own;
	if (cpu->wishes[true])
		mean = max_t(u64, cpu->wishes[true], mul_u64_u64_div_u64(own, cost, own + cost));
	return min(min_not_zero(mean, (u64)cpu->wishes[false]), own);
}

/* Hard IRQ. */
static noinline void rotor_choose_next(struct rotor_cpu *cpu, struct hrtimer *timer)
{
	u64 own = pg_perf_rotation_interval(timer), now = ktime_get_ns(), mean, next, rested;

	cpu->firing = NULL;
	rotor_count_idleness(cpu);
	rotor_note_cost(cpu, now - cpu->began);
	mean = rotor_choose_mean(cpu, own);
	WRITE_ONCE(cpu->turn_ns, min_t(u64, mean, U32_MAX));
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

static bool rotor_has_timer(const struct pg_rotor *rotor, int cpu, const struct hrtimer *timer)
{
	struct rotor_timer *wish;

	rcu_read_lock();
	hlist_for_each_entry_rcu(wish, &per_cpu(rotor_cpus.timers, cpu), on_cpu) {
		if (wish->rotor == rotor && wish->timer == timer)
			break;
	}
	rcu_read_unlock();
	return wish;
}

/* Under rotors_lock. */
static int rotor_start(struct pg_rotor *rotor)
{
	int ret = nr_rotors ? 0 : rotors_attach();

	if (ret)
		return ret;
	nr_rotors++;
	INIT_LIST_HEAD(&rotor->timers);
	rotor->running = true;
	return 0;
}

/**
 * pg_rotor_add() - have perf rotate one more PMU at random on one CPU
 * @rotor: running or not
 * @cpu: the CPU
 * @timer: from pg_perf_rotation_timer()
 *
 * Return: 1, 0 if the rotor has that timer already, or a negative errno.
 */
int pg_rotor_add(struct pg_rotor *rotor, int cpu, const struct hrtimer *timer)
{
	struct rotor_timer *wish;
	int ret;

	if (rotor_has_timer(rotor, cpu, timer))
		return 0;
	wish = kmalloc_node(sizeof(*wish), PG_GFP, cpu_to_node(cpu));
	if (!wish)
		return -ENOMEM;
	*wish = (struct rotor_timer){ .timer = timer,
				      .rotor = rotor,
				      .mean_ns = rotor->mean_ns,
				      .is_thrifty = rotor->is_thrifty };
	mutex_lock(&rotors_lock);
	ret = rotor->running ? 0 : rotor_start(rotor);
	if (ret) {
		kfree(wish);
	} else {
		cpumask_set_cpu(cpu, rotor->cpus);
		list_add(&wish->in_rotor, &rotor->timers);
		hlist_add_head_rcu(&wish->on_cpu, &per_cpu(rotor_cpus.timers, cpu));
	}
	mutex_unlock(&rotors_lock);
	return ret ?: 1;
}

/**
 * pg_rotor_stop() - leave a rotor's timers to the other rotors, or to perf's grid
 * @rotor: running or not
 */
void pg_rotor_stop(struct pg_rotor *rotor)
{
	struct rotor_timer *wish, *next;

	if (!rotor->running)
		return;
	mutex_lock(&rotors_lock);
	list_for_each_entry_safe(wish, next, &rotor->timers, in_rotor) {
		hlist_del_rcu(&wish->on_cpu);
		kfree_rcu(wish, rcu);
	}
	rotor->running = false;
	cpumask_clear(rotor->cpus);
	if (!--nr_rotors)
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
 * pg_rotor_pace() - find how a rotor's CPUs have lately been rotating
 * @rotor: running
 *
 * Return: their means, or zeroes if none has rotated yet.
 */
struct pg_pace pg_rotor_pace(const struct pg_rotor *rotor)
{
	u64 turns = 0, costs = 0;
	int cpu, nr = 0;

	for_each_cpu(cpu, rotor->cpus) {
		u32 turn = READ_ONCE(per_cpu(rotor_cpus.turn_ns, cpu));

		turns += turn;
		costs += READ_ONCE(per_cpu(rotor_cpus.cost_ns, cpu));
		nr += !!turn;
	}
	if (!nr)
		return (struct pg_pace){};
	return (struct pg_pace){ div_u64(turns, nr), div64_u64(costs << 16, turns + costs + 1) };
}

/**
 * pg_rotors_exit() - wait until no probe is running, before the module is unloaded
 */
void pg_rotors_exit(void)
{
	if (probes_were_attached)
		tracepoint_synchronize_unregister();
}
