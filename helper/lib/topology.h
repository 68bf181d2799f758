/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_TOPOLOGY_H
#define LIB_TOPOLOGY_H

/* The sets of CPUs whose counts are added up. */
enum topology_level {
	PER_HOST,
	PER_CORE,
	PER_DIE,
	PER_SOCKET,
	PER_NODE,
};

#endif
