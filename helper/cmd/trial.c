// SPDX-License-Identifier: GPL-2.0-only
/*
 * Comparing the module with perf_event_open(2). Both count one event at once, and perf's
 * counter is read over and over. Whatever the module reports has to lie between perf's
 * readings from just before and just after it. A delay only moves those further apart, so it
 * can make a trial unclear, but cannot make it fail.
 *
 * Some drivers add an event's whole count again at each read. So in a trial of reads the two
 * change places: the module is read over and over, and perf's counter only at the end.
 */
#include <signal.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/trial.h"
#include "plan/create.h"
#include "plan/init.h"
#include "record/clock.h"
#include "kernel/device.h"
#include "event/attr.h"
#include "kernel/netlink.h"
#include "plan/group_request.h"
#include "record/decoder.h"

#define STEP_NS 250000
#define TICK_NS PERFGROUP_MIN_SLEEPING_INTERVAL_NS
#define DELIVERY_NS NS_PER_SEC /* how long samples are waited for */
#define SWITCH_NS 10000 /* perf and the module see a task switch up to this far apart */
#define CLEAR_SHARE 8 /* to agree, perf's range must be within 1/8 of the count */

struct reading {
	uint64_t count, enabled, running; /* as read(2) gives them */
	uint64_t before, after;
};

/* What is needed of one of the module's samples. */
struct module_sample {
	uint64_t count, time, tick;
};

struct trial_state {
	struct context *ctx;
	struct trial *trial;
	struct subscription *subscription;
	int fd;
	struct reading *readings; /* the module starts between the first two */
	size_t nr_readings;
	struct module_sample *reports;
	size_t nr_reports;
	uint64_t slack;
	struct decoder decoder;
	struct plan plan;
};

/* Breakpoints are set on this, since QEMU mixes up the hits of two that are on data. */
static noinline void work_a_step(void)
{
	uint64_t end = now_ns() + STEP_NS;

	raise(SIGURG); /* ignored by default */
	while (now_ns() < end)
		;
}

/**
 * trial_event_for() - an event of @pmu that a trial's work causes, or NULL if it takes an alias
 */
const char *trial_event_for(struct context *ctx, const char *pmu)
{
	if (streq(pmu, "breakpoint"))
		return ctx_printf(ctx, "mem:%#jx:x:u", (uintmax_t)(uintptr_t)work_a_step);
	/* The tracepoints of system calls would slow down every task on the host. */
	if (streq(pmu, "tracepoint"))
		return "signal:signal_generate";
	if (streq(pmu, "software"))
		return "cpu-clock";
	return streq(pmu, "cpu") ? "cycles" : NULL;
}

/* Has another task do the same work on this CPU, for attribution to leave out. */
static void run_rival(struct trial_state *run)
{
	pid_t rival = fork();

	if (!rival) {
		for (uint64_t end = now_ns() + run->trial->duration / 2; now_ns() < end;)
			work_a_step();
		_exit(0);
	}
	if (rival < 0)
		ctx_fail(run->ctx, -errno, "cannot start a second task: %m");
	else
		waitpid(rival, NULL, 0);
}

static void run_read_perf(struct trial_state *run)
{
	struct reading reading = { .before = clock_host_ns(run->ctx) };

	if (read(run->fd, &reading, offsetof(struct reading, before)) <= 0)
		ctx_fail(run->ctx, -EIO, "perf's counter cannot be read");
	reading.after = clock_host_ns(run->ctx);
	if (run->nr_readings &&
	    reading.enabled - reading.running != run->readings->enabled - run->readings->running)
		ctx_fail(run->ctx, -EBUSY, "there are not two free counters for it");
	PUSH(run->ctx, run->readings, run->nr_readings, reading);
}

static void run_take_sample(struct trial_state *run, const struct perfgroup_sample *sample)
{
	struct module_sample report = { sample->values->count, sample->time_ns, sample->tick };

	if (sample->flags & PERFGROUP_SAMPLE_STALE)
		return;
	if (sample->values->state != PERFGROUP_STATE_OK)
		ctx_fail(run->ctx, -EBUSY, "there are not two free counters for it");
	PUSH(run->ctx, run->reports, run->nr_reports, report);
}

static void run_receive(struct trial_state *run)
{
	uint32_t buffer[PERFGROUP_MAX_DATAGRAM / sizeof(uint32_t)];
	enum decoded found;
	ssize_t size;

	while (run->subscription && (size = subscription_receive(run->subscription, buffer)) > 0) {
		decoder_open(&run->decoder, RECORD_DATAGRAM, buffer, size);
		while ((found = decoder_next(&run->decoder))) {
			if (found == DECODED_SAMPLE)
				run_take_sample(run, run->decoder.sample);
		}
	}
}

static void run_read_module(struct trial_state *run)
{
	unsigned int source = run->plan.desc.split ? PERFGROUP_SOURCE_TASKS : PERFGROUP_SOURCE_CPU;
	struct strbuf samples = STRBUF(run->ctx);
	const struct perfgroup_sample *sample;

	device_read(run->ctx, run->plan.desc.groups->id, false, &samples);
	for (size_t at = 0; at < samples.length; at += sample->size) {
		sample = (const void *)(samples.data + at);
		if (sample->source == source)
			run_take_sample(run, sample);
	}
}

