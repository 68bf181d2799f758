// SPDX-License-Identifier: GPL-2.0-only
/* The MSRs beside the core's PMU: energy (RAPL), idle time, frequency, and cache monitoring (RDT). */
#include "model.h"

enum {
	MPERF = 0xe7,
	APERF,
	PERF_CAPABILITIES = 0x345,
	CORE_C6_RESIDENCY = 0x3fd,
	INTEL_ENERGY_UNIT = 0x606,
	INTEL_PACKAGE_ENERGY = 0x611,
	INTEL_DRAM_ENERGY = 0x619,
	RDT_SELECT = 0xc8d,
	RDT_COUNTER,
	RDT_ASSOCIATION,
};

#define AMD_ENERGY_UNIT 0xc0010299
#define AMD_PACKAGE_ENERGY 0xc001029b

#define CAN_WRITE_WIDE BIT(13)
#define HAS_TOPDOWN BIT(15)
#define ENERGY_SHIFT 14 /* a unit is 2^-14 J */
#define SERVER_DRAM_SHIFT 16 /* what Skylake has instead for its memory */
#define RDT_ERROR BIT_ULL(63)

enum {
	RDT_OCCUPANCY = 1,
	RDT_TOTAL_BYTES,
	RDT_LOCAL_BYTES,
};

/* For each package and monitoring id. */
static struct usage {
	uint64_t busy_ns;
	int64_t last_busy;
} usages[MAX_CPUS][NR_RMIDS];

/* The core has just been busy for @ns. */
void model_package_charge(const struct core *core, uint64_t ns)
{
	struct usage *usage = &usages[core->package][core->registers.rmid % NR_RMIDS];

	usage->busy_ns += ns;
	usage->last_busy = core->now;
}

static uint64_t core_busy_ns(const struct core *core)
{
	return core->truth[MODEL_KERNEL_NS] + core->truth[MODEL_USER_NS];
}

/* Brings the whole package up to the core's time, and returns the busy time of all its cores. */
static uint64_t package_advance(const struct core *core)
{
	uint64_t busy_ns = 0;

	for (struct core *other = model_cores; other < model_cores + MAX_CPUS; other++) {
		if (other->cpu && other->package == core->package) {
			model_advance(other, core->now);
			busy_ns += core_busy_ns(other);
		}
	}
	return busy_ns;
}

/* It takes @idle_watts, and @busy_watts more for each busy CPU. It starts 100 J short of wrapping. */
static uint32_t energy_read(const struct core *core, double idle_watts, double busy_watts,
			    int shift)
{
	double joules = (core->now * idle_watts + package_advance(core) * busy_watts) / 1e9;

	return (int64_t)((joules - 100) * BIT(shift));
}

/*
 * While it runs, a monitoring id moves 4 bytes in a nanosecond, 3 of them local. For a second
 * afterwards it occupies 64 KiB times one more than its number.
 */
static uint64_t rdt_read(const struct core *core)
{
	uint64_t rmid = core->registers.rdt_select >> 32;
	const struct usage *usage = &usages[core->package][rmid % NR_RMIDS];

	package_advance(core);
	switch (rmid < NR_RMIDS ? core->registers.rdt_select & 0xff : 0) {
	case RDT_OCCUPANCY:
		if (!usage->busy_ns || core->now - usage->last_busy > NANOSECONDS_PER_SECOND)
			return 0;
		return (rmid + 1) * 65536 / RMID_UNIT;
	case RDT_TOTAL_BYTES:
		return extract64(usage->busy_ns * 4 / RMID_UNIT, 0, 24);
	case RDT_LOCAL_BYTES:
		return extract64(usage->busy_ns * 3 / RMID_UNIT, 0, 24);
	default:
		return RDT_ERROR;
	}
}

/* Returns whether the model has the MSR. Writes to those that only count are ignored. */
bool model_package_msr(struct core *core, uint32_t msr, uint64_t *value, bool write)
{
	switch (msr) {
	case RDT_SELECT:
		return access_plain(&core->registers.rdt_select, value, write);
	case RDT_ASSOCIATION:
		core->truth[MODEL_RMID_WRITES] += write;
		return access_plain(&core->registers.rmid, value, write);
	case RDT_COUNTER:
		core->truth[MODEL_RDT_READS]++;
		*value = rdt_read(core);
		return true;
	case PERF_CAPABILITIES:
		*value = CAN_WRITE_WIDE | (model == SPR ? HAS_TOPDOWN : 0);
		return true;
	case MPERF:
		*value = core_busy_ns(core);
		return true;
	case APERF:
		*value = core_busy_ns(core) * (core->is_atom ? 3 : 2);
		return true;
	case CORE_C6_RESIDENCY:
		*value = core->now - core_busy_ns(core);
		return true;
	case INTEL_ENERGY_UNIT:
	case AMD_ENERGY_UNIT:
		*value = 10 << 16 | ENERGY_SHIFT << 8 | 3; /* of time, energy and power */
		return true;
	case INTEL_PACKAGE_ENERGY:
	case AMD_PACKAGE_ENERGY:
		*value = energy_read(core, 20, 10, ENERGY_SHIFT);
		return true;
	case INTEL_DRAM_ENERGY:
		*value = model == ADL ?
				 0 :
				 energy_read(core, 5, 0,
					     model == SKX ? SERVER_DRAM_SHIFT : ENERGY_SHIFT);
		return true;
	default:
		return false;
	}
}
