// SPDX-License-Identifier: LGPL-2.1-or-later
/* Named regions. A call is read last on the way in and first on the way out. */
#include "api/region.h"

#define COST_ROUNDS 8

/* Replaces the handle's message, and leaves the handle usable. */
static __printf(3, 4) int region_fail(struct perfgroup_self *self, int error, const char *format,
				      ...)
{
	va_list args;

	ctx_clear_error(self->ctx);
	va_start(args, format);
	ctx_vfail(self->ctx, error, MSG_PLAIN, format, args);
	va_end(args);
	ctx_clear_error(self->ctx);
	self->has_failed = true;
	return error;
}

/* Another thread must not even leave a message, since the opener may be using the handle. */
static int region_check(struct perfgroup_self *self, const char *name)
{
	int error = self_check(self);

	if (error || !self_is_mine(self))
		return error ?: -EPERM;
	return name ? 0 : region_fail(self, -EINVAL, "a region needs a name");
}

static struct region *region_new(struct perfgroup_self *self, const char *name)
{
	size_t nr = self->nr_events, length = strlen(name) + 1;
	struct region *region = ctx_alloc(
		self->ctx,
		sizeof(*region) + nr * (sizeof(*region->sums) + sizeof(*region->start)) + length);

	if (!region)
		return NULL;
	region->start = (struct perfgroup_count *)(region->sums + nr);
	region->name = memcpy(region->start + nr, name, length);
	for (size_t i = 0; i < nr; i++)
		region->sums[i].min = REGION_UNKNOWN;
	return region;
}

/* The cost of strcmp() depends on where the strings lie, so it cannot be measured on others. */
static bool region_is_named(const struct region *region, const char *name)
{
	for (const char *own = region->name; *own == *name; own++, name++) {
		if (!*own)
			return true;
	}
	return false;
}

/* Finds or makes the current region's child of that name. */
static struct region *region_child(struct perfgroup_self *self, const char *name)
{
	struct regions *regions = self->regions;
	struct region *parent = regions->current, *region, **bucket;
	size_t hash = parent->id;

	for (const char *c = name; *c; c++)
		hash = hash * 33 + *c;
	bucket = &regions->buckets[hash % REGION_BUCKETS];
	for (region = *bucket; region; region = region->next_in_bucket) {
		if (region->parent == parent && region_is_named(region, name))
			return region;
	}
	region = region_new(self, name);
	if (!region)
		return NULL;
	region->parent = parent;
	region->depth = parent->depth + 1;
	region->id = ++regions->nr;
	region->next_in_bucket = *bucket;
	*bucket = region;
	*(parent->last_child ? &parent->last_child->next_sibling : &parent->first_child) = region;
	parent->last_child = region;
	return region;
}

static bool regions_create(struct perfgroup_self *self)
{
	size_t nr = self->nr_events;
	struct regions *regions =
		ctx_alloc(self->ctx, sizeof(*regions) + nr * (sizeof(*regions->end) +
							      sizeof(*regions->costs)));

	if (!regions)
		return false;
	regions->costs = (struct region_cost *)(regions->end + nr);
	for (size_t i = 0; i < nr; i++)
		regions->costs[i] = (struct region_cost){ REGION_UNKNOWN, REGION_UNKNOWN };
	regions->root = region_new(self, "");
	regions->probe = region_new(self, "");
	regions->current = regions->root;
	if (regions->root && regions->probe)
		self->regions = regions;
	return self->regions;
}

/* Times an empty region, and one that holds an empty one, through the calls that programs make. */
static void regions_measure_cost(struct perfgroup_self *self)
{
	struct regions *regions = self->regions;
	uint64_t syscall_calls = regions->syscall_calls;
	size_t nr_regions = regions->nr;
	const struct region *outer;
	int error = 0;

	regions->current = regions->probe;
	for (int i = 0; i < COST_ROUNDS && !error; i++) {
		error = perfgroup_region_begin(self, "outer");
		error = error ?: perfgroup_region_begin(self, "inner");
		error = error ?: perfgroup_region_end(self, "inner");
		error = error ?: perfgroup_region_end(self, "outer");
	}
	regions->current = regions->root;
	regions->syscall_calls = syscall_calls;
	regions->nr = nr_regions;
	outer = regions->probe->first_child;
	for (size_t i = 0; i < self->nr_events && !error; i++) {
		uint64_t inside = outer->first_child->sums[i].min;

		if (outer->sums[i].exact_calls)
			regions->costs[i] =
				(struct region_cost){ inside,
						      sub_or_zero(outer->sums[i].min, inside) };
	}
}

/* An event can be off the PMU at the first attempt, so more follow, ever more rarely. */
static bool regions_want_cost(const struct perfgroup_self *self)
{
	uint64_t calls = self->regions->outermost_calls++;

	for (size_t i = 0; !(calls & (calls - 1)) && i < self->nr_events; i++) {
		if (self->regions->costs[i].inside == REGION_UNKNOWN)
			return true;
	}
	return false;
}

int perfgroup_region_begin(struct perfgroup_self *self, const char *name)
{
	int error = region_check(self, name);
	struct region *region;

	if (error)
		return error;
	if (!self->regions && !regions_create(self))
		return region_fail(self, -ENOMEM, "out of memory");
	if (self->regions->current == self->regions->root && regions_want_cost(self))
		regions_measure_cost(self);
	region = region_child(self, name);
	if (!region)
		return region_fail(self, -ENOMEM, "out of memory");
	error = perfgroup_self_read(self, region->start, self->nr_events);
	if (error)
		return region_fail(self, error, "cannot read the counters: %s", strerror(-error));
	self->regions->current = region;
	return 0;
}

static void region_add_call(struct regions *regions, struct region *region, size_t nr)
{
	uint32_t flags = PERFGROUP_COUNT_DIRECT;

	perfgroup_subtract(regions->end, region->start, nr);
	for (size_t i = 0; i < nr; i++) {
		const struct perfgroup_count *call = &regions->end[i];
		struct region_sum *sum = &region->sums[i];

		flags &= call->flags;
		sum->total.count += call->count;
		sum->total.enabled_ns += call->enabled_ns;
		sum->total.running_ns += call->running_ns;
		if (call->state == PERFGROUP_COUNT_ERROR)
			sum->total.state = PERFGROUP_COUNT_ERROR;
		if (call->state != PERFGROUP_COUNT_OK)
			continue;
		sum->exact_calls++;
		sum->min = min_u64(sum->min, call->count);
		sum->max = max_u64(sum->max, call->count);
	}
	region->calls++;
	regions->syscall_calls += !flags;
}

int perfgroup_region_end(struct perfgroup_self *self, const char *name)
{
	int error = region_check(self, name);
	struct regions *regions;
	struct region *region;

	if (error)
		return error;
	regions = self->regions;
	if (!regions || !regions->current->parent)
		return region_fail(self, -EINVAL, "cannot end '%s': no region is open", name);
	error = perfgroup_self_read(self, regions->end, self->nr_events);
	if (error)
		return region_fail(self, error, "cannot read the counters: %s", strerror(-error));
	region = regions->current;
	if (!region_is_named(region, name))
		return region_fail(self, -EINVAL, "cannot end '%s': the innermost region is '%s'",
				   name, region->name);
	region_add_call(regions, region, self->nr_events);
	regions->current = region->parent;
	return 0;
}