static int run_create_group(struct trial_state *run)
{
	static int32_t self;
	const struct trial *trial = run->trial;
	struct plan_spec spec = {
		.cpu_list = ctx_printf(run->ctx, "%d", trial->cpu),
		.interval = trial->kind == TRIAL_TICKS ? TICK_NS : 0,
	};
	struct event *event;
	int error;

	strvec_add(run->ctx, &spec.expressions, trial->event);
	strvec_add(run->ctx, &spec.filters, "");
	if (trial->kind == TRIAL_ATTRIBUTION) {
		spec.pids_are_threads = true;
		spec.by_attribution = true;
		spec.pids = &self;
		spec.nr_pids = 1;
	}
	error = ctx_error(run->ctx) ?: plan_init(run->ctx, &run->plan, &spec);
	if (error)
		return error;
	event = run->plan.events.event;
	if (event->counters->level || event->counters->needs_slots)
		return ctx_fail(run->ctx, -EINVAL, "it is not a plain counter");
	if (trial->kind == TRIAL_OVERFLOW) {
		event->sampled = true;
		event->counters->period = saturate(trial->rate * (double)trial->duration) + 1;
		run->plan.spec.sample_limit = 1;
	}
	return plan_create(&run->plan);
}

static int run_open(struct trial_state *run)
{
	bool on_task = run->trial->kind == TRIAL_ATTRIBUTION;
	struct perf_event_attr attr;
	int error;

	error = run_create_group(run);
	if (error)
		return error;
	attr = attr_from_member(run->plan.groups->uapi);
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.disabled = run->trial->kind == TRIAL_READS;
	run->fd = (int)syscall(SYS_perf_event_open, &attr, on_task ? 0 : -1,
			       on_task ? -1 : run->trial->cpu, -1, PERF_FLAG_FD_CLOEXEC);
	if (run->fd < 0)
		return ctx_fail(run->ctx, -errno, "perf_event_open(2) refused it: %m");
	decoder_init(run->ctx, &run->decoder);
	if (run->trial->kind == TRIAL_TICKS || run->trial->kind == TRIAL_OVERFLOW)
		run->subscription = netlink_subscribe(run->ctx, &run->plan.desc, 1);
	return ctx_error(run->ctx);
}

static bool run_is_done(const struct trial_state *run)
{
	uint64_t end = run->readings[1].after + run->trial->duration;
	uint64_t now = run->readings[run->nr_readings - 1].after;

	if (!run->subscription || !run->nr_reports || now >= end + DELIVERY_NS)
		return now >= end + (run->subscription ? DELIVERY_NS : 0);
	return run->trial->kind == TRIAL_OVERFLOW || run->reports[run->nr_reports - 1].time >= end;
}

static uint64_t count_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

static void run_a_step(const struct trial_state *run)
{
	if (run->trial->uncore)
		usleep(STEP_NS / 1000);
	else
		work_a_step();
}

static int run_count(struct trial_state *run)
{
	uint64_t switches = count_switches(), total;
	const struct reading *last;

	run_read_perf(run);
	device_switch_all(run->ctx, &run->plan.desc, SWITCH_ON);
	run_read_perf(run);
	while (!ctx_error(run->ctx) && !run_is_done(run)) {
		run_a_step(run);
		run_receive(run);
		run_read_perf(run);
	}
	if (run->trial->kind == TRIAL_ATTRIBUTION) {
		run_rival(run);
		run_read_perf(run);
	}
	if (!run->subscription) {
		run_read_module(run);
		run_read_perf(run);
	}
	if (ctx_error(run->ctx))
		return ctx_error(run->ctx);
	last = &run->readings[run->nr_readings - 1];
	total = last->count - run->readings->count;
	if (run->trial->kind == TRIAL_TOTALS)
		run->trial->rate = (double)total / (double)(last->after - run->readings->before);
	/* Two counters of a PMU are not started and stopped in the same cycle. */
	run->slack = total / 100 + 1;
	if (run->trial->kind == TRIAL_ATTRIBUTION)
		run->slack += total / 50 + saturate((double)total * SWITCH_NS *
						    (double)(count_switches() - switches) /
						    (double)(last->running + 1));
	return 0;
}

/* The least that the module can have counted by @time. */
static uint64_t run_count_before(const struct trial_state *run, uint64_t time)
{
	size_t i = run->nr_readings - 1;

	while (i && run->readings[i].after > time)
		i--;
	return sub_or_zero(run->readings[i].count, run->readings[1].count);
}

/* The most. Samples are received before a reading, so the last reading follows them all. */
static uint64_t run_count_after(const struct trial_state *run, uint64_t time)
{
	size_t i = 0;

	while (i < run->nr_readings - 1 && run->readings[i].before < time)
		i++;
	return run->readings[i].count - run->readings->count;
}

