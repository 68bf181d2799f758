// SPDX-License-Identifier: GPL-2.0-only
/* The text exposition format. A file is replaced as counts come; a stream gets it once. */
#include "format/format.h"
#include "record/cgroup_names.h"

/* A series' data. Its row is a total: the pipeline adds up the counts. */
struct marks {
	bool labels_are_reused; /* by a later thread or cgroup */
	bool stands_for_path; /* of all the series with its cgroup's path */
	bool is_fresh; /* it has had a row since the last writing */
};

enum family {
	FAMILY_EVENTS,
	FAMILY_LEVEL,
	FAMILY_METRIC,
	FAMILY_RATIO,
	FAMILY_PARTIAL, /* this and the next two are described only if they have a sample */
	FAMILY_MARGIN,
	FAMILY_CGROUP, /* one for each cgroup, and not for each series */
	FAMILY_MISSED, /* this and the rest are of the whole output */
	FAMILY_LOST,
	FAMILY_UPDATE,
};

static const struct {
	const char *name, *type, *help;
} families[] = {
	{ "events_total", "counter", "Events counted, scaled for time off the PMU." },
	{ "level", "gauge", "Events that are a level rather than a count." },
	{ "metric", "gauge", "Metrics over the last interval." },
	{ "running_ratio", "gauge", "Share of the enabled time that an event was counted." },
	{ "partial", "gauge", "1 if the series with these labels may be short." },
	{ "margin", "gauge",
	  "Half the width of a 95% interval round the estimate with these labels." },
	{ "cgroup_info", "gauge", "The pod, container, VM and unit that a cgroup belongs to." },
	{ "missed_ticks_total", "counter", "Ticks that were not taken." },
	{ "lost_samples_total", "counter", "Samples that were not delivered." },
	{ "last_update_timestamp_seconds", "gauge", "When the counts were taken." },
};

struct prometheus {
	struct series_table series;
	struct strbuf scratch;
	bool *needs_index; /* by row: another has the same name and unit */
	bool has_news;
	uint64_t ticks_shown;
};

static struct marks *marks_of(struct series *series)
{
	return (void *)series->data;
}

static void prometheus_label(struct strbuf *text, const char *name, const char *value)
{
	if (!value || !*value)
		return;
	strbuf_printf(text, strbuf_ends_with(text, '{') ? "%s=\"" : ",%s=\"", name);
	strbuf_escaped(text, value, ESCAPE_LABEL);
	strbuf_char(text, '"');
}

static void prometheus_name_row(struct strbuf *text, bool is_event, const char *name)
{
	prometheus_label(text, is_event ? "event" : "metric", *name ? name : "-");
}

static void prometheus_begin(struct output *output)
{
	size_t nr_events = output->desc->nr_events, nr = nr_events + output->metrics.nr;
	struct strbuf *labels = format_texts_new(output);
	struct prometheus *prom = output->state;

	prom->scratch = STRBUF(output->ctx);
	prom->needs_index = ctx_alloc(output->ctx, nr);
	for (size_t i = 0; i < nr && !ctx_error(output->ctx); i++) {
		const struct description_event *event = i < nr_events ? &output->desc->events[i] :
									NULL;
		const struct metric *metric = event ? NULL : &output->metrics.metric[i - nr_events];

		prometheus_name_row(&labels[i], event, event ? event->name : metric->name);
		prometheus_label(&labels[i], "unit", event ? event->unit : metric->unit);
		strbuf_finish(&labels[i]);
		for (size_t earlier = 0; earlier < i; earlier++) {
			if (streq(labels[i].data, labels[earlier].data))
				prom->needs_index[i] = prom->needs_index[earlier] = true;
		}
	}
}

static void prometheus_rows(struct output *output, const struct row_set *set)
{
	struct prometheus *prom = output->state;

	for (size_t i = 0; i < set->nr; i++) {
		struct series *series = series_update(output->ctx, &prom->series, &set->rows[i], 1);

		if (!series)
			return;
		marks_of(series)->is_fresh = true;
	}
	prom->has_news = true;
}

/* Each showing has all the series that there still are, unless its rows are of overflows. */
static bool prometheus_is_over(void *data, struct series *series)
{
	const struct output *output = data;
	bool is_over = !marks_of(series)->is_fresh && output->desc->interval;

	marks_of(series)->is_fresh = false;
	return is_over;
}

static int compare_labels(const struct series *a, const struct series *b)
{
	int order = compare_u64(a->aggr.tid, b->aggr.tid) ?: strcmp(a->aggr.name, b->aggr.name);

	order = order ?: compare_u64(a->aggr.cpu, b->aggr.cpu);
	order = order ?: compare_u64(a->aggr.place, b->aggr.place);
	return order ?: compare_u64(a->row.index, b->row.index);
}

