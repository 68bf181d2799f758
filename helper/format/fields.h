/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FORMAT_FIELDS_H
#define FORMAT_FIELDS_H

#include "format/format.h"

/* Released keys keep their places. New ones go at the end. */
enum field {
	FIELD_TIME,
	FIELD_TICK,
	FIELD_GROUP,
	FIELD_CPU,
	FIELD_TID,
	FIELD_COMM,
	FIELD_CGROUP,
	FIELD_IP,
	FIELD_EVENT,
	FIELD_VALUE,
	FIELD_UNIT,
	FIELD_RAW,
	FIELD_ENABLED,
	FIELD_RUNNING,
	FIELD_STATUS,
	FIELD_TOGETHER,
	FIELD_MISSED,
	FIELD_LOST,
	FIELD_FLAGS,
	FIELD_RUN,
	FIELD_STATISTIC,
	FIELD_MARGIN,
	/* An output has these only if its rows can have them. */
	FIELD_PID,
	FIELD_SOCKET, /* and so on, in the order of enum topology_level */
	FIELD_DIE,
	FIELD_CORE,
	FIELD_NODE,
	FIELD_CPUS,
	FIELD_SPAN, /* every output has this one too */
	NR_FIELDS
};

/* How json or csv writes the keys that they share. */
struct field_writer {
	void (*key)(struct strbuf *text, enum field field);
	void (*string)(struct strbuf *text, const char *string);
	const char *absent;
	const char *end; /* of a row */
};

/* The state of both formats. */
struct fields {
	const struct field_writer *writer;
	uint32_t optional; /* a bit for each field after FIELD_MARGIN that this output has */
	struct event_fields *events; /* by event or metric */
	struct strbuf when; /* up to the group's number, for one aggr_id in one tick */
	struct strbuf who; /* likewise, from there up to the event */
	struct strbuf tail; /* what follows the margin */
	struct strbuf times; /* enabled and running, which a group's members mostly share */
	struct counts times_of;
	struct strbuf nameless; /* the keys from tid to ip, with no values */
	struct strbuf scratch;
	struct strbuf keys[NR_FIELDS];
	struct strbuf absent[NR_FIELDS]; /* each key, with no value */
};

extern const char *const field_names[NR_FIELDS];

static inline bool fields_has(const struct fields *fields, enum field field)
{
	return field <= FIELD_MARGIN || field == FIELD_SPAN || fields->optional >> field & 1;
}

void fields_begin(struct output *output, const struct field_writer *writer);
void fields_rows(struct output *output, const struct row_set *set);

#endif
