// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A cgroup that is not wanted loses its samples and its key in charges. An event keeps its place in
 * the records, with a hidden id and counts of 0. The records must have been through a decoder.
 */
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <search.h>

#include "record/cgroup_filter.h"
#include "record/decoder.h"
#include "record/raw_file.h"
#include "record/sieve.h"

struct sieve {
	struct context *ctx;
	struct strbuf *out;
	const struct description *desc;
	struct cgroup_filter *filter;
	uint32_t *new_ids; /* by event */
	void *keys; /* of the cgroups that are wanted, for tsearch() */
	struct strbuf record, payload;
	size_t nr_values; /* of the sample that steps follow; 0 if that has been left out */
	uint64_t *dropped; /* of the present group */
	uint64_t dropped_by_group[]; /* a bit for each member; and one more for unknown ids */
};

static int compare_keys(const void *left, const void *right)
{
	return compare_u64(*(const uint64_t *)left, *(const uint64_t *)right);
}

static bool sieve_wants_cgroup(struct sieve *sieve, const struct perfgroup_sample *sample)
{
	const char *name = (const char *)&sample->values[sample->nr_values];
	uint64_t *key;

	if (tfind(&sample->key, &sieve->keys, compare_keys))
		return true;
	if (!memchr(name, 0, (const char *)sample + sample->size - name) ||
	    cgroup_filter_match(sieve->filter, name) == CGROUP_UNWANTED)
		return false;
	key = ctx_alloc(sieve->ctx, sizeof(*key));
	if (key)
		*key = sample->key;
	if (key && !tsearch(key, &sieve->keys, compare_keys))
		ctx_out_of_memory(sieve->ctx);
	return true;
}

/* These change a copy in place, and return whether it is wanted. */
static bool sieve_sample(struct sieve *sieve, struct perfgroup_sample *sample)
{
	sieve->nr_values = 0;
	if (sample->source == PERFGROUP_SOURCE_CGROUP && !sieve_wants_cgroup(sieve, sample))
		return false;
	if (sample->source == PERFGROUP_SOURCE_EXITED && sample->key &&
	    !tfind(&sample->key, &sieve->keys, compare_keys))
		return false;
	sieve->nr_values = sample->nr_values;
	for (size_t i = 0; i < sample->nr_values; i++) {
		struct perfgroup_value *value = &sample->values[i];

		if (value->id >= sieve->desc->nr_events)
			continue;
		value->id = sieve->new_ids[value->id];
		if (value->id != HIDDEN_MEMBER)
			continue;
		value->count = value->scaled = 0;
		*sieve->dropped |= 1ULL << i;
	}
	return true;
}

/* Zeroes the dropped members' counts, which are @size bytes each and @stride apart. */
static void sieve_clear(const struct sieve *sieve, char *counts, size_t nr, size_t size,
			size_t stride)
{
	for (size_t i = 0; i < nr; i++) {
		if (*sieve->dropped >> i & 1)
			memset(counts + i * stride, 0, size);
	}
}

/* Each of up to @most steps has @lead bytes before it. */
static bool sieve_steps(struct sieve *sieve, size_t lead, size_t most)
{
	size_t size = lead + step_size(sieve->nr_values);
	struct strbuf *payload = &sieve->payload;

	for (size_t at = 0; most-- && at + size <= payload->length; at += size)
		sieve_clear(sieve, payload->data + at + lead + sizeof(struct perfgroup_step),
			    sieve->nr_values, sizeof(uint32_t), sizeof(uint32_t));
	return sieve->nr_values;
}

