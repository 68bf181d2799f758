/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MODEL_H
#define MODEL_H

/*
 * x86's counter MSRs for QEMU's TCG, so that the kernel's own drivers can run. Every count is a
 * known rate times the virtual nanoseconds for which the CPU was not halted.
 *
 * From the environment: PMU_MODEL is the CPU, PMU_SKID delays each overflow interrupt by so many
 * nanoseconds, and each access to the PMU takes PMU_COST of them, as when a hypervisor traps it.
 */

#include "qemu/osdep.h"
#include "qemu/timer.h"
#include "cpu.h"
#include "hooks.h"
#include "truth.h"

#define MAX_CPUS 64
#define COUNTER_BITS 48
#define COUNTER_WRAP (MODEL_ONE * BIT_ULL(COUNTER_BITS))
#define FIRST_FIXED 8 /* counters below this are general ones */
#define SLOTS_COUNTER (FIRST_FIXED + 3)
#define NR_COUNTERS (FIRST_FIXED + 4)
#define NR_TOPDOWN 8
#define NR_RMIDS 64
#define RMID_UNIT 4096 /* bytes */
#define NEVER INT64_MAX

enum model {
	SKX,
	SPR,
	ADL, /* the upper half of its CPUs are Atoms */
	ZEN4,
};

/* As bits, these are those of a fixed counter's control field. */
enum mode {
	HALTED,
	KERNEL,
	USER,
};

/* The MSRs that go with an event's config1. */
enum extra {
	OFFCORE_0,
	OFFCORE_1,
	LOAD_LATENCY,
	FRONTEND,
	NR_EXTRAS
};

/* What a reset clears. */
struct registers {
	uint64_t count[NR_COUNTERS]; /* in parts of MODEL_ONE */
	uint64_t select[FIRST_FIXED];
	uint64_t fixed_control;
	uint64_t global_control;
	uint64_t global_status;
	uint64_t extra[NR_EXTRAS];
	uint64_t topdown[NR_TOPDOWN]; /* the slots of each kind, like @count */
	uint64_t rmid; /* IA32_PQR_ASSOC */
	uint64_t rdt_select; /* IA32_QM_EVTSEL */
};

struct core {
	CPUState *cpu;
	struct registers registers;
	unsigned int nr_general, nr_fixed, package;
	bool is_atom, has_topdown;
	enum mode mode;
	int64_t now; /* the time up to which it has counted */
	int64_t interrupt_at; /* for an overflow that has happened, or NEVER */
	QEMUTimer *timer;
	int64_t timer_at;
	uint64_t truth[MODEL_NR_TRUTHS];
};

extern enum model model;
extern struct core model_cores[MAX_CPUS];

/* core.c. All else runs between model_enter() and model_leave(). */
struct core *model_enter(CPUX86State *env);
void model_leave(struct core *core);
void model_advance(struct core *core, int64_t now);
void model_count_access(struct core *core, enum model_truth kind);

/* rates.c */
uint64_t model_event_rate(const struct core *core, uint64_t select, const uint64_t *extras);
uint64_t model_counter_rate(const struct core *core, int counter);
int model_topdown_percent(enum mode mode, int kind);

/* package.c */
void model_package_charge(const struct core *core, uint64_t ns);
bool model_package_msr(struct core *core, uint32_t msr, uint64_t *value, bool write);

/* sleep.c */
void model_sleep_init(void);

/* A counter's bit in the global control and status registers. */
static inline uint64_t global_bit(int counter)
{
	return BIT_ULL(counter < FIRST_FIXED ? counter : 32 + counter - FIRST_FIXED);
}

static inline unsigned int fixed_control_of(const struct core *core, int counter)
{
	return extract64(core->registers.fixed_control, 4 * (counter - FIRST_FIXED), 4);
}

/* For an MSR that holds what is written to it. Returns true, for "this MSR exists". */
static inline bool access_plain(uint64_t *msr, uint64_t *value, bool write)
{
	if (write)
		*msr = *value;
	else
		*value = *msr;
	return true;
}

#endif
