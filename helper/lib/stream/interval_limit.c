// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counts the ticks that have a sample. One that only a lagging CPU has is not
 * counted, so the file may hold a few more than asked for. Replay drops those.
 */
#include "lib/stream/interval_limit.h"

static void count_ticks(struct quota *quota, uint64_t nr)
{
	uint64_t fresh;

	if (quota->tick <= quota->counted || !quota->left)
		return;
	fresh = min_u64(nr, quota->tick - quota->counted);
	quota->counted = quota->tick - (fresh - min_u64(fresh, quota->left));
	quota->left -= min_u64(fresh, quota->left);
}

static void on_sample(void *data, uint32_t id, const struct perfgroup_sample *sample)
{
	struct quota *quota = data;

	quota->tick = sample->flags & PERFGROUP_SAMPLE_OVERFLOW ? sample->time_ns : sample->tick;
	count_ticks(quota, 1);
}

static void on_steps(void *data, size_t nr)
{
	struct quota *quota = data;

	quota->tick += nr;
	count_ticks(quota, nr);
}

static void on_passed(void *data, uint32_t id, uint64_t tick)
{
	struct quota *quota = data;

	for (size_t i = 0; i < quota->layout->nr_groups; i++) {
		if (quota->layout->groups[i].id == id)
			quota->passed[i] = tick;
	}
}

void quota_init(struct quota *quota, const struct layout *layout, const struct record_start *start)
{
	*quota = (struct quota){
		.layout = layout,
		.passed = xalloc(layout->nr_groups * sizeof(*quota->passed)),
		.left = start->limit ?: UINT64_MAX,
		.counted = start->baseline_tick,
	};
}

void quota_add(struct quota *quota, const void *datagram, size_t size)
{
	struct datagram_reader reader = {
		.sample = on_sample,
		.passed = on_passed,
		.steps = on_steps,
		.data = quota,
	};

	record_read_datagram(&reader, datagram, size);
}

bool quota_is_met(const struct quota *quota)
{
	for (size_t i = 0; quota->layout->interval && i < quota->layout->nr_groups; i++) {
		if (quota->passed[i] < quota->counted)
			return false;
	}
	return !quota->left;
}
