/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RANDOM_H
#define RANDOM_H

#include <stdint.h>

/* SplitMix64. The harness forks for each test, so each starts from this seed. */
static inline uint64_t random_u64(void)
{
	static uint64_t state = 1;
	uint64_t z = state += 0x9e3779b97f4a7c15ULL;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
	z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
	return z ^ z >> 31;
}

static inline uint64_t random_below(uint64_t limit)
{
	return random_u64() % limit;
}

/* Of up to @bits bits, with every width about as likely. */
static inline uint64_t random_wide(unsigned int bits)
{
	uint64_t number = random_u64();

	return number >> (63 - random_below(bits));
}

#endif
