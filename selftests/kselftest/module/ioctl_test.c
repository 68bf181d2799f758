// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls' contract. It is also built as a 32-bit program. */
#include "fixture.h"
#include "requests.h"

TEST_F(device, features)
{
	struct perfgroup_features features = { .size = sizeof(features) };

	ASSERT_EQ(0, pg_call(self->fd, PERFGROUP_IOC_FEATURES, &features));
	EXPECT_EQ(PERFGROUP_ABI, features.abi);
	EXPECT_EQ(31, features.features);
	EXPECT_EQ((PERFGROUP_EXTENSION_REMOVED << 1) - 1, features.extensions);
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

#define EXPECT_RESERVED(request, type)                                               \
	do {                                                                         \
		struct type argument = { .size = sizeof(argument) };                 \
		EXPECT_NE(-E2BIG, pg_call(self->fd, request, &argument));            \
		argument = (struct type){ .size = sizeof(argument), .reserved = 1 }; \
		EXPECT_EQ(-E2BIG, pg_call(self->fd, request, &argument));            \
	} while (0)

TEST_F(device, reserved_fields_are_like_bytes_past_the_end)
{
	EXPECT_RESERVED(PERFGROUP_IOC_FEATURES, perfgroup_features);
	EXPECT_RESERVED(PERFGROUP_IOC_CREATE, perfgroup_create);
	EXPECT_RESERVED(PERFGROUP_IOC_ADOPT, perfgroup_adopt);
	EXPECT_RESERVED(PERFGROUP_IOC_STATUS, perfgroup_status);
	EXPECT_RESERVED(PERFGROUP_IOC_KEEP, perfgroup_keep);
}

/* Makes a request at its first size. The bytes that follow must be neither read nor written. */
static int call_at_first_size(int fd, unsigned long request, void *argument)
{
	uint32_t size = requests[request - PERFGROUP_IOC_FEATURES].first_size;
	unsigned char bytes[512];
	int ret;

	memset(bytes, 0xa5, sizeof(bytes));
	memcpy(bytes, argument, size);
	memcpy(bytes, &size, sizeof(size));
	ret = pg_call(fd, request, bytes);
	memcpy(argument, bytes, size);
	for (size_t i = size; i < sizeof(bytes); i++) {
		if (bytes[i] != 0xa5)
			return -EOVERFLOW;
	}
	return ret;
}

TEST_F(device, structs_of_the_first_release_still_work)
{
	struct perfgroup_create *create = &self->spec.create;
	struct perfgroup_keep keep = { .name = "selftest", .nr_ids = 1 };
	struct perfgroup_features features = {};
	struct perfgroup_status status = {};
	struct perfgroup_adopt adopt = {};
	int event;

	EXPECT_EQ(0, call_at_first_size(self->fd, PERFGROUP_IOC_FEATURES, &features));
	EXPECT_EQ(64, features.max_members);

	spec_init(&self->spec, 1);
	spec_on_cpu(&self->spec, 0);
	create->flags = PERFGROUP_CREATE_ADOPT;
	create->interval_ns = 1;
	EXPECT_EQ(-ERANGE, call_at_first_size(self->fd, PERFGROUP_IOC_CREATE, create));
	EXPECT_STRNE("", create->error.text);
	create->interval_ns = MS;
	ASSERT_EQ(0, call_at_first_size(self->fd, PERFGROUP_IOC_CREATE, create));

	event = perf_open(self->spec.members, 0, -1);
	adopt.id = create->id;
	adopt.fds = (uintptr_t)&event;
	EXPECT_EQ(0, call_at_first_size(self->fd, PERFGROUP_IOC_ADOPT, &adopt));
	EXPECT_EQ(-EEXIST, call_at_first_size(self->fd, PERFGROUP_IOC_ADOPT, &adopt));
	EXPECT_STRNE("", adopt.error.text);

	status.id = create->id;
	EXPECT_EQ(0, call_at_first_size(self->fd, PERFGROUP_IOC_STATUS, &status));
	EXPECT_EQ(MS, status.interval_ns);

	keep.ids = (uintptr_t)&create->id;
	EXPECT_EQ(0, call_at_first_size(self->fd, PERFGROUP_IOC_KEEP, &keep));
	keep.name[0] = '-';
	EXPECT_EQ(-EINVAL, call_at_first_size(self->fd, PERFGROUP_IOC_KEEP, &keep));
	EXPECT_STRNE("", keep.error.text);
}

#define EXPECT_REFUSED(error, why, change)                              \
	do {                                                            \
		spec_init(spec, NR_USUAL);                              \
		change;                                                 \
		EXPECT_EQ(-(error), pg_create(self->fd, spec));         \
		EXPECT_EQ(PERFGROUP_REASON_##why, spec->create.reason); \
	} while (0)

TEST_F(device, malformed_creates_change_nothing)
{
	struct spec *spec = &self->spec;
	long long limit = set_limit("max_groups", 1);

	EXPECT_REFUSED(EINVAL, MALFORMED, spec->create.flags = 1 << 4);
	EXPECT_REFUSED(EINVAL, MALFORMED, spec->create.pad = 1);
	EXPECT_REFUSED(EINVAL, MALFORMED, spec->create.target = 3);
	EXPECT_REFUSED(EINVAL, MALFORMED, spec->create.split = 4);
	EXPECT_REFUSED(EINVAL, MALFORMED, spec->create.split = 6);
	EXPECT_REFUSED(EINVAL, MALFORMED, spec->create.split = PERFGROUP_SPLIT_SUM);
	EXPECT_REFUSED(EINVAL, MALFORMED, spec->create.nr_members = 0);
	EXPECT_REFUSED(E2BIG, MAX_MEMBERS, spec_init(spec, 65));
	EXPECT_REFUSED(EINVAL, MALFORMED, spec->create.member_size = 48);
	EXPECT_REFUSED(E2BIG, NONE, spec->create.member_size = 64);
	EXPECT_REFUSED(EFAULT, NONE, spec->create.members = 8);
	EXPECT_REFUSED(EINVAL, MALFORMED, spec->create.cpus_size = 3);
	EXPECT_REFUSED(EINVAL, MALFORMED, spec->create.cpus = (uintptr_t)spec->cpus);
	EXPECT_REFUSED(EFAULT, NONE, (spec_on_cpu(spec, 0), spec->create.cpus = 8));
	EXPECT_REFUSED(ENXIO, NO_CPU, spec_on_cpu(spec, 255));
	EXPECT_REFUSED(EINVAL, MALFORMED, spec->create.flags = PERFGROUP_CREATE_INHERIT);
	EXPECT_REFUSED(EINVAL, MALFORMED, spec->create.target = PERFGROUP_TARGET_THREADS);
	EXPECT_REFUSED(ESRCH, NO_TASK, spec_on_task(spec, PERFGROUP_TARGET_THREADS, INT32_MAX, 0));
	EXPECT_REFUSED(ESRCH, NO_TASK, spec_on_task(spec, PERFGROUP_TARGET_PROCESSES, -1, 0));
	EXPECT_REFUSED(E2BIG, RANGE, spec->create.nr_pids = PERFGROUP_MAX_PIDS + 1);
	EXPECT_REFUSED(ERANGE, RANGE, spec->create.interval_ns = 9999);
	EXPECT_REFUSED(ERANGE, RANGE, spec->create.interval_ns = UINT64_MAX);
	EXPECT_REFUSED(ERANGE, RANGE,
		       (spec_on_task(spec, PERFGROUP_TARGET_PROCESSES, 0, 0),
			spec->create.interval_ns = 999 * US));
	EXPECT_REFUSED(EINVAL, MALFORMED, spec->create.cgroup_fd = 1);
	EXPECT_REFUSED(EBADF, DESCRIPTOR, spec->create.split = PERFGROUP_SPLIT_CGROUPS);
	EXPECT_REFUSED(EINVAL, MALFORMED, spec->create.sample_limit = 1);
	EXPECT_REFUSED(ERANGE, RANGE, spec->members[0].period = 1);
	EXPECT_REFUSED(EINVAL, MALFORMED, spec->members[1].period = 1);
	EXPECT_REFUSED(EINVAL, MALFORMED,
		       (spec_sample_faults(spec, 1, 0),
			spec_on_task(spec, PERFGROUP_TARGET_THREADS, 0, PERFGROUP_CREATE_INHERIT)));
	EXPECT_REFUSED(EINVAL, MALFORMED, spec->members[2].flags = 1 << 7);
	EXPECT_REFUSED(EINVAL, MALFORMED, spec->members[2].bp_type = 1);
	EXPECT_REFUSED(EINVAL, MEMBER,
		       (spec->members[2].flags = PERFGROUP_MEMBER_LEVEL,
			spec->create.split = PERFGROUP_SPLIT_THREADS));
	EXPECT_REFUSED(ENOENT, PERF, spec->members[3].config = 999);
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

#define EXPECT_REASON(request, argument, error, why)                          \
	do {                                                                  \
		(argument).reason = 0;                                        \
		EXPECT_EQ(-(error), pg_call(self->fd, request, &(argument))); \
		EXPECT_EQ(PERFGROUP_REASON_##why, (argument).reason);         \
	} while (0)

TEST_F(device, refused_adoptions_give_reasons)
{
	struct perfgroup_adopt adopt = { .size = sizeof(adopt), .pid = 1 };
	int event = self->fd;

	spec_init(&self->spec, 1);
	spec_on_cpu(&self->spec, 0);
	self->spec.create.flags = PERFGROUP_CREATE_ADOPT;
	adopt.id = pg_create(self->fd, &self->spec);
	adopt.fds = (uintptr_t)&event;
	EXPECT_REASON(PERFGROUP_IOC_ADOPT, adopt, EINVAL, MALFORMED);
	adopt.pid = 0;
	EXPECT_REASON(PERFGROUP_IOC_ADOPT, adopt, EBADF, DESCRIPTOR);
	event = perf_open(self->spec.members, 0, -1);
	adopt.cpu = 1;
	EXPECT_REASON(PERFGROUP_IOC_ADOPT, adopt, ENXIO, NO_CPU);
	adopt.cpu = 0;
	EXPECT_REASON(PERFGROUP_IOC_ADOPT, adopt, 0, NONE);
	EXPECT_REASON(PERFGROUP_IOC_ADOPT, adopt, EEXIST, STATE);
	ASSERT_EQ(0, pg_enable(self->fd, adopt.id));
	EXPECT_REASON(PERFGROUP_IOC_ADOPT, adopt, EBUSY, STATE);
}

TEST_F(device, refused_keeps_give_reasons)
{
	struct perfgroup_keep keep = { .size = sizeof(keep), .name = "-elftest" };
	uint32_t id = pg_create(self->fd, &self->spec);

	keep.ids = (uintptr_t)&id;
	EXPECT_REASON(PERFGROUP_IOC_KEEP, keep, EINVAL, MALFORMED);
	keep.nr_ids = 1;
	EXPECT_REASON(PERFGROUP_IOC_KEEP, keep, EINVAL, NAME);
	keep.name[0] = 's';
	keep.nr_ids = PERFGROUP_MAX_KEPT_GROUPS + 1;
	EXPECT_REASON(PERFGROUP_IOC_KEEP, keep, E2BIG, RANGE);
	keep.nr_ids = 1;
	keep.flags = PERFGROUP_KEEP_READERS;
	keep.readers = -1;
	EXPECT_REASON(PERFGROUP_IOC_KEEP, keep, EINVAL, READERS);
	keep.readers = 7;
	EXPECT_REASON(PERFGROUP_IOC_KEEP, keep, 0, NONE);
	id = pg_create(self->fd, &self->spec);
	EXPECT_REASON(PERFGROUP_IOC_KEEP, keep, EEXIST, NAME);
}

#define EXPECT_LIMITED(name, value, code, why)                                     \
	do {                                                                       \
		long long old = set_limit(name, value);                            \
		EXPECT_REASON(PERFGROUP_IOC_CREATE, self->spec.create, code, why); \
		EXPECT_TRUE(!!strstr(self->spec.create.error.text, name));         \
		set_limit(name, old);                                              \
	} while (0)

TEST_F(device, refusals_name_their_limit)
{
	self->spec.create.interval_ns = 10 * US;
	self->spec.create.split = PERFGROUP_SPLIT_THREADS;
	EXPECT_LIMITED("max_members", 3, E2BIG, MAX_MEMBERS);
	EXPECT_LIMITED("max_groups", 0, EDQUOT, MAX_GROUPS);
	EXPECT_LIMITED("max_memory_mb", 1, EDQUOT, MAX_MEMORY);
	EXPECT_LIMITED("max_rate", 99999, EDQUOT, MAX_RATE);
	EXPECT_LIMITED("max_split_members", 3, EDQUOT, MAX_SPLIT_MEMBERS);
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
