/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ROTATE_H
#define ROTATE_H

/* Groups that are multiplexed on CPU 0, and a look at perf's rotation timer from outside. */

#include "pmus.h"
#include "fixture.h"

#define BOX_COUNTERS 2

FIXTURE(rotation)
{
	int fd;
	struct spec spec;
	pid_t child;
};

FIXTURE_SETUP(rotation)
{
	ASSERT_TRUE(test_pmus_load());
	ASSERT_EQ(0, load_pin(0));
	self->fd = pg_open();
	ASSERT_GE(self->fd, 0);
}

FIXTURE_TEARDOWN(rotation)
{
	if (self->child)
		stop_child(self->child);
	set_limit("allow_rotation", 1);
	close(self->fd);
	EXPECT_TRUE(test_pmus_unload());
}

static inline bool is_rotating(int fd, int id)
{
	return pg_status(fd, id).flags & PERFGROUP_STATUS_ROTATING;
}

/* Of @nr steps from one rotation to a later one, how many are not whole milliseconds; or -1. */
static inline int steps_off_the_grid(int nr)
{
	unsigned long long last = 0, next;
	int off = 0;

	for (int step = 0; step <= nr; step++, last = next) {
		bool moved = eventually((next = next_rotation()) > last);

		if (!moved)
			return -1;
		off += last && (next - last) % MS;
	}
	return off;
}

/* The spread of a sample's last member, or NULL. */
static inline const struct perfgroup_spread *last_spread(const struct perfgroup_sample *sample)
{
	const struct perfgroup_spread *end = (const void *)((const char *)sample + sample->size);

	return sample->flags & PERFGROUP_SAMPLE_SPREADS ? end - 1 : NULL;
}

/* Reads a group, and returns whether a source of this kind has compared some batches. */
static inline bool has_spread(int fd, int id, int source)
{
	if (pg_read(fd, id, &totals))
		return false;
	samples_for_each(sample, &totals) {
		const struct perfgroup_spread *spread = last_spread(sample);

		if (sample->source == source && spread && spread->batches >= 3 && spread->weight_ns)
			return true;
	}
	return false;
}

#endif
