/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef HISTORY_H
#define HISTORY_H

/* A group's history, read independently of the helper. */

#include "socket.h"

/* Takes the next piece into @piece, and its CPUs' samples into @stream. Returns 0 or an errno. */
static inline int history_next(int fd, struct perfgroup_history *request, struct totals *piece,
			       struct stream *stream)
{
	struct nlmsghdr *header;
	int left;

	request->size = sizeof(*request);
	request->buffer = (uintptr_t)piece->buffer;
	request->buffer_size = sizeof(piece->buffer);
	left = pg_call(fd, PERFGROUP_IOC_HISTORY, request);
	if (left < 0)
		return left;
	stream->is_compact = request->forms & PERFGROUP_FORM_COMPACT;
	piece->size = request->baseline_size;
	samples_for_each(sample, piece) {
		if (sample->source <= PERFGROUP_SOURCE_TASKS)
			memcpy(stream_last(stream, sample->cpu), sample, sample->size);
	}
	header = (void *)((char *)piece->buffer + piece->size);
	for (left -= piece->size; mnl_nlmsg_ok(header, left);
	     header = mnl_nlmsg_next(header, &left))
		stream_add_datagram(stream, header);
	stream->faults += left != 0;
	return 0;
}

/* Takes all of it, into a @stream that is zeroed first. */
static inline int history_take(int fd, int id, struct perfgroup_history *request,
			       struct totals *piece, struct stream *stream)
{
	int ret;

	memset(stream, 0, sizeof(*stream));
	*request = (struct perfgroup_history){ .id = id, .accepts = PERFGROUP_FORM_COMPACT };
	ret = history_next(fd, request, piece, stream);
	for (uint64_t end = request->end; !ret && request->position < end;)
		ret = history_next(fd, request, piece, stream);
	return ret;
}

#endif
