// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * How much of the machine a row covers: #num_cpus, #num_cores and their like. They come from the
 * description alone, so a row has the same wherever and whenever it is read.
 */
#include <math.h>

#include "metric/row_facts.h"

struct machine_cpu {
	int id;
	bool is_counted;
	uint64_t place[NR_TOPOLOGY_LEVELS];
};

static int compare_cpus(const void *first, const void *second)
{
	const struct machine_cpu *a = first, *b = second;

	return compare_u64(a->place[PER_CORE], b->place[PER_CORE]);
}

/**
 * machine_init() - take the CPUs from @desc, which has to outlive @machine
 */
void machine_init(struct context *ctx, struct machine *machine, const struct description *desc)
{
	const struct topology *topology = &desc->topology;
	struct cpus counted;

	*machine = (struct machine){
		.desc = desc,
		.counts_all_tasks = description_find_cpus(desc, &counted) && !desc->split,
	};
	for (int id = 0; id < (int)topology->nr; id++) {
		struct machine_cpu cpu = { .id = id, .is_counted = cpus_has(&counted, id) };

		if (!topology->cpus[id].core)
			continue;
		for (enum topology_level level = PER_SOCKET; level < NR_TOPOLOGY_LEVELS; level++)
			cpu.place[level] = topology_place(topology, id, level, false);
		PUSH(ctx, machine->cpus, machine->nr, cpu);
	}
	if (machine->nr)
		qsort(machine->cpus, machine->nr, sizeof(*machine->cpus), compare_cpus);
}

static bool cpu_is_in_row(const struct machine_cpu *cpu, struct row_cpus row)
{
	if (row.place)
		return cpu->is_counted && cpu->place[place_level(row.place)] == row.place;
	return row.cpu >= 0 ? cpu->id == row.cpu : cpu->is_counted;
}

/* Passes the CPUs that share a unit of @level with *@cpu. Returns whether the row has one. */
static bool machine_pass_unit(const struct machine *machine, const struct machine_cpu **cpu,
			      enum topology_level level, struct row_cpus row)
{
	const struct machine_cpu *first = *cpu, *end = machine->cpus + machine->nr;
	bool is_in_row = false;

	do
		is_in_row |= cpu_is_in_row((*cpu)++, row);
	while (level && *cpu < end && (*cpu)->place[level] == first->place[level]);
	return is_in_row;
}

static double count_or_nan(size_t count)
{
	return count ? (double)count : NAN;
}

/**
 * row_facts_fill() - set the facts from FACT_CPUS to FACT_CORE_WIDE, for a @row
 * @reach: PER_HOST for events that count for their CPU alone. Otherwise they count for a whole
 *	unit of this level, such as a socket, and so the row covers all CPUs of that.
 *
 * A number that the description does not tell is a NaN.
 */
void row_facts_fill(double facts[NR_ROW_FACTS], const struct machine *machine, struct row_cpus row,
		    enum topology_level reach)
{
	const struct machine_cpu *cpu = machine->cpus, *end = cpu + machine->nr, *last = NULL;
	size_t cpus = 0, units[NR_TOPOLOGY_LEVELS] = {}, on_its_cores = 0;
	bool is_host;

	while (cpu < end) {
		const struct machine_cpu *first = cpu;

		if (!machine_pass_unit(machine, &cpu, reach, row))
			continue;
		for (; first < cpu; last = first++, cpus++) {
			for (enum topology_level level = PER_SOCKET; level <= PER_CORE; level++)
				units[level] += !last || first->place[level] != last->place[level];
		}
	}
	for (cpu = machine->cpus; cpu < end;) {
		const struct machine_cpu *first = cpu;

		if (machine_pass_unit(machine, &cpu, reach ?: PER_CORE, row))
			on_its_cores += cpu - first;
	}
	is_host = cpus == machine->nr && !row.place && row.cpu < 0;
	facts[FACT_CPUS] = count_or_nan(is_host ? machine->desc->nr_present : cpus);
	facts[FACT_CPUS_ONLINE] = count_or_nan(cpus);
	facts[FACT_CORES] = count_or_nan(units[PER_CORE]);
	facts[FACT_DIES] = count_or_nan(units[PER_DIE]);
	facts[FACT_PACKAGES] = count_or_nan(units[PER_SOCKET]);
	facts[FACT_CORE_WIDE] = machine->counts_all_tasks && cpus && cpus == on_its_cores;
}
