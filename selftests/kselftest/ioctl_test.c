// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls' contract. It is also built as a 32-bit program. */
#include "fixture.h"

/* The first release's sizes are numbers, as they must not follow the header. */
static const struct {
	unsigned long request;
	uint32_t size;
	uint32_t first_size;
} requests[] = {
	{ PERFGROUP_IOC_FEATURES, sizeof(struct perfgroup_features), 24 },
	{ PERFGROUP_IOC_CREATE, sizeof(struct perfgroup_create), 208 },
	{ PERFGROUP_IOC_ADOPT, sizeof(struct perfgroup_adopt), 152 },
	{ PERFGROUP_IOC_ENABLE, sizeof(struct perfgroup_enable), 24 },
	{ PERFGROUP_IOC_DISABLE, sizeof(struct perfgroup_ref), 8 },
	{ PERFGROUP_IOC_REFRESH, sizeof(struct perfgroup_refresh), 16 },
	{ PERFGROUP_IOC_READ, sizeof(struct perfgroup_read), 24 },
	{ PERFGROUP_IOC_STATUS, sizeof(struct perfgroup_status), 64 },
	{ PERFGROUP_IOC_DESTROY, sizeof(struct perfgroup_ref), 8 },
	{ PERFGROUP_IOC_KEEP, sizeof(struct perfgroup_keep), 232 },
	{ PERFGROUP_IOC_DELETE, sizeof(struct perfgroup_delete), 72 },
};

TEST_F(device, features)
{
	struct perfgroup_features features = { .size = sizeof(features) };

	ASSERT_EQ(0, pg_call(self->fd, PERFGROUP_IOC_FEATURES, &features));
	EXPECT_EQ(PERFGROUP_ABI, features.abi);
	EXPECT_EQ(31, features.features);
	EXPECT_EQ(64, features.max_members);
	EXPECT_GE(features.nr_cpus, sysconf(_SC_NPROCESSORS_ONLN));
}

TEST_F(device, short_long_and_unmapped_structs)
{
	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		uint32_t words[2048] = { requests[i].first_size - 1 };

		EXPECT_EQ(-EINVAL, pg_call(self->fd, requests[i].request, words));
		words[0] = requests[i].size + 8;
		EXPECT_NE(-E2BIG, pg_call(self->fd, requests[i].request, words));
		words[requests[i].size / 4 + 1] = 1;
		EXPECT_EQ(-E2BIG, pg_call(self->fd, requests[i].request, words));
		words[0] = UINT32_MAX;
		EXPECT_EQ(-E2BIG, pg_call(self->fd, requests[i].request, words));
		EXPECT_EQ(-EFAULT, pg_call(self->fd, requests[i].request, NULL));
	}
	EXPECT_EQ(-ENOTTY, pg_call(self->fd, PERFGROUP_IOC_DELETE + 1, NULL));
	EXPECT_EQ(-ENOTTY, pg_call(self->fd, PERFGROUP_IOC_FEATURES - 1, NULL));
}

#define EXPECT_REFUSED(error, change)                           \
	do {                                                    \
		spec_init(spec, NR_USUAL);                      \
		change;                                         \
		EXPECT_EQ(-(error), pg_create(self->fd, spec)); \
	} while (0)

