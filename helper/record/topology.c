// SPDX-License-Identifier: LGPL-2.1-or-later
/* The socket, die, core and node of each CPU: from sysfs, and to and from a description. */
#include <stdio.h>

#include "record/topology.h"
#include "util/cpus.h"
#include "util/files.h"

const char topology_names[NR_TOPOLOGY_LEVELS][8] = { "", "socket", "die", "core", "node" };

/* A node's number goes where a socket's would. */
static uint64_t place_of(uint64_t level, uint64_t socket, uint64_t die, uint64_t core)
{
	return ((level << PLACE_BITS | socket) << PLACE_BITS | die) << PLACE_BITS | core;
}

static unsigned int place_id(uint64_t place, enum topology_level level)
{
	return place >> (PER_CORE - level) * PLACE_BITS & PLACE_ID_UNKNOWN;
}

/**
 * place_label() - append perf's label, such as "S0-D1", for the unit of @level that holds @place
 */
void place_label(struct strbuf *text, uint64_t place, enum topology_level level)
{
	bool is_node = level == PER_NODE;

	for (unsigned int part = PER_SOCKET; part <= (is_node ? 1 : level); part++) {
		unsigned int id = place_id(place, part);

		if (part > PER_SOCKET)
			strbuf_char(text, '-');
		strbuf_char(text, " SDCN"[is_node ? level : part]);
		if (id == PLACE_ID_UNKNOWN)
			strbuf_char(text, '?');
		else
			strbuf_u64(text, id);
	}
}

static bool topology_has(const struct topology *topology, size_t cpu)
{
	return cpu < topology->nr && topology->cpus[cpu].core;
}

static uint64_t topology_unit(const struct topology *topology, size_t cpu,
			      enum topology_level level)
{
	bool known = topology_has(topology, cpu);
	uint64_t core = known ? topology->cpus[cpu].core : UINT64_MAX;

	if (level == PER_NODE)
		return place_of(level, known ? topology->cpus[cpu].node : PLACE_ID_UNKNOWN, 0, 0);
	return place_of(level, place_id(core, PER_SOCKET),
			level >= PER_DIE ? place_id(core, PER_DIE) : 0,
			level >= PER_CORE ? place_id(core, PER_CORE) : 0);
}

/**
 * topology_place() - the unit of @level that a CPU's counts belong to
 * @shared: they are also other CPUs', so the package is the place unless the unit holds all of that
 */
uint64_t topology_place(const struct topology *topology, int cpu, enum topology_level level,
			bool shared)
{
	uint64_t socket = topology_unit(topology, cpu, PER_SOCKET);
	uint64_t unit = topology_unit(topology, cpu, level);

	for (size_t other = 0; shared && other < topology->nr; other++) {
		if (topology_unit(topology, other, PER_SOCKET) == socket &&
		    topology_unit(topology, other, level) != unit)
			return socket;
	}
	return unit;
}

static bool unit_has_any(const struct topology *topology, uint64_t unit, const struct cpus *cpus)
{
	cpus_for_each(cpu, cpus) {
		if (topology_unit(topology, cpu, place_level(unit)) == unit)
			return true;
	}
	return false;
}

/**
 * topology_resolved_by() - the levels below the socket at which an uncore PMU tells units apart
 * @list: the PMU's cpumask, which has a CPU for each of its counters
 *
 * Return: a bit for each level at which every unit has one of those CPUs.
 */
unsigned int topology_resolved_by(const struct topology *topology, const char *list)
{
	unsigned int levels = 0;
	struct cpus cpus = {};

	if (!topology->nr || !list || !cpus_parse(&cpus, list))
		return 0;
	for (enum topology_level level = PER_DIE; level < NR_TOPOLOGY_LEVELS; level++) {
		bool all = true;

		for (size_t cpu = 0; all && cpu < topology->nr; cpu++)
			all = !topology_has(topology, cpu) ||
			      unit_has_any(topology, topology_unit(topology, cpu, level), &cpus);
		levels |= all ? 1U << level : 0;
	}
	return levels;
}

/**
 * topology_count() - how many of the known CPUs are in @place
 */
size_t topology_count(const struct topology *topology, uint64_t place)
{
	size_t nr = 0;

	for (size_t cpu = 0; cpu < topology->nr; cpu++)
		nr += topology_unit(topology, cpu, place_level(place)) == place;
	return nr;
}

static void topology_set(struct context *ctx, struct topology *topology, size_t cpu, uint64_t core,
			 uint32_t node)
{
	while (topology->nr <= cpu && !ctx_error(ctx))
		PUSH(ctx, topology->cpus, topology->nr, (struct topology_cpu){});
	if (cpu < topology->nr)
		topology->cpus[cpu] = (struct topology_cpu){ core, node };
}

/* The first number in a file, or -1. Some architectures have -1 for an id, or no file. */
static long cpu_read_id(struct context *ctx, int cpu, const char *name)
{
	char *path = sysfs_path(ctx, "devices/system/cpu/cpu%d/topology/%s", cpu, name);
	char *value = file_value(ctx, path);
	long id = value ? strtol(value, NULL, 10) : -1;

	ctx_release(path);
	return id;
}

