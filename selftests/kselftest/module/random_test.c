// SPDX-License-Identifier: GPL-2.0-only
/* Seeded mutations of good requests. SEED in the environment chooses others. */
#include "fixture.h"
#include "kinds.h"
#include "requests.h"
#include "socket.h"

#define ROUNDS 600

static struct link subscriber;

static void start_random(struct __test_metadata *_metadata)
{
	int value = atoi(getenv("SEED") ?: "1");

	TH_LOG("seed %d", value);
	srandom(value);
}

static void mutate(void *data, size_t size)
{
	static const uint32_t edges[] = { 0,  1,  2,	3,     4,	  8,	     63,
					  64, 65, 4096, 10000, INT32_MAX, UINT32_MAX };
	uint32_t *word = (uint32_t *)data + random() % (size / 4);

	switch (random() % 3) {
	case 0:
		*word ^= 1U << random() % 32;
		break;
	case 1:
		*word = edges[random() % ARRAY_SIZE(edges)];
		break;
	default:
		*word = random();
	}
}

TEST_F_TIMEOUT(device, mutated_creates, 300)
{
	int made = 0, refused = 0;

	start_random(_metadata);
	for (int round = 0; round < ROUNDS / 2; round++) {
		struct spec *spec = &self->spec;
		int id;

		spec_of_kind(spec, random() % NR_KINDS, 0, MS);
		for (int n = 1 + random() % 2; n; n--) {
			if (random() % 3)
				mutate(&spec->create, offsetof(struct perfgroup_create, error));
			else
				mutate(spec->members, 2 * sizeof(*spec->members));
		}
		id = pg_create(self->fd, spec);
		refused += id < 0;
		if (id < 0)
			continue;
		made++;
		pg_enable(self->fd, id);
		EXPECT_EQ(0, pg_read(self->fd, id, &totals));
		EXPECT_EQ(0, pg_destroy(self->fd, id));
	}
	EXPECT_GT(made, 10);
	EXPECT_GT(refused, 10);
}

TEST_F_TIMEOUT(device, random_ioctls_spare_a_bystander, 300)
{
	int owner = pg_open(), bystander = pg_start(owner, &self->spec), accepted = 0;
	int id = pg_create(self->fd, &self->spec);

	start_random(_metadata);
	for (int round = 0; round < 10 * ROUNDS; round++) {
		/* The last is a request that does not exist. */
		size_t nr = random() % (ARRAY_SIZE(requests) + 1);
		uint32_t size = nr == ARRAY_SIZE(requests) ? 8 :
				random() % 2		   ? requests[nr].size :
							     requests[nr].first_size;
		uint32_t words[2048] = { size, random() % 2 ? id : bystander };

		for (int n = random() % 3; n; n--)
			mutate(words, size);
		accepted += pg_call(self->fd, PERFGROUP_IOC_FEATURES + nr, words) >= 0;
		if (round % 200 == 0 && !pg_status(self->fd, id).size)
			id = pg_create(self->fd, &self->spec);
	}
	EXPECT_GT(accepted, 100);
	EXPECT_EQ(PERFGROUP_STATUS_ENABLED, pg_status(owner, bystander).flags);
}

TEST_F_TIMEOUT(device, mutated_netlink_requests, 300)
{
	int id = pg_create(self->fd, &self->spec), accepted = 0;

	start_random(_metadata);
	ASSERT_EQ(0, pg_keep(self->fd, id, "selftest", -1));
	ASSERT_EQ(0, link_open(&subscriber, 0));
	for (int round = 0; round < 3 * ROUNDS; round++) {
		int command = random() % (PERFGROUP_CMD_MAX + 2), ret;
		struct nlmsghdr *header = link_begin(&subscriber, subscriber.family, command,
						     random() % 8 ? 0 : NLM_F_DUMP);

		for (int n = 1 + !(random() % 4); n; n--) {
			if (command == PERFGROUP_CMD_GET || !(random() % 8))
				mnl_attr_put_strz(header, PERFGROUP_A_NAME, "selftest");
			else
				mnl_attr_put_u32(header, PERFGROUP_A_ID, id);
		}
		/* Only the payload: the header says which family gets it. */
		if (random() % 4)
			mutate(mnl_nlmsg_get_payload(header), mnl_nlmsg_get_payload_len(header));
		ret = link_finish(&subscriber);
		ASSERT_NE(-ETIME, ret);
		accepted += !ret;
	}
	EXPECT_GT(accepted, 50);
	EXPECT_EQ(0, link_get(&subscriber, "selftest"));
}

TEST_HARNESS_MAIN
