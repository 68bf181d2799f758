// SPDX-License-Identifier: GPL-2.0-only
/* perfgroup doctor */
#include <linux/perf_event.h>

#include "cmd/option_parser.h"
#include "cmd/subcommands.h"
#include "cmd/verify.h"
#include "event/pmu.h"
#include "event/resctrl.h"
#include "kernel/device.h"
#include "kernel/diagnose.h"
#include "kernel/netlink.h"
#include "util/files.h"

#define SAMPLE_RATE "kernel.perf_event_max_sample_rate"

struct findings {
	struct strbuf text;
	bool json;
	bool unusable;
};

/* A @fatal problem means that nothing can be counted. */
static void findings_add(struct findings *findings, const char *check, bool fatal,
			 const char *problem, const char *fine)
{
	const char *status = !problem ? "ok" : fatal ? "error" : "warning";
	struct strbuf *text = &findings->text;

	findings->unusable |= problem && fatal;
	if (findings->json) {
		strbuf_printf(text, "%s{\"check\":\"%s\",\"status\":\"%s\",\"message\":",
			      text->length ? "," : "", check, status);
		strbuf_json(text, problem ?: fine);
		strbuf_char(text, '}');
	} else {
		strbuf_printf(text, "%-8s %-13s ", status, check);
		strbuf_escaped(text, problem ?: fine, ESCAPE_TERMINAL);
		strbuf_char(text, '\n');
	}
}

static void findings_check_loaded(struct context *ctx, struct findings *findings)
{
	const char *version = file_value(ctx, sysfs_path(ctx, "module/perfgroup/version"));
	struct perfgroup_ref none = { .size = sizeof(none) };

	findings_add(
		findings, "version", false,
		!version || streq(version, VERSION) ?
			NULL :
			ctx_printf(
				ctx,
				"module %s does not match helper " VERSION
				": export and delete the kept groups, reload the module, and apply",
				version),
		"the module and the helper match");
	findings_add(findings, "extensions", true, device_is_current(ctx) ? NULL : MODULE_IS_OLD,
		     "the module has all that this helper uses");
	findings_add(
		findings, "rights", true,
		device_call(ctx, PERFGROUP_IOC_DESTROY, &none) != -EPERM ?
			NULL :
			"no CAP_PERFMON or CAP_SYS_ADMIN: run as root; only groups kept with --readers can be read",
		"CAP_PERFMON or CAP_SYS_ADMIN is held");
	findings_add(
		findings, "netlink", false,
		netlink_family_exists(ctx) ?
			NULL :
			"the module's netlink family cannot be reached, so intervals, threads, cgroups and kept groups fail here",
		"samples can be streamed");
}

/* Perf lowers the limit by itself whenever its interrupts take too long. */
static void findings_check_sample_rate(struct context *ctx, struct findings *findings)
{
	const char *rate = file_value(ctx, "/proc/sys/kernel/perf_event_max_sample_rate");

	findings_add(
		findings, "sample-rate", false, rate ? NULL : "cannot read " SAMPLE_RATE,
		ctx_printf(
			ctx,
			SAMPLE_RATE
			" is %s: perf throttles a :S group that overflows more often in a second",
			rate ?: ""));
}

static void findings_check_resctrl(struct context *ctx, struct findings *findings)
{
	const char *ids = ctx_printf(ctx, "%s/info/L3_MON/num_rmids", resctrl_root(ctx)),
		   *why = NULL;
	struct strbuf has = STRBUF(ctx);

	for (enum event_tool tool = TOOL_LLC_OCCUPANCY; tool_is_resctrl(tool); tool++) {
		why = resctrl_why_not(ctx, tool);
		if (!why)
			strbuf_printf(&has, "%s, ", resctrl_file(tool));
	}
	findings_add(findings, "resctrl", false,
		     has.length ? NULL :
				  ctx_printf(ctx, "no llc_occupancy or mbm_*_bytes: %s", why),
		     ctx_printf(ctx, "%swith %s monitoring ids", strbuf_finish(&has),
				file_value(ctx, ids) ?: "some"));
}