TEST_F(device, malformed_creates_change_nothing)
{
	struct spec *spec = &self->spec;
	long long limit = set_limit("max_groups", 1);

	EXPECT_REFUSED(EINVAL, spec->create.flags = 1 << 4);
	EXPECT_REFUSED(EINVAL, spec->create.pad = 1);
	EXPECT_REFUSED(EINVAL, spec->create.target = 3);
	EXPECT_REFUSED(EINVAL, spec->create.split = 4);
	EXPECT_REFUSED(EINVAL, spec->create.split = PERFGROUP_SPLIT_SUM);
	EXPECT_REFUSED(EINVAL, spec->create.nr_members = 0);
	EXPECT_REFUSED(E2BIG, spec_init(spec, 65));
	EXPECT_REFUSED(EINVAL, spec->create.member_size = 48);
	EXPECT_REFUSED(E2BIG, spec->create.member_size = 64);
	EXPECT_REFUSED(EFAULT, spec->create.members = 8);
	EXPECT_REFUSED(EINVAL, spec->create.cpus_size = 3);
	EXPECT_REFUSED(EINVAL, spec->create.cpus = (uintptr_t)spec->cpus);
	EXPECT_REFUSED(EFAULT, (spec_on_cpu(spec, 0), spec->create.cpus = 8));
	EXPECT_REFUSED(ENXIO, spec_on_cpu(spec, 255));
	EXPECT_REFUSED(EINVAL, spec->create.flags = PERFGROUP_CREATE_INHERIT);
	EXPECT_REFUSED(EINVAL, spec->create.target = PERFGROUP_TARGET_THREADS);
	EXPECT_REFUSED(ESRCH, spec_on_task(spec, PERFGROUP_TARGET_THREADS, INT32_MAX, 0));
	EXPECT_REFUSED(ESRCH, spec_on_task(spec, PERFGROUP_TARGET_PROCESSES, -1, 0));
	EXPECT_REFUSED(E2BIG, spec->create.nr_pids = PERFGROUP_MAX_PIDS + 1);
	EXPECT_REFUSED(ERANGE, spec->create.interval_ns = 9999);
	EXPECT_REFUSED(ERANGE, spec->create.interval_ns = UINT64_MAX);
	EXPECT_REFUSED(ERANGE, (spec_on_task(spec, PERFGROUP_TARGET_PROCESSES, 0, 0),
				spec->create.interval_ns = 999 * US));
	EXPECT_REFUSED(EINVAL, spec->create.cgroup_fd = 1);
	EXPECT_REFUSED(EBADF, spec->create.split = PERFGROUP_SPLIT_CGROUPS);
	EXPECT_REFUSED(EINVAL, spec->create.sample_limit = 1);
	EXPECT_REFUSED(ERANGE, spec->members[0].period = 1);
	EXPECT_REFUSED(EINVAL, spec->members[1].period = 1);
	EXPECT_REFUSED(EINVAL,
		       (spec_sample_faults(spec, 1, 0),
			spec_on_task(spec, PERFGROUP_TARGET_THREADS, 0, PERFGROUP_CREATE_INHERIT)));
	EXPECT_REFUSED(EINVAL, spec->members[2].flags = 1 << 7);
	EXPECT_REFUSED(EINVAL, spec->members[2].bp_type = 1);
	EXPECT_REFUSED(ENOENT, spec->members[3].config = 999);
	EXPECT_EQ(3, spec->create.error.member);
	EXPECT_STRNE("", spec->create.error.text);

	/* The one group that is allowed has not been used up. */
	spec_init(spec, 64);
	EXPECT_GT(pg_create(self->fd, spec), 0);
	set_limit("max_groups", limit);
}

TEST_F(device, malformed_changes)
{
	int id = pg_create(self->fd, &self->spec), fds[NR_USUAL] = {};
	struct perfgroup_enable enable = { .size = sizeof(enable), .id = id, .flags = 2 };
	struct perfgroup_read read = { .size = sizeof(read), .id = id };

	EXPECT_EQ(-EINVAL, pg_call(self->fd, PERFGROUP_IOC_ENABLE, &enable));
	enable.flags = 0;
	enable.origin_ns = UINT64_MAX;
	EXPECT_EQ(-ERANGE, pg_call(self->fd, PERFGROUP_IOC_ENABLE, &enable));
	EXPECT_EQ(0, pg_status(self->fd, id).flags);
	EXPECT_EQ(-EINVAL, pg_refresh(self->fd, id, 1));
	EXPECT_EQ(-EINVAL, pg_adopt(self->fd, id, 0, fds));
	EXPECT_EQ(-ENOSPC, pg_call(self->fd, PERFGROUP_IOC_READ, &read));
	EXPECT_EQ(sysconf(_SC_NPROCESSORS_ONLN) * (64 + 40 * NR_USUAL), read.buffer_size);
	EXPECT_EQ(-EFAULT, pg_call(self->fd, PERFGROUP_IOC_READ, &read));
	read.pad = 1;
	EXPECT_EQ(-EINVAL, pg_call(self->fd, PERFGROUP_IOC_READ, &read));
	EXPECT_EQ(-EINVAL, pg_keep(self->fd, id, "two words", -1));
	EXPECT_EQ(-EINVAL, pg_keep(self->fd, id, "", -1));
	EXPECT_EQ(-ENOENT, pg_keep(self->fd, id + 1, "selftest", -1));
	EXPECT_EQ(-ENOENT, pg_delete(self->fd, "selftest"));
	EXPECT_EQ(0, pg_destroy(self->fd, id));
	EXPECT_EQ(-ENOENT, pg_destroy(self->fd, id));
	EXPECT_EQ(-ENOENT, pg_enable(self->fd, id));
	EXPECT_EQ(-ENOENT, pg_read(self->fd, id, &totals));
}

