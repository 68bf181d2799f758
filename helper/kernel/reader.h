/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef KERNEL_READER_H
#define KERNEL_READER_H

#include "kernel/netlink.h"
#include "record/record.h"

/* Steps to take before looking at anything else again. */
#define READER_BURST 256

enum reader_news {
	READER_DELETED = 1 << 0, /* a kept group has been deleted or replaced */
	READER_GONE = 1 << 1, /* the tasks have ended, and are being followed */
	READER_EXHAUSTED = 1 << 2, /* the sample limit is reached */
};

enum reader_phase {
	READER_COUNTING,
	READER_BEFORE_FINAL, /* it has been stopped, and takes what is on its way */
	READER_BEFORE_END,
	READER_DONE,
};

/*
 * Takes the records of some groups from the module, and never waits. Its owner calls
 * reader_step() when reader_fd() is readable, and at reader_deadline().
 */
struct reader {
	/* The owner sets these. The rest starts as zeroes. */
	struct context *ctx;
	const struct description *desc;
	record_handler *take; /* is given each record, with @data */
	void *data;
	struct strbuf *raw; /* or NULL; gets each record first, and datagrams without a copy */
	bool follows_target; /* the groups can end by themselves, so it asks now and then */
	bool (*restore)(const void *plan); /* or NULL; reopens lost events, or returns false */
	const void *plan;
	bool is_quiet; /* it gives no note about a silence */
	struct record_start start; /* only @run, @limit, @lost and START_COMMAND */

	enum reader_phase phase;
	unsigned int news; /* enum reader_news: why it should be stopped */
	struct subscription *subscription; /* or NULL */
	void *buffer; /* for a datagram */
	uint64_t wall_ns; /* the date of time 0, as the records have it */
	uint64_t samples; /* 1 more than the groups had at the last check; 0 before any */
	unsigned int failed_restores;
	/* These are by now_ns(), or UINT64_MAX for never. */
	uint64_t check_at; /* when to ask for news, or about a backlog */
	uint64_t silent_at; /* when to give RECORD_SILENCE */
	uint64_t explain_at; /* when to find out why a kept group is silent */

	/* Once it has been stopped. */
	const struct record_end *times;
	bool wants_backlog;
	bool is_owed; /* the module had a backlog before this round of receiving */
	size_t budget; /* of datagrams in this round; 0 between rounds */
	uint64_t give_up_at;
};

void reader_pass(struct reader *reader, enum record_type type, const void *data, size_t size);
int reader_subscribe(struct reader *reader, uint32_t every);
void reader_take_baseline(struct reader *reader);
uint64_t reader_enable(struct reader *reader, bool from_now);
void reader_join(struct reader *reader, uint64_t align);
void reader_start(struct reader *reader);
bool reader_step(struct reader *reader);
void reader_check(struct reader *reader);
void reader_stop(struct reader *reader, bool final, const struct record_end *times);
void reader_close(struct reader *reader);

/* Or -1. */
static inline int reader_fd(const struct reader *reader)
{
	return reader->subscription ? subscription_fd(reader->subscription) : -1;
}

static inline uint64_t reader_deadline(const struct reader *reader)
{
	return min_u64(reader->check_at, min_u64(reader->silent_at, reader->explain_at));
}

static inline bool reader_is_done(const struct reader *reader)
{
	return reader->phase == READER_DONE || ctx_error(reader->ctx);
}

#endif
