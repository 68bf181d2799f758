/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef LIB_READER_H
#define LIB_READER_H

#include "lib/netlink.h"
#include "lib/stream/record.h"

/* How often to ask whether the target, or a kept group, is still there. */
#define READER_CHECK_NS (100 * NS_PER_MS)

/* Datagrams to take before looking at anything else again. */
#define READER_BURST 256

/**
 * struct reader - takes the records of some groups from the module; part of whoever wants them
 * @subscription: or NULL
 * @take_record: is given each record but the datagrams
 * @take_datagram: calls subscription_receive(), into a buffer of its choice, and returns
 *	false if nothing was waiting
 */
struct reader {
	struct context *ctx;
	const struct description *desc;
	struct subscription *subscription;
	void (*take_record)(struct reader *reader, enum record_type type, const void *data,
			    size_t size);
	bool (*take_datagram)(struct reader *reader);
};

enum reader_news {
	READER_DELETED = 1 << 0, /* a kept group has been deleted or replaced */
	READER_GONE = 1 << 1, /* the tasks have ended */
	READER_EXHAUSTED = 1 << 2, /* the sample limit is reached */
};

void reader_read(struct reader *reader, enum record_type type);
uint64_t reader_enable(const struct reader *reader, struct record_start *start, bool from_now);
void reader_join(const struct reader *reader, struct record_start *start);
size_t reader_receive(struct reader *reader, size_t most);
unsigned int reader_check(const struct reader *reader);
const char *reader_why_silent(const struct reader *reader);
void reader_drain(struct reader *reader, bool final);

#endif