#define EXPECT_LIMITED(name, value, code)                                  \
	do {                                                               \
		long long old = set_limit(name, value);                    \
		EXPECT_EQ(-(code), pg_create(self->fd, &self->spec));      \
		EXPECT_TRUE(!!strstr(self->spec.create.error.text, name)); \
		set_limit(name, old);                                      \
	} while (0)

TEST_F(device, refusals_name_their_limit)
{
	self->spec.create.interval_ns = 10 * US;
	self->spec.create.split = PERFGROUP_SPLIT_THREADS;
	EXPECT_LIMITED("max_members", 3, E2BIG);
	EXPECT_LIMITED("max_groups", 0, EDQUOT);
	EXPECT_LIMITED("max_memory_mb", 1, EDQUOT);
	EXPECT_LIMITED("max_rate", 99999, EDQUOT);
	EXPECT_LIMITED("max_split_members", 3, EDQUOT);
	EXPECT_GT(pg_create(self->fd, &self->spec), 0);
}

TEST_F(device, counts_only_while_enabled)
{
	struct perfgroup_value *values = first_sample(&totals)->values;
	int id;

	spec_on_task(&self->spec, PERFGROUP_TARGET_THREADS, 0, 0);
	id = pg_create(self->fd, &self->spec);
	load_faults(100);
	for (int round = 1; round <= 2; round++) {
		ASSERT_EQ(0, pg_enable(self->fd, id));
		load_faults(300);
		ASSERT_EQ(0, pg_disable(self->fd, id));
		load_faults(100);
		ASSERT_EQ(0, pg_read(self->fd, id, &totals));
		EXPECT_GE(values[FAULTS].count, 300 * round);
		EXPECT_LE(values[FAULTS].count, 305 * round);
	}
	EXPECT_EQ(PERFGROUP_SOURCE_TASKS, first_sample(&totals)->source);
	EXPECT_EQ(PERFGROUP_SAMPLE_TOGETHER, first_sample(&totals)->flags);
	for (int i = 0; i < NR_USUAL; i++) {
		EXPECT_EQ(100 + i, values[i].id);
		EXPECT_EQ(PERFGROUP_STATE_OK, values[i].state);
		EXPECT_EQ(values[i].count, values[i].scaled);
		EXPECT_EQ(values[0].enabled_ns, values[i].enabled_ns);
		EXPECT_EQ(values[0].enabled_ns, values[i].running_ns);
	}
}

TEST_F(device, a_group_is_its_files_until_kept)
{
	int other = pg_open(), id = pg_start(other, &self->spec),
	    doomed = pg_create(other, &self->spec);

	EXPECT_EQ(-ENOENT, pg_read(self->fd, id, &totals));
	EXPECT_EQ(-ENOENT, pg_destroy(self->fd, id));
	ASSERT_EQ(0, pg_keep(other, id, "selftest", -1));
	EXPECT_EQ(-EEXIST, pg_keep(other, doomed, "selftest", -1));
	close(other);
	EXPECT_EQ(0, pg_read(self->fd, id, &totals));
	EXPECT_GT(first_sample(&totals)->values[CLOCK].count, 0);
	EXPECT_EQ(-EBUSY, pg_destroy(self->fd, id));
	EXPECT_EQ(0, pg_delete(self->fd, "selftest"));
	EXPECT_EQ(-ENOENT, pg_read(self->fd, id, &totals));
}

TEST_HARNESS_MAIN
