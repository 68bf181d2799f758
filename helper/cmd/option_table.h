/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CMD_OPTION_TABLE_H
#define CMD_OPTION_TABLE_H

#include "cmd/options.h"

struct known_option {
	char letter; /* or 0 */
	char name[20];
	char value[10]; /* its name in the help, or "" if there is none */
	unsigned int family;
	const char *help;
	void (*take)(const struct option_use *use);
	uint32_t field; /* in struct options, for the general take_*() */
	uint32_t bound; /* the largest count if there is one, the shortest time, or the choice */
};

extern const struct known_option known_options[];
extern const size_t nr_known_options;

#endif