static int compare_labels_and_ages(const void *left, const void *right)
{
	const struct series *a = *(struct series *const *)left, *b = *(struct series *const *)right;
	/* Cgroups' ids rise, in whatever order they arrive. Threads' keys do not. */
	int by_news = aggr_id_is_task(&a->aggr) ? compare_u64(b->row.early_ns, a->row.early_ns) : 0;
	int by_life = compare_u64(b->row.flags & ROW_GONE, a->row.flags & ROW_GONE);
	int by_age = by_life ?: by_news ?: compare_u64(a->aggr.key, b->aggr.key);

	return compare_labels(a, b) ?: by_age;
}

/* A path or a tid can be used again before the end of its last owner is known. */
static void prometheus_find_reused_labels(struct output *output)
{
	struct prometheus *prom = output->state;
	struct series **named = ctx_alloc(output->ctx, prom->series.nr * sizeof(struct series *));
	size_t nr = 0;

	if (!named)
		return;
	for (size_t i = 0; i < prom->series.nr; i++) {
		const struct aggr_id *aggr = &prom->series.series[i]->aggr;

		if (aggr->name && aggr->kind < AGGR_OTHER)
			named[nr++] = prom->series.series[i];
	}
	qsort(named, nr, sizeof(struct series *), compare_labels_and_ages);
	for (size_t i = 0; i < nr; i++) {
		struct marks *marks = marks_of(named[i]);

		marks->labels_are_reused = i + 1 < nr && !compare_labels(named[i], named[i + 1]);
		marks->stands_for_path =
			named[i]->aggr.kind == AGGR_CGROUP &&
			(i + 1 == nr || !streq(named[i]->aggr.name, named[i + 1]->aggr.name));
	}
	ctx_release(named);
}

static void prometheus_number_label(struct strbuf *text, const char *name, uint64_t value)
{
	strbuf_printf(text, ",%s=\"%ju\"", name, (uintmax_t)value);
}

/* Whether @name prints with a \xNN escape, which another name may hold as plain text. */
static bool is_ambiguous(struct strbuf *scratch, const char *name)
{
	scratch->length = 0;
	strbuf_escaped(scratch, name, ESCAPE_TERMINAL);
	return scratch->length != strlen(name);
}

static void prometheus_sample(struct output *output, enum family family, struct series *series,
			      double value)
{
	const struct row *row = series ? &series->row : NULL;
	bool labels_are_reused = series && marks_of(series)->labels_are_reused;
	struct prometheus *prom = output->state;
	struct strbuf *text = &output->text;

	/* Over time, labels go on with their next owner. One total keeps all, and tells them apart. */
	if (labels_are_reused && output->timed)
		return;
	strbuf_printf(text, "perfgroup_%s{", families[family].name);
	prometheus_label(text, "name", output->desc->name);
	if (row) {
		prometheus_name_row(text, row->event, row->name);
		if (prom->needs_index[row->index])
			prometheus_number_label(text, "index", row->index);
		prometheus_label(text, "unit", row->unit);
		prometheus_label(text, "cgroup", row->cgroup);
		if (labels_are_reused || (row->cgroup && is_ambiguous(&prom->scratch, row->cgroup)))
			prometheus_number_label(text, "id", row->aggr->key);
		prometheus_label(text, "comm", row->comm);
		prometheus_label(text, "other", row->flags & ROW_OTHER ? "true" : NULL);
		prometheus_label(text, "exited",
				 row->flags & ROW_EXITED && row->cgroup ? "true" : NULL);
		if (row->aggr->cpu >= 0)
			prometheus_number_label(text, "cpu", row->aggr->cpu);
		if (row->aggr->kind == AGGR_THREAD)
			prometheus_number_label(text, "tid", row->aggr->tid);
		/* A label more makes another series, so threads get no pid and CPUs no socket. */
		if (row->aggr->kind == AGGR_PROCESS)
			prometheus_number_label(text, "pid", row->aggr->pid);
		for (unsigned int level = PER_SOCKET; row->aggr->place && level <= PER_NODE;
		     level++)
			prometheus_label(text, topology_names[level],
					 row_place(&prom->scratch, row, output->desc, level));
	}
	if (strbuf_ends_with(text, '{'))
		text->length--;
	else
		strbuf_char(text, '}');
	if (isnan(value))
		strbuf_string(text, " NaN\n");
	else
		strbuf_printf(text, " %.17g\n", value);
}

