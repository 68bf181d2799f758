// SPDX-License-Identifier: GPL-2.0-only
/* A CPU's counters as time passes, and their overflow interrupt. */
#include "model.h"

#include "hw/boards.h"
#include "hw/i386/apic_internal.h"
#include "qemu/seqlock.h"
#include "softmmu/timers-state.h"

#define SELECT_INTERRUPT BIT(20)
#define FIXED_INTERRUPT BIT(3)
#define GLOBAL_TOPDOWN BIT_ULL(48)

enum model model;
struct core model_cores[MAX_CPUS];

static QemuMutex lock; /* of all cores, and of @could_do_io */
static uint32_t could_do_io;
static int skid_ns, cost_ns;

static void model_configure(void)
{
	static const char *const names[] = {
		[SKX] = "skx", [SPR] = "spr", [ADL] = "adl", [ZEN4] = "zen4"
	};

	while (g_strcmp0(getenv("PMU_MODEL"), names[model])) {
		if (++model == ARRAY_SIZE(names)) {
			fputs("PMU_MODEL must be skx, spr, adl or zen4\n", stderr);
			exit(1);
		}
	}
	skid_ns = atoi(getenv("PMU_SKID") ?: "");
	cost_ns = atoi(getenv("PMU_COST") ?: "");
	qemu_mutex_init(&lock);
	model_sleep_init();
}

static bool counter_interrupts(const struct core *core, int counter)
{
	return counter < FIRST_FIXED ? core->registers.select[counter] & SELECT_INTERRUPT :
				       fixed_control_of(core, counter) & FIXED_INTERRUPT;
}

static void counter_add(struct core *core, int counter, uint64_t more)
{
	struct registers *registers = &core->registers;

	if (counter == SLOTS_COUNTER && registers->global_control & GLOBAL_TOPDOWN) {
		for (int kind = 0; kind < NR_TOPDOWN; kind++)
			registers->topdown[kind] +=
				more * model_topdown_percent(core->mode, kind) / 100;
	}
	registers->count[counter] += more;
	if (registers->count[counter] < COUNTER_WRAP)
		return;
	registers->count[counter] %= COUNTER_WRAP;
	registers->global_status |= global_bit(counter);
	if (counter_interrupts(core, counter))
		core->interrupt_at = MIN(core->interrupt_at, core->now + skid_ns);
}

/* Counts up to @now, in the mode that the CPU has been in. */
void model_advance(struct core *core, int64_t now)
{
	int64_t ns = now - core->now;

	if (ns <= 0)
		return;
	core->now = now;
	if (core->mode != HALTED) {
		core->truth[core->mode == USER ? MODEL_USER_NS : MODEL_KERNEL_NS] += ns;
		model_package_charge(core, ns);
	}
	for (int counter = 0; counter < NR_COUNTERS; counter++)
		counter_add(core, counter, ns * model_counter_rate(core, counter));
}

/* A timer that is too early does no harm, so it is only ever brought forward. */
static void core_set_timer(struct core *core)
{
	int64_t at = core->interrupt_at;

	for (int counter = 0; counter < NR_COUNTERS; counter++) {
		uint64_t left = COUNTER_WRAP - core->registers.count[counter];
		uint64_t rate =
			counter_interrupts(core, counter) ? model_counter_rate(core, counter) : 0;

		if (rate)
			at = MIN(at, core->now + (int64_t)DIV_ROUND_UP(left, rate));
	}
	if (at < core->timer_at) {
		core->timer_at = at;
		timer_mod(core->timer, at);
	}
}

/* Intel's APIC masks the interrupt as it delivers it, until the handler unmasks it. */
static void core_interrupt(struct core *core)
{
	uint32_t *entry = &APIC_COMMON(X86_CPU(core->cpu)->apic_state)->lvt[APIC_LVT_PERFORM];

	core->interrupt_at = NEVER;
	if (*entry & APIC_LVT_MASKED || extract32(*entry, 8, 3) != APIC_DM_NMI)
		return;
	if (model != ZEN4)
		*entry |= APIC_LVT_MASKED;
	core->truth[MODEL_OVERFLOW_NMIS]++;
	cpu_interrupt(core->cpu, CPU_INTERRUPT_NMI);
}

static void core_timer_expired(void *data)
{
	struct core *core = data;

	qemu_mutex_lock(&lock);
	model_advance(core, qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL));
	if (core->interrupt_at <= core->now)
		core_interrupt(core);
	core->timer_at = NEVER;
	core_set_timer(core);
	qemu_mutex_unlock(&lock);
}

/* Locks the model, and brings a CPU's counters up to now. */
struct core *model_enter(CPUX86State *env)
{
	struct core *core = &model_cores[env_cpu(env)->cpu_index];

	qemu_mutex_lock(&lock);
	/* Under icount, QEMU lets only an instruction that does I/O read the clock. */
	if (current_cpu) {
		could_do_io = current_cpu->can_do_io;
		current_cpu->can_do_io = 1;
	}
	model_advance(core, qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL));
	return core;
}

void model_leave(struct core *core)
{
	core_set_timer(core);
	if (current_cpu)
		current_cpu->can_do_io = could_do_io;
	qemu_mutex_unlock(&lock);
}

void model_count_access(struct core *core, enum model_truth kind)
{
	core->truth[kind]++;
	if (!cost_ns)
		return;
	qatomic_add(&timers_state.qemu_icount_bias, cost_ns);
	/* A timer may now be due. */
	cpu_exit(core->cpu);
}

/* The privilege level may have changed, or the CPU may have halted or woken. */
void model_mode_may_change(CPUX86State *env)
{
	CPUState *cpu = env_cpu(env);
	enum mode mode = cpu->halted ? HALTED : env->hflags & HF_CPL_MASK ? USER : KERNEL;
	struct core *core;

	if (cpu != current_cpu || model_cores[cpu->cpu_index].mode == mode)
		return;
	core = model_enter(env);
	core->mode = mode;
	model_leave(core);
}

static void core_init(struct core *core, CPUX86State *env)
{
	core->cpu = env_cpu(env);
	core->package = env_archcpu(env)->socket_id;
	core->is_atom = model == ADL && 2 * core->cpu->cpu_index >= current_machine->smp.max_cpus;
	core->has_topdown = model == SPR || (model == ADL && !core->is_atom);
	core->nr_general = core->has_topdown ? 8 : model == SKX ? 4 : 6;
	core->nr_fixed = core->has_topdown ? 4 : model == ZEN4 ? 0 : 3;
	core->timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, core_timer_expired, core);
	core->timer_at = NEVER;
}

/* At power-on, when a CPU is brought online, and for the boot CPU after suspend. */
void model_reset(CPUX86State *env)
{
	struct core *core;

	assert(env_cpu(env)->cpu_index < MAX_CPUS);
	if (!model_cores->cpu)
		model_configure();
	core = &model_cores[env_cpu(env)->cpu_index];
	if (!core->cpu)
		core_init(core, env);
	model_enter(env);
	core->registers = (struct registers){ .global_control = BIT(core->nr_general) - 1 };
	core->mode = HALTED;
	core->interrupt_at = NEVER;
	model_leave(core);
}
