// SPDX-License-Identifier: GPL-2.0-only
/* A thread's own topdown events, on CPU 0 of the PMU models spr and adl. */
#include "check.h"
#include "model.h"

#define SLOTS_PER_NS 12.0
#define USER_RETIRING (0.4 * SLOTS_PER_NS)
#define KERNEL_BACK_END (0.4 * SLOTS_PER_NS)

#define CHECK_NEAR(got, wanted, share) \
	CHECK_WITHIN(got, (1 - (share)) * (wanted), (1 + (share)) * (wanted))

struct outcome {
	struct perfgroup_count counts[4];
	double user_ns, kernel_ns;
};

static struct outcome count(const char *events)
{
	struct perfgroup_self *self;
	struct outcome outcome;
	uint64_t user, kernel;

	CHECK(!load_pin(0));
	self = check_open(events, DIRECT);
	user = model_truth(MODEL_USER_NS, 0);
	kernel = model_truth(MODEL_KERNEL_NS, 0);
	for (int i = 0; i < 400; i++) {
		for (int j = 0; j < 50000; j++)
			__asm__ __volatile__("nop; nop; nop; nop");
		check_work(100);
	}
	outcome.user_ns = model_truth(MODEL_USER_NS, 0) - user;
	outcome.kernel_ns = model_truth(MODEL_KERNEL_NS, 0) - kernel;
	CHECK_IS(perfgroup_self_read(self, outcome.counts, ARRAY_SIZE(outcome.counts)), 0);
	perfgroup_self_close(self);
	return outcome;
}

static void slots_need_not_be_named(void)
{
	static const char *const lists[] = { "topdown-retiring:u", "r8000:u,r400:u",
					     "{topdown-retiring,instructions}:u" };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		struct outcome outcome = count(lists[i]);

		CHECK_NEAR(outcome.counts[0].count, USER_RETIRING * outcome.user_ns, 0.02);
	}
}

static void slots_may_come_last(void)
{
	struct outcome outcome = count("{instructions,topdown-retiring,slots}:u");

	CHECK_NEAR(outcome.counts[0].count, outcome.user_ns, 0.001);
	CHECK_NEAR(outcome.counts[1].count, USER_RETIRING * outcome.user_ns, 0.02);
	CHECK_NEAR(outcome.counts[2].count, SLOTS_PER_NS * outcome.user_ns, 0.001);
}

static void each_keeps_its_modifiers(void)
{
	struct outcome outcome = count("topdown-retiring:u,topdown-be-bound:k");

	CHECK_NEAR(outcome.counts[0].scaled, USER_RETIRING * outcome.user_ns, 0.1);
	CHECK_NEAR(outcome.counts[1].scaled, KERNEL_BACK_END * outcome.kernel_ns, 0.1);
}

static void what_cannot_be_counted_is_refused(void)
{
	static const char *const refusals[][2] = {
		{ "{topdown-retiring:u,topdown-be-bound:k}", "modifiers agree" },
		{ "topdown-retiring,r8000", "name it once" },
		{ "cycles/cpu=0/", "drop cpu=" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++) {
		struct perfgroup_self *self;

		CHECK_IS(perfgroup_self_open(&self, refusals[i][0], 0), -EINVAL);
		CHECK_HAS(perfgroup_self_error(self), refusals[i][1]);
		perfgroup_self_close(self);
	}
}

int main(int argc, char **argv)
{
	static const struct test tests[] = {
		TEST(slots_need_not_be_named),
		TEST(slots_may_come_last),
		TEST(each_keeps_its_modifiers),
		TEST(what_cannot_be_counted_is_refused),
	};

	return check_main(tests, ARRAY_SIZE(tests), argv + 1);
}