static uint64_t id_in_range(long id)
{
	return id < 0 ? 0 : min_u64(id, PLACE_ID_UNKNOWN);
}

/* Returns 0 if sysfs does not say. */
static uint64_t topology_read_core(struct context *ctx, const struct topology *topology, int cpu)
{
	long sibling = cpu_read_id(ctx, cpu, "thread_siblings_list"), id;
	uint64_t core, highest = 0;
	bool is_taken = false;

	if (topology_has(topology, sibling))
		return topology->cpus[sibling].core;
	id = cpu_read_id(ctx, cpu, "core_id");
	if (id < 0)
		return 0;
	core = place_of(PER_CORE, id_in_range(cpu_read_id(ctx, cpu, "physical_package_id")),
			id_in_range(cpu_read_id(ctx, cpu, "die_id")), id_in_range(id));
	/* With a device tree, arm64 numbers each cluster's cores from 0. Those get the next free id. */
	for (size_t other = 0; other < topology->nr; other++) {
		is_taken |= topology->cpus[other].core == core;
		if (topology->cpus[other].core >> PLACE_BITS == core >> PLACE_BITS)
			highest = max_u64(highest, topology->cpus[other].core);
	}
	if (!is_taken || sibling != cpu || cpu_read_id(ctx, cpu, "cluster_id") <= 0)
		return core;
	return min_u64(highest + 1, core | PLACE_ID_UNKNOWN);
}

/**
 * topology_read() - add this machine's online CPUs that @topology lacks
 *
 * Without sysfs nothing is added, which fails only those who add up by topology.
 */
void topology_read(struct context *ctx, struct topology *topology)
{
	char *list = file_value(ctx, sysfs_path(ctx, "devices/system/cpu/online"));
	struct strvec nodes = {};
	struct cpus online = {};
	bool is_new = false;

	if (!list || !cpus_parse(&online, list))
		return;
	cpus_for_each(cpu, &online) {
		uint64_t core =
			topology_has(topology, cpu) ? 0 : topology_read_core(ctx, topology, cpu);

		if (core)
			topology_set(ctx, topology, cpu, core, 0);
		is_new |= !!core;
	}
	if (is_new)
		nodes = file_list(ctx, sysfs_path(ctx, "devices/system/node"));
	for (size_t i = 0; i < nodes.nr; i++) {
		struct cpus cpus = {};
		uint64_t node;

		list = file_value(ctx,
				  sysfs_path(ctx, "devices/system/node/%s/cpulist", nodes.item[i]));
		if (!list || !cpus_parse(&cpus, list) || !starts_with(nodes.item[i], "node") ||
		    !parse_u64(nodes.item[i] + strlen("node"), 10, &node))
			continue;
		cpus_for_each(cpu, &cpus) {
			if (topology_has(topology, cpu))
				topology->cpus[cpu].node = min_u64(node, PLACE_ID_UNKNOWN);
		}
	}
}

/**
 * topology_write() - append a description's "topology" line, if any CPU is known
 *
 * A CPU's word leaves out the numbers at its end that are as in the word before.
 */
void topology_write(const struct topology *topology, struct strbuf *text)
{
	unsigned int last[4] = {};

	if (!topology->nr)
		return;
	strbuf_string(text, "topology");
	for (size_t cpu = 0; cpu < topology->nr; cpu++) {
		uint64_t core = topology->cpus[cpu].core;
		unsigned int ids[] = { place_id(core, PER_CORE), topology->cpus[cpu].node,
				       place_id(core, PER_SOCKET), place_id(core, PER_DIE) };
		size_t nr = ARRAY_SIZE(ids);

		if (!core) {
			strbuf_string(text, " -");
			continue;
		}
		while (nr > 1 && ids[nr - 1] == last[nr - 1])
			nr--;
		for (size_t i = 0; i < nr; i++)
			strbuf_printf(text, "%c%u", i ? ',' : ' ', ids[i]);
		memcpy(last, ids, sizeof(last));
	}
	strbuf_char(text, '\n');
}

/**
 * topology_parse() - read the words of a description's "topology" line
 */
void topology_parse(struct context *ctx, struct topology *topology, const struct strvec *line)
{
	unsigned int core = 0, node = 0, socket = 0, die = 0;

	for (size_t i = 1; i < line->nr && !ctx_error(ctx); i++) {
		if (streq(line->item[i], "-"))
			continue;
		/* NOLINTNEXTLINE(cert-err34-c): the widths rule out an overflow. */
		if (sscanf(line->item[i], "%8u,%8u,%8u,%8u", &core, &node, &socket, &die) < 1 ||
		    (core | node | socket | die) > PLACE_ID_UNKNOWN || i > MAX_CPUS)
			ctx_fail(ctx, -EINVAL, "the description's 'topology' line has a bad value");
		else
			topology_set(ctx, topology, i - 1, place_of(PER_CORE, socket, die, core),
				     node);
	}
}
