// SPDX-License-Identifier: GPL-2.0-only
/* The words that several formats use for a row. */
#include <inttypes.h>

#include "format/row_text.h"

/**
 * row_status() - the name of a row's status
 */
const char *row_status(const struct row *row)
{
	static const char *const names[] = { "ok",   "scaled",	      "not-counted",
					     "gone", "not-supported", "error" };

	return names[row->status];
}

/**
 * row_no_value() - what perf prints in place of a missing value
 */
const char *row_no_value(const struct row *row)
{
	if (row->status == STATUS_NOT_SUPPORTED)
		return "<not supported>";
	return row->status == STATUS_ERROR ? "<error>" : "<not counted>";
}

/**
 * row_share() - the share of the time that was counted; two decimals never round it up to 1
 */
double row_share(const struct row *row)
{
	double share;

	if (counts_are_whole(&row->sum))
		return row->has_value;
	share = wide_to_double(row->sum.running) / wide_to_double(row->sum.enabled);
	return share < 0.9999 ? share : 0.9999;
}

/**
 * row_margin() - append a row's margin as a share of its value, such as "± 1.2%" or "± ?"
 */
void row_margin(struct strbuf *text, const struct row *row)
{
	double percent = 100 * row->margin / fabs(row->value);

	if (!isfinite(percent))
		strbuf_string(text, "± ?");
	else if (percent > 999)
		strbuf_string(text, "± >999%");
	else
		strbuf_printf(text, percent < 9.95 ? "± %.1f%%" : "± %.0f%%",
			      percent < 0.1 ? 0.1 : percent);
}

/**
 * group_digits() - put commas into the number that is all of @number
 */
__cold void group_digits(struct strbuf *number)
{
	const char *text = strbuf_finish(number);
	size_t sign = *text == '-', at = sign + strspn(text + sign, "0123456789");

	while (at > sign + 3 && strbuf_reserve(number, 1)) {
		at -= 3;
		memmove(number->data + at + 1, number->data + at, number->length++ - at);
		number->data[at] = ',';
	}
}

static noinline void add_word(struct strbuf *text, size_t start, const char *word)
{
	if (text->length > start)
		strbuf_char(text, ' ');
	strbuf_string(text, word);
}

/**
 * row_flags() - append the names of @flags, with spaces between
 */
void row_flags(struct strbuf *text, uint32_t flags)
{
	static const char *const names[] = { "gap",	 "partial",   "late",	     "stale",
					     "detached", "spread",    "attributed",  "other",
					     "exited",	 "throttled", "interpolated" };
	size_t start = text->length;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (flags >> i & 1)
			add_word(text, start, names[i]);
	}
}

static bool row_is_apart(const struct row *row)
{
	return !row->together && row->event && row->event->braced && row->has_value;
}

static noinline const char *row_list_remarks(struct strbuf *text, const struct row *row)
{
	strbuf_reset(text);
	if (row->flags & ROW_TROUBLE)
		row_flags(text, row->flags & ROW_TROUBLE);
	if (row->statistic)
		add_word(text, 0, row->statistic);
	if (row->status == STATUS_GONE)
		add_word(text, 0, "gone");
	if (row_is_apart(row))
		add_word(text, 0, "not-together");
	if (row->missed) {
		add_word(text, 0, "missed=");
		strbuf_u64(text, row->missed);
	}
	if (row->lost) {
		add_word(text, 0, "lost=");
		strbuf_u64(text, row->lost);
	}
	if (row->flags & ROW_OVERFLOW) {
		add_word(text, 0, "ip=");
		strbuf_printf(text, "0x%" PRIx64, row->ip);
	}
	return text->length ? strbuf_finish(text) : "";
}

/**
 * row_remarks() - all that is unusual about a row, for formats without keys for it
 * @text: where it may be put
 */
const char *row_remarks(struct strbuf *text, const struct row *row)
{
	if (row->flags & (ROW_TROUBLE | ROW_OVERFLOW) || row->statistic || row->missed ||
	    row->lost || row->status == STATUS_GONE || row_is_apart(row))
		return row_list_remarks(text, row);
	return "";
}

/**
 * aggr_label() - append "CPU0", "S0-D1", "sh-12", "CPU0 a/b" or nothing, not yet escaped
 * @name: of the task or cgroup, or NULL
 */
void aggr_label(struct strbuf *text, const struct aggr_id *aggr, const char *name)
{
	size_t start = text->length;

	if (aggr->cpu >= 0) {
		strbuf_string(text, "CPU");
		strbuf_u64(text, aggr->cpu);
	}
	if (aggr->place)
		place_label(text, aggr->place, place_level(aggr->place));
	if (name)
		add_word(text, start, name);
	if (aggr_id_is_task(aggr)) {
		strbuf_char(text, '-');
		strbuf_u64(text, aggr->tid);
	}
}

/**
 * row_who() - append aggr_label() with a row's own name
 */
void row_who(struct strbuf *text, const struct row *row)
{
	aggr_label(text, row->aggr, row->comm ?: row->cgroup);
}

/**
 * row_place() - the label of the unit of @level that holds a row's counts, in @text
 *
 * An uncore event's row for one CPU is really of that CPU's socket.
 *
 * Return: NULL if the row does not lie within one such unit.
 */
const char *row_place(struct strbuf *text, const struct row *row, const struct description *desc,
		      enum topology_level level)
{
	uint64_t place = row->aggr->place;

	if (row->aggr->cpu >= 0 && row->event && row->event->uncore && desc->topology.nr)
		place = topology_place(&desc->topology, row->aggr->cpu, PER_SOCKET, false);
	if (place_level(place) == PER_NODE ? level != PER_NODE : level > place_level(place))
		return NULL;
	place_label(strbuf_reset(text), place, level);
	return strbuf_finish(text);
}
