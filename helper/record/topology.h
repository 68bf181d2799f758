/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef RECORD_TOPOLOGY_H
#define RECORD_TOPOLOGY_H

#include "util/strvec.h"

/* What CPUs are added up by. A core is a part of a die, and a die of a socket. */
enum topology_level {
	PER_HOST,
	PER_SOCKET,
	PER_DIE,
	PER_CORE,
	PER_NODE,
	NR_TOPOLOGY_LEVELS
};

struct topology_cpu {
	uint64_t core; /* a place, which also tells the die and the socket; 0 if unknown */
	uint32_t node;
};

/* Where a machine's CPUs are. All zeroes is a machine of which nothing is known. */
struct topology {
	struct topology_cpu *cpus;
	size_t nr;
};

/* "socket" and so on, as in perf's options and keys. */
extern const char topology_names[NR_TOPOLOGY_LEVELS][8];

void topology_read(struct context *ctx, struct topology *topology);
void topology_write(const struct topology *topology, struct strbuf *text);
void topology_parse(struct context *ctx, struct topology *topology, const struct strvec *line);
uint64_t topology_place(const struct topology *topology, int cpu, enum topology_level level,
			bool shared);
unsigned int topology_resolved_by(const struct topology *topology, const char *list);
size_t topology_count(const struct topology *topology, uint64_t place);

/* A place is one socket, die, core or node, as a number that is not 0 and that sorts like them. */
#define PLACE_BITS 20

static inline enum topology_level place_level(uint64_t place)
{
	return place >> 3 * PLACE_BITS;
}

/* The highest id stands for that of a CPU which the topology lacks. */
#define PLACE_ID_UNKNOWN ((1U << PLACE_BITS) - 1)

static inline bool place_is_unknown(uint64_t place)
{
	return (place >> 2 * PLACE_BITS & PLACE_ID_UNKNOWN) == PLACE_ID_UNKNOWN;
}

void place_label(struct strbuf *text, uint64_t place, enum topology_level level);

#endif
