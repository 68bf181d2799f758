// SPDX-License-Identifier: GPL-2.0-only
/* Descriptions that are too long for one netlink message, as a reader of docs/netlink.md sees them. */
#include "fixture.h"
#include "socket.h"

static char given[PERFGROUP_MAX_LONG_DESCRIPTION + 1];
static struct link reader;

/* What a reply says of the description. */
struct part {
	const char *bytes;
	uint32_t size;
	uint32_t whole_size; /* or 0 */
};

static int keep_described(int fd, struct spec *spec, uint32_t size)
{
	uint32_t id = pg_create(fd, spec);
	struct perfgroup_keep request = {
		.size = sizeof(request),
		.flags = PERFGROUP_KEEP_REPLACE,
		.name = "selftest",
		.ids = (uintptr_t)&id,
		.nr_ids = 1,
		.description = (uintptr_t)given,
		.description_size = size,
	};

	for (size_t i = 0; i < size; i++)
		given[i] = i % 251;
	return pg_call(fd, PERFGROUP_IOC_KEEP, &request);
}

/* Asks without an offset if @offset is negative. The part has no bytes if there was no reply. */
static struct part get_part(int64_t offset)
{
	struct nlmsghdr *header = link_begin(&reader, reader.family, PERFGROUP_CMD_GET, 0);
	struct part part = {};
	struct nlattr *attr;

	header->nlmsg_flags &= ~NLM_F_ACK;
	mnl_attr_put_strz(header, PERFGROUP_A_NAME, "selftest");
	if (offset >= 0)
		mnl_attr_put_u32(header, PERFGROUP_A_OFFSET, offset);
	mnl_socket_sendto(reader.socket, header, header->nlmsg_len);
	header = (void *)reader.buffer;
	if (mnl_socket_recvfrom(reader.socket, header, sizeof(reader.buffer)) <= 0 ||
	    header->nlmsg_type != reader.family)
		return part;
	mnl_attr_for_each(attr, header, GENL_HDRLEN) {
		if (attr->nla_type == PERFGROUP_A_DESCRIPTION) {
			part.bytes = mnl_attr_get_payload(attr);
			part.size = mnl_attr_get_payload_len(attr);
		} else if (attr->nla_type == PERFGROUP_A_DESCRIPTION_SIZE) {
			part.whole_size = mnl_attr_get_u32(attr);
		}
	}
	return part;
}

TEST_F(device, a_description_that_fits_comes_whole)
{
	struct part part;

	ASSERT_EQ(0, keep_described(self->fd, &self->spec, PERFGROUP_MAX_DESCRIPTION));
	ASSERT_EQ(0, link_open(&reader, 0));
	part = get_part(-1);
	ASSERT_EQ(PERFGROUP_MAX_DESCRIPTION, part.size);
	EXPECT_EQ(0, memcmp(given, part.bytes, part.size));
	EXPECT_EQ(0, part.whole_size);
}

TEST_F(device, no_part_comes_unless_it_is_asked_for)
{
	struct part part;

	ASSERT_EQ(0, keep_described(self->fd, &self->spec, PERFGROUP_MAX_DESCRIPTION + 1));
	ASSERT_EQ(0, link_open(&reader, 0));
	part = get_part(-1);
	EXPECT_TRUE(part.bytes && !part.size);
	EXPECT_EQ(PERFGROUP_MAX_DESCRIPTION + 1, part.whole_size);
	EXPECT_EQ(0, link_get(&reader, NULL));
	EXPECT_EQ(1, reader.replies);
}

TEST_F(device, the_longest_description_comes_in_parts)
{
	struct part part;

	EXPECT_EQ(-E2BIG, keep_described(self->fd, &self->spec, sizeof(given)));
	ASSERT_EQ(0, keep_described(self->fd, &self->spec, PERFGROUP_MAX_LONG_DESCRIPTION));
	ASSERT_EQ(0, link_open(&reader, 0));
	for (uint32_t offset = 0; offset < PERFGROUP_MAX_LONG_DESCRIPTION; offset += part.size) {
		part = get_part(offset);
		ASSERT_GT(part.size, 0);
		ASSERT_LE(offset + part.size, PERFGROUP_MAX_LONG_DESCRIPTION);
		ASSERT_EQ(0, memcmp(given + offset, part.bytes, part.size));
	}
	part = get_part(UINT32_MAX);
	EXPECT_TRUE(part.bytes && !part.size);
}

TEST_HARNESS_MAIN