/* Only a group's status tells whether the module has found this kernel's rotation timers. */
static bool kernel_denies_rotation(struct context *ctx)
{
	struct perfgroup_member member = { .type = PERF_TYPE_HARDWARE };
	struct perfgroup_create request = {
		.size = sizeof(request),
		.flags = PERFGROUP_CREATE_ADOPT, /* so that no event is opened */
		.members = (uintptr_t)&member,
		.nr_members = 1,
		.member_size = sizeof(member),
		.rotate_ns = PERFGROUP_MAX_ROTATE_NS,
	};
	struct perfgroup_status status;

	if (device_call(ctx, PERFGROUP_IOC_CREATE, &request))
		return false;
	device_status(ctx, request.id, &status);
	device_destroy(ctx, request.id);
	return status.flags & PERFGROUP_STATUS_CANNOT_ROTATE;
}

static void findings_check_rotation(struct context *ctx, struct findings *findings)
{
	const char *path = sysfs_path(ctx, "module/perfgroup/parameters/allow_rotation");
	const char *why = NULL;

	if (streq(file_value(ctx, path), "N"))
		why = "set the module's allow_rotation to Y";
	else if (kernel_denies_rotation(ctx))
		why = "the module cannot reach this kernel's rotation timers";
	findings_add(findings, "rotation", false,
		     why ? ctx_printf(ctx, "multiplexed events stay on perf's fixed grid: %s",
				      why) :
			   NULL,
		     "rotation at random times is allowed");
}

static void findings_verify(struct context *ctx, struct findings *findings,
			    struct verification *verification)
{
	const char *summary;
	bool fatal;

	if (findings->unusable) {
		findings_add(findings, "verify", true, "nothing was compared: see the error above",
			     NULL);
		return;
	}
	verify_all_pmus(ctx, verification);
	fatal = verification->disagreed || !verification->agreed;
	summary = ctx_printf(ctx, "comparisons with perf: %u agree, %u disagree, %u unchecked",
			     verification->agreed, verification->disagreed,
			     verification->unchecked);
	findings_add(findings, "verify", fatal, fatal || verification->unchecked ? summary : NULL,
		     summary);
}

static void findings_print(struct context *ctx, struct findings *findings,
			   struct verification *verification)
{
	const char *comparisons = verification ? strbuf_finish(&verification->text) : "";
	struct strbuf text = STRBUF(ctx);

	if (findings->json) {
		strbuf_printf(&text, "{\"usable\":%s,\"checks\":[%s]",
			      findings->unusable ? "false" : "true",
			      strbuf_finish(&findings->text));
		strbuf_printf(&text, verification ? ",\"comparisons\":[%s]}\n" : "%s}\n",
			      comparisons);
	} else {
		strbuf_printf(&text, "%s%s%s", strbuf_finish(&findings->text),
			      *comparisons ? "\n" : "", comparisons);
	}
	outlet_print(&text);
}

int run_doctor(struct context *ctx, const struct options *options)
{
	struct findings findings = { .text = STRBUF(ctx),
				     .json = settings_want_json(ctx, options) };
	const char *module, *lockdown = diagnose_lockdown(ctx);
	struct perfgroup_features features = {};
	struct verification verification = { .text = STRBUF(ctx), .json = findings.json };

	options_operand(ctx, options, NULL);
	die_if_failed(ctx);
	module = diagnose_module(ctx, device_try_open(ctx, &features), &features);
	findings_add(&findings, "module", true, module, "loaded");
	if (!module)
		findings_check_loaded(ctx, &findings);
	findings_add(&findings, "lockdown", false,
		     lockdown ? ctx_printf(ctx, "%s, so only a signed module loads", lockdown) :
				NULL,
		     "unsigned modules may load");
	findings_add(&findings, "pmu", false, pmu_why_none(ctx), "there are hardware counters");
	findings_add(&findings, "nmi-watchdog", false, pmu_watchdog_advice(ctx),
		     "it holds no counter");
	findings_add(
		&findings, "tracefs", false,
		tracefs_events(ctx) ?
			NULL :
			"no tracepoints: as root, 'mount -t tracefs nodev /sys/kernel/tracing'",
		"tracepoints have names");
	findings_add(&findings, "cgroups", false,
		     cgroup_root(ctx) ?
			     NULL :
			     "cgroup v2 is not mounted, which -G and --for-each-cgroup need",
		     "cgroup v2 is mounted");
	findings_check_sample_rate(ctx, &findings);
	findings_check_resctrl(ctx, &findings);
	if (!module && device_is_current(ctx))
		findings_check_rotation(ctx, &findings);
	if (options->verify)
		findings_verify(ctx, &findings, &verification);
	findings_print(ctx, &findings, options->verify ? &verification : NULL);
	return findings.unusable ? EXIT_TROUBLE : 0;
}