/* Of several figures, the trial keeps the first that disagrees, or else the last that agrees. */
static void run_judge(const struct trial_state *run, uint64_t module, uint64_t low, uint64_t high)
{
	enum trial_verdict verdict = TRIAL_UNCLEAR;
	struct trial *trial = run->trial;

	if (module < sub_or_zero(low, run->slack) || module > high + run->slack)
		verdict = TRIAL_DISAGREES;
	else if (sub_or_zero(high, low) + 2 * run->slack <= low / CLEAR_SHARE)
		verdict = TRIAL_AGREES;
	if (trial->verdict == TRIAL_DISAGREES || verdict < trial->verdict)
		return;
	trial->verdict = verdict;
	trial->why = verdict == TRIAL_UNCLEAR ? "it counts too little, or the CPU is too busy" :
						NULL;
	trial->module = module;
	trial->low = low;
	trial->high = high;
}

static void run_judge_all(struct trial_state *run)
{
	const struct reading *last = &run->readings[run->nr_readings - 1];
	uint64_t period = run->plan.groups->uapi->period, total = run_count_after(run, UINT64_MAX);
	const struct module_sample *report = run->reports;
	struct trial *trial = run->trial;

	if (run->nr_reports <= (trial->kind == TRIAL_TICKS)) {
		trial->verdict = total >= 2 * period ? TRIAL_DISAGREES : TRIAL_UNCLEAR;
		trial->why = "the module gave no sample";
	} else if (trial->kind == TRIAL_OVERFLOW) {
		run_judge(run, report->count, max_u64(period, run_count_before(run, report->time)),
			  run_count_after(run, report->time));
	} else if (trial->kind == TRIAL_TICKS) {
		/* A tick can be read late, by a worker, but not before it is due or after the next. */
		for (; report + 1 < run->reports + run->nr_reports; report++)
			run_judge(run, report->count,
				  run_count_before(run,
						   min_u64(report->tick * TICK_NS, report->time)),
				  run_count_after(run, report[1].time));
	} else {
		run_judge(run, report->count, last[-1].count - run->readings[1].count, total);
	}
	/* An idle device stays idle, and a machine can have hundreds. */
	if (trial->uncore && trial->verdict == TRIAL_UNCLEAR && total < CLEAR_SHARE)
		ctx_fail(run->ctx, -ENODATA, "it counts next to nothing");
}

/* Reads the module, and returns its count. */
static uint64_t run_count_now(struct trial_state *run)
{
	run_read_module(run);
	return run->nr_reports ? run->reports[run->nr_reports - 1].count : 0;
}

/* Perf's counter starts between two of the module's reads, and is read between two others. */
static void run_compare_reads(struct trial_state *run)
{
	uint64_t before_start, after_start, before_end, after_end, end, perf, again;

	device_switch_all(run->ctx, &run->plan.desc, SWITCH_ON);
	before_start = run_count_now(run);
	if (ioctl(run->fd, PERF_EVENT_IOC_ENABLE, 0))
		ctx_fail(run->ctx, -errno, "perf's counter cannot be started: %m");
	after_start = run_count_now(run);
	end = now_ns() + run->trial->duration;
	do {
		run_a_step(run);
		before_end = run_count_now(run);
	} while (!ctx_error(run->ctx) && now_ns() < end);
	run_read_perf(run);
	run_read_perf(run);
	after_end = run_count_now(run);
	if (!ctx_error(run->ctx) && run->readings->enabled != run->readings->running)
		ctx_fail(run->ctx, -EBUSY, "there are not two free counters for it");
	if (ctx_error(run->ctx))
		return;
	perf = run->readings[0].count;
	again = sub_or_zero(run->readings[1].count, perf);
	run->slack = perf / 100 + 1;
	/* No event counts half as much again in so little time. */
	run->trial->perf_recounts = again > perf / 2 + run->slack &&
				    run->readings[1].running - run->readings[0].running <
					    run->readings[0].running / CLEAR_SHARE;
	run_judge(run, before_end - after_start,
		  sub_or_zero(perf, after_start - before_start + after_end - before_end), perf);
}

/**
 * trial_run() - count, and fill in the verdict
 * @ctx: only holds &trial.why; what goes wrong makes the trial impossible, and is no failure
 */
void trial_run(struct context *ctx, struct trial *trial)
{
	struct trial_state run = { .ctx = ctx_new(NULL, NULL), .trial = trial, .fd = -1 };

	trial->verdict = TRIAL_UNCLEAR;
	if (!run.ctx) {
		ctx_out_of_memory(ctx);
		return;
	}
	if (!run_open(&run) && trial->kind == TRIAL_READS)
		run_compare_reads(&run);
	else if (!ctx_error(run.ctx) && !run_count(&run))
		run_judge_all(&run);
	if (ctx_error(run.ctx)) {
		trial->verdict = TRIAL_IMPOSSIBLE;
		trial->why = ctx_strdup(ctx, ctx_message(run.ctx)->text);
	}
	if (run.fd >= 0)
		close(run.fd);
	subscription_close(run.subscription);
	ctx_free(run.ctx);
}