static void prometheus_describe(struct output *output, enum family family)
{
	strbuf_printf(&output->text, "# HELP perfgroup_%1$s %2$s\n# TYPE perfgroup_%1$s %3$s\n",
		      families[family].name, families[family].help, families[family].type);
}

/* Whether @row has a sample in @family, and its value. */
static bool prometheus_value(const struct row *row, enum family family, double *value)
{
	enum family own = !row->event	    ? FAMILY_METRIC :
			  row->event->level ? FAMILY_LEVEL :
					      FAMILY_EVENTS;
	double enabled = wide_to_double(row->sum.enabled);

	switch (family) {
	case FAMILY_RATIO:
		*value = enabled && row->has_value ? wide_to_double(row->sum.running) / enabled :
						     row->has_value;
		return row->event;
	case FAMILY_PARTIAL:
		*value = 1;
		return row->flags &
		       (own == FAMILY_LEVEL ? ROW_PARTIAL : ROW_PARTIAL | ROW_GAP | ROW_DETACHED);
	case FAMILY_MARGIN:
		/* Only estimates have it, so a host that does not multiplex stores nothing more. */
		*value = row->margin;
		return row->has_value &&
		       (own == FAMILY_EVENTS ? !counts_ran_all_the_time(&row->sum) :
					       row_is_estimate(row));
	default:
		*value = row->value;
		return row->has_value && family == own;
	}
}

static void prometheus_write_family(struct output *output, enum family family)
{
	struct prometheus *prom = output->state;
	bool is_described = family < FAMILY_PARTIAL;

	if (is_described)
		prometheus_describe(output, family);
	for (size_t i = 0; i < prom->series.nr; i++) {
		double value;

		if (!prometheus_value(&prom->series.series[i]->row, family, &value))
			continue;
		if (!is_described)
			prometheus_describe(output, family);
		is_described = true;
		prometheus_sample(output, family, prom->series.series[i], value);
	}
}

static void prometheus_write_cgroups(struct output *output)
{
	static const char *const labels[NR_CGROUP_NAMES] = { "uid", "qos", "container_id", "vm",
							     "systemd_unit" };
	struct prometheus *prom = output->state;
	struct strbuf *text = &output->text;
	bool is_described = false;

	for (size_t i = 0; i < prom->series.nr; i++) {
		const struct aggr_id *aggr = &prom->series.series[i]->aggr;
		struct cgroup_names names, none = {};

		if (!marks_of(prom->series.series[i])->stands_for_path)
			continue;
		cgroup_names_find(&names, aggr->name);
		if (!memcmp(names.end, none.end, sizeof(names.end)))
			continue;
		if (!is_described)
			prometheus_describe(output, FAMILY_CGROUP);
		is_described = true;
		strbuf_printf(text, "perfgroup_%s{", families[FAMILY_CGROUP].name);
		prometheus_label(text, "name", output->desc->name);
		prometheus_label(text, "cgroup", aggr->name);
		if (is_ambiguous(&prom->scratch, aggr->name))
			prometheus_number_label(text, "id", aggr->key);
		for (size_t name = 0; name < NR_CGROUP_NAMES; name++)
			prometheus_label(text, labels[name],
					 names.end[name] ? names.text[name] : NULL);
		strbuf_string(text, "} 1\n");
	}
}

static void prometheus_write_one(struct output *output, enum family family, double value)
{
	prometheus_describe(output, family);
	prometheus_sample(output, family, NULL, value);
}

static void prometheus_write_all(struct output *output)
{
	struct prometheus *prom = output->state;

	series_prune(&prom->series, prom->has_news ? prometheus_is_over : NULL, output);
	prom->has_news = false;
	prom->ticks_shown = output->ticks;
	prometheus_find_reused_labels(output);
	for (enum family family = 0; family < FAMILY_CGROUP; family++)
		prometheus_write_family(output, family);
	prometheus_write_cgroups(output);
	prometheus_write_one(output, FAMILY_MISSED, (double)output->missed);
	prometheus_write_one(output, FAMILY_LOST, (double)output->lost);
	prometheus_write_one(output, FAMILY_UPDATE,
			     (double)(output->wall_ns + output->time_ns) / 1e9);
}

static void prometheus_show(struct output *output)
{
	struct prometheus *prom = output->state;

	if (output->fd < 0 && output->timed && output->ticks > prom->ticks_shown)
		prometheus_write_all(output);
}

const struct format format_prometheus = {
	.name = "prometheus",
	.state_size = sizeof(struct prometheus),
	.traits = FORMAT_TOTALS | FORMAT_ONE_PIECE,
	.begin = prometheus_begin,
	.rows = prometheus_rows,
	.show = prometheus_show,
	.end = prometheus_write_all,
};
