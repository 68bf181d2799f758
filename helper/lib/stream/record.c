// SPDX-License-Identifier: GPL-2.0-only
/* Unpacking datagrams. They may come from a file, so nothing in them is trusted. */
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>

#include "lib/stream/record.h"

static _Noreturn void die_damaged(void)
{
	die("the samples are damaged");
}

void record_check_sample(const struct perfgroup_sample *sample, size_t room)
{
	if (room < sizeof(*sample) || sample->size > room || sample->size % 8 ||
	    sample->nr_values > PERFGROUP_MAX_MEMBERS ||
	    sample->size < sizeof(*sample) + sample->nr_values * sizeof(*sample->values))
		die_damaged();
}

static void take_steps(const struct datagram_reader *reader, uint32_t id,
		       struct perfgroup_sample *sample, const struct nlattr *attr)
{
	size_t size = sizeof(struct perfgroup_step) + sample->nr_values * sizeof(uint32_t);
	size_t nr = mnl_attr_get_payload_len(attr) / size;
	const char *steps = mnl_attr_get_payload(attr);

	if (reader->steps) {
		reader->steps(reader->data, nr);
		return;
	}
	for (size_t n = 0; n < nr; n++) {
		const struct perfgroup_step *step = (const void *)(steps + n * size);

		sample->tick++;
		sample->seq++;
		sample->time_ns += step->time_ns;
		for (size_t i = 0; i < sample->nr_values; i++) {
			sample->values[i].count += step->counts[i];
			sample->values[i].scaled += step->counts[i];
			sample->values[i].enabled_ns += step->running_ns;
			sample->values[i].running_ns += step->running_ns;
		}
		reader->sample(reader->data, id, sample);
	}
}

/* @data is aligned to 4 bytes. */
void record_read_datagram(const struct datagram_reader *reader, const void *data, size_t size)
{
	/* Netlink aligns attributes too little for 64-bit fields. */
	static uint64_t aligned[(UINT16_MAX + 1) / sizeof(uint64_t)];
	const struct nlmsghdr *header = data;
	struct perfgroup_sample *sample = NULL;
	const struct genlmsghdr *genl;
	const struct nlattr *attr;
	uint32_t id = 0;

	if (size < NLMSG_HDRLEN + GENL_HDRLEN || header->nlmsg_len != size || size % 4)
		die_damaged();
	genl = mnl_nlmsg_get_payload(header);
	if (genl->cmd != PERFGROUP_CMD_SAMPLES)
		return;
	mnl_attr_for_each(attr, header, GENL_HDRLEN) {
		size_t length = mnl_attr_get_payload_len(attr);
		uint16_t type = mnl_attr_get_type(attr);

		if (type == PERFGROUP_A_ID && length == sizeof(id)) {
			id = mnl_attr_get_u32(attr);
		} else if (type == PERFGROUP_A_SAMPLE) {
			sample = memcpy(aligned, mnl_attr_get_payload(attr), length);
			record_check_sample(sample, length);
			reader->sample(reader->data, id, sample);
		} else if (type == PERFGROUP_A_STEPS && sample) {
			take_steps(reader, id, sample, attr);
		} else if (type == PERFGROUP_A_PASSED && length == sizeof(uint64_t)) {
			reader->passed(reader->data, id, mnl_attr_get_u64(attr));
		}
	}
}