/* A cgroup's charges become those of its nearest ancestor that is wanted. */
static bool sieve_charges(struct sieve *sieve)
{
	struct perfgroup_charges *head = (void *)sieve->payload.data;
	char *first = (char *)&head->keys[head->nr_keys],
	     *end = sieve->payload.data + sieve->payload.length;
	size_t nr = head->nr_values, narrow = (1 + nr) * sizeof(uint32_t), nr_keys = 0;

	for (char *at = first; at + sizeof(struct perfgroup_charge) <= end;) {
		const struct perfgroup_charge *charge = (const void *)at;
		bool is_wide = charge->flags & PERFGROUP_CHARGE_WIDE;
		size_t size = is_wide ? nr * sizeof(struct charge_counts) : narrow;
		size_t times = charge->flags & PERFGROUP_CHARGE_EACH ? charge->ticks : 1;

		for (at += sizeof(*charge); times-- && at + size <= end; at += size) {
			if (is_wide)
				sieve_clear(sieve, at, nr, sizeof(uint64_t),
					    sizeof(struct charge_counts));
			else
				sieve_clear(sieve, at + sizeof(uint32_t), nr, sizeof(uint32_t),
					    sizeof(uint32_t));
		}
	}
	if (head->source != PERFGROUP_SOURCE_CGROUP)
		return true;
	for (size_t n = 0; n < head->nr_keys; n++) {
		if (tfind(&head->keys[n], &sieve->keys, compare_keys))
			head->keys[nr_keys++] = head->keys[n];
	}
	memmove(&head->keys[nr_keys], first, end - first);
	sieve->payload.length -= (head->nr_keys - nr_keys) * sizeof(*head->keys);
	head->nr_keys = nr_keys;
	return nr_keys;
}

static void sieve_take_group(struct sieve *sieve, uint32_t id)
{
	sieve->dropped = &sieve->dropped_by_group[description_find_group(sieve->desc, id)];
}

static bool sieve_attribute(struct sieve *sieve, const struct nlattr *attr)
{
	switch (mnl_attr_get_type(attr)) {
	case PERFGROUP_A_ID:
		sieve_take_group(sieve, mnl_attr_get_u32(attr));
		return true;
	case PERFGROUP_A_SAMPLE:
		return sieve_sample(sieve, (void *)sieve->payload.data);
	case PERFGROUP_A_STEPS:
		return sieve_steps(sieve, 0, SIZE_MAX);
	case PERFGROUP_A_OVERFLOW_STEPS:
		return sieve_steps(sieve, sizeof(struct perfgroup_overflow_step), SIZE_MAX);
	case PERFGROUP_A_SUMMED_STEPS:
		return sieve_steps(sieve, sizeof(struct perfgroup_summed_steps), 1);
	case PERFGROUP_A_CHARGES:
		return sieve_charges(sieve);
	default:
		return true;
	}
}

static void sieve_datagram(struct sieve *sieve, const struct nlmsghdr *header)
{
	static const char zeroes[MNL_ALIGNTO];
	struct strbuf *record = &sieve->record, *payload = &sieve->payload;
	const struct nlattr *attr;

	if (((const struct genlmsghdr *)(header + 1))->cmd != PERFGROUP_CMD_SAMPLES)
		return;
	strbuf_add(record, header, NLMSG_HDRLEN + GENL_HDRLEN);
	mnl_attr_for_each(attr, header, GENL_HDRLEN) {
		struct nlattr head = *attr;

		strbuf_add(strbuf_reset(payload), mnl_attr_get_payload(attr),
			   mnl_attr_get_payload_len(attr));
		if (ctx_error(sieve->ctx) || !sieve_attribute(sieve, attr))
			continue;
		head.nla_len = sizeof(head) + payload->length;
		strbuf_add(record, &head, sizeof(head));
		strbuf_append(record, payload);
		strbuf_add(record, zeroes, -payload->length % MNL_ALIGNTO);
	}
	if (!ctx_error(sieve->ctx))
		((struct nlmsghdr *)record->data)->nlmsg_len = record->length;
}

