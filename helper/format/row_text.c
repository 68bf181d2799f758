// SPDX-License-Identifier: GPL-2.0-only
/* The words that several formats use for a row. */
#include <inttypes.h>

#include "format/row_text.h"
#include "record/cgroup_names.h"

/* Of the statistics over several runs, only the means have a ratio that means something. */
static bool row_can_divide(const struct row *row)
{
	return row->has_value && !(row->flags & (ROW_PARTIAL | ROW_INTERPOLATED)) &&
	       row->statistic <= STATISTIC_MEAN;
}

/* The row of @set for the event @index, if that can divide or be divided. */
static const struct row *set_find_divisor(const struct row_set *set, size_t index)
{
	for (const struct row *row = set->rows; row < set->rows + set->nr; row++) {
		if (row->index == index)
			return row_can_divide(row) ? row : NULL;
	}
	return NULL;
}

/**
 * row_figure() - the ratio for a row of @set; it has none if a count is missing or short
 */
struct figure row_figure(const struct ratio *ratios, const struct row_set *set,
			 const struct row *row)
{
	static const char *const rates[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	const struct ratio *ratio = row->event ? &ratios[row->index] : NULL;
	struct figure figure = { .is_estimate = row->margin != 0 };
	/* The time between two overflows need not be that of the counts. */
	double divisor = row->flags & ROW_OVERFLOW ? NAN : (double)row->span_ns / 1e9;

	if (!ratio || !ratio->rule || !row_can_divide(row))
		return figure;
	if (ratio->divisor != METRIC_ELAPSED) {
		const struct row *other = set_find_divisor(set, ratio->divisor);

		divisor = other ? other->value : NAN;
		figure.is_estimate |= other && other->margin;
	}
	figure.value =
		(row->value + (ratio_is_per_time(ratio->rule->kind) ? row->stood_still : 0)) /
		divisor * ratio->factor;
	if (!isfinite(figure.value))
		return figure;
	figure.unit = ratio->rule->unit;
	figure.kind = ratio->rule->kind;
	figure.decimals = figure.kind == RATIO_PLAIN || ratio_is_percent(figure.kind) ? 2 : 3;
	for (size_t i = 1;
	     figure.kind == RATIO_RATE && i < ARRAY_SIZE(rates) && figure.value >= 1000; i++) {
		figure.value /= 1000;
		figure.unit = rates[i];
	}
	return figure;
}

/**
 * figure_print() - append a ratio and its unit, for people
 * @number: empty scratch
 */
void figure_print(struct strbuf *text, struct strbuf *number, const struct figure *ratio)
{
	if (ratio->is_estimate)
		strbuf_char(number, '~');
	strbuf_rounded(number, ratio->value, ratio->decimals);
	strbuf_pad(text, number->length, strlen("999.999"));
	strbuf_append(text, number);
	/* The event's name says of what, in fewer columns than "of all L1-dcache accesses". */
	if (ratio_is_percent(ratio->kind)) {
		strbuf_string(text, ratio->kind == RATIO_MISSES ? "% missed" : "% of cycles");
	} else {
		strbuf_char(text, ' ');
		strbuf_string(text, ratio->unit);
	}
}

/**
 * row_statistic() - the name of a row's statistic, or NULL
 */
const char *row_statistic(const struct row *row)
{
	static const char *const names[] = { NULL, "summary", "mean", "stddev", "min", "max" };

	return names[row->statistic];
}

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

	if (counts_ran_all_the_time(&row->sum))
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
void group_digits(struct strbuf *number)
{
	const char *text = strbuf_finish(number);
	size_t sign = *text == '-', at = sign + strspn(text + sign, "0123456789");

	while (at > sign + 3 && strbuf_reserve(number, 1)) {
		at -= 3;
		memmove(number->data + at + 1, number->data + at, number->length++ - at);
		number->data[at] = ',';
	}
}

static void add_word(struct strbuf *text, size_t start, const char *word)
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

/**
 * row_list_remarks() - row_remarks() for a row that has some
 */
const char *row_list_remarks(struct strbuf *text, const struct row *row)
{
	strbuf_reset(text);
	if (row->flags & ROW_TROUBLE)
		row_flags(text, row->flags & ROW_TROUBLE);
	if (row->statistic)
		add_word(text, 0, row_statistic(row));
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
 * aggr_name_for_people() - like aggr_label(), but a pod, container or VM goes by that name
 */
void aggr_name_for_people(struct strbuf *text, const struct aggr_id *aggr, const char *name)
{
	size_t start = text->length;

	if (aggr->kind != AGGR_CGROUP)
		return aggr_label(text, aggr, name);
	aggr_label(text, aggr, NULL);
	if (text->length > start)
		strbuf_char(text, ' ');
	if (!cgroup_label(text, name, false))
		strbuf_string(text, name);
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