static void sieve_read(struct sieve *sieve, const struct record_read *read, size_t size)
{
	const struct perfgroup_sample *sample;

	sieve_take_group(sieve, read->id);
	strbuf_add(&sieve->record, read, sizeof(*read));
	for (size_t at = sizeof(*read); at < size; at += sample->size) {
		sample = (const void *)((const char *)read + at);
		strbuf_add(strbuf_reset(&sieve->payload), sample, sample->size);
		if (!ctx_error(sieve->ctx) && sieve_sample(sieve, (void *)sieve->payload.data))
			strbuf_append(&sieve->record, &sieve->payload);
	}
}

static void sieve_resctrl(struct sieve *sieve, const void *data, size_t size)
{
	const struct description *desc = sieve->desc;

	strbuf_add(&sieve->record, data, size);
	for (size_t at = sizeof(struct record_resctrl);
	     at + sizeof(struct resctrl_figure) <= sieve->record.length;
	     at += sizeof(struct resctrl_figure)) {
		struct resctrl_figure *figure = (void *)(sieve->record.data + at);
		bool is_wanted = false;

		for (size_t i = 0; i < desc->nr_events; i++)
			is_wanted |= desc->events[i].tool == figure->tool &&
				     sieve->new_ids[i] != HIDDEN_MEMBER;
		if (!is_wanted)
			figure->value = 0;
	}
}

/**
 * sieve_put() - the record_handler of a struct sieve
 */
void sieve_put(void *self, enum record_type type, const void *data, size_t size)
{
	struct sieve *sieve = self;
	struct strbuf *record = strbuf_reset(&sieve->record);

	if (type == RECORD_DATAGRAM)
		sieve_datagram(sieve, data);
	else if (type == RECORD_BASELINE || type == RECORD_FINAL)
		sieve_read(sieve, data, size);
	else if (type == RECORD_RESCTRL)
		sieve_resctrl(sieve, data, size);
	else
		strbuf_add(record, data, size);
	if (record->length || !size)
		raw_write(sieve->out, type, strbuf_finish(record), record->length);
}

/**
 * sieve_new() - append a raw file's header to @out, and make a sieve that appends its records
 * @desc: has the cgroups that are wanted
 * @shown: by event, or NULL for all
 *
 * Return: the sieve, or NULL with the failure recorded.
 */
struct sieve *sieve_new(struct strbuf *out, const struct description *desc, const bool *shown)
{
	struct context *ctx = out->ctx;
	struct sieve *sieve =
		ctx_alloc(ctx, sizeof(*sieve) + (desc->nr_groups + 1) * sizeof(uint64_t));
	uint32_t *new_ids = ctx_alloc(ctx, desc->nr_events * sizeof(*new_ids));
	struct description rest = *desc;

	if (!sieve || !new_ids)
		return NULL;
	*sieve = (struct sieve){ ctx,
				 out,
				 desc,
				 cgroup_filter_new(ctx, desc),
				 new_ids,
				 .record = STRBUF(ctx),
				 .payload = STRBUF(ctx) };
	sieve->dropped = &sieve->dropped_by_group[desc->nr_groups];
	/* These can name what is left out. */
	rest.arguments = (struct strvec){};
	rest.metrics = shown ? (struct strvec){} : desc->metrics;
	rest.events = NULL;
	rest.nr_events = 0;
	for (size_t i = 0; i < desc->nr_events; i++) {
		new_ids[i] = !shown || shown[i] ? rest.nr_events : HIDDEN_MEMBER;
		if (new_ids[i] != HIDDEN_MEMBER)
			PUSH(ctx, rest.events, rest.nr_events, desc->events[i]);
	}
	raw_write_header(out, &rest);
	return sieve->filter ? sieve : NULL;
}

static void free_key(void *key)
{
	ctx_release(key);
}

/**
 * sieve_free() - free a sieve, which may be NULL
 */
void sieve_free(struct sieve *sieve)
{
	if (!sieve)
		return;
	tdestroy(sieve->keys, free_key);
	cgroup_filter_free(sieve->filter);
	ctx_release(sieve);
}
