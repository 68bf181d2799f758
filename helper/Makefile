# SPDX-License-Identifier: GPL-2.0-only

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
CFLAGS ?= -O2 -g
MNL_LIBS ?= -lmnl
VERSION := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' ../dkms.conf)

TABLES_DIR ?= $(or $(PREFIX),/usr/local)/share/perfgroup/pmu-events

# libpfm4 and jansson are loaded on demand, if the compiler finds them. LIBPFM=0 and JANSSON=0
# leave them out.
links = $(shell echo 'int main(void) { return !$(1); }' | $(CC) -x c - -o /dev/null \
	-include $(2) $(LDFLAGS) $(3) 2>/dev/null && echo 1)
LIBPFM ?= $(call links,pfm_initialize(),perfmon/pfmlib_perf_event.h,-lpfm)
JANSSON ?= $(call links,json_null(),jansson.h,-ljansson)
OPTIONAL := $(if $(filter 1,$(LIBPFM)),-DHAVE_LIBPFM) $(if $(filter 1,$(JANSSON)),-DHAVE_JANSSON)

# The command is kept small. Only what runs for each sample or row is compiled for speed; the rest
# is compiled for size, and as one piece. SMALL=0, or CFLAGS without -O2, treats all files alike.
FAST := $(addprefix lib/stream/,delta delta_tracker reorder_queue source) lib/util/strbuf \
	$(addprefix format/,csv fields json perf_csv perf_json row_text table trace) report/aggregator
SMALL ?= $(if $(filter flags clean,$(MAKECMDGOALS)),,$(if $(filter -O2,$(CFLAGS)),1))
accepts = $(if $(call links,$(or $(2),0),stdio.h,-Werror $(1)),$(1))
ifeq ($(SMALL),1)
FOR_SPEED := -fno-plt $(call accepts,-fno-align-functions -fno-align-jumps -fno-align-loops)
FOR_SIZE := -fno-plt $(or $(call accepts,-Oz),-Os) $(call accepts,-flto -flto-partition=one \
	-fno-jump-tables -fno-move-loop-invariants -fno-tree-dominator-opts -fno-tree-sra)
# Only glibc 2.36 and later can load packed relocations.
PACKED := -Wl,-z,pack-relative-relocs
LINK_SMALL := $(FOR_SIZE) -Wl,-z,noseparate-code \
	$(call accepts,$(PACKED),sizeof(char[__GLIBC_PREREQ(2, 36) - 1]))
endif

# -fno-math-errno makes the one square root an instruction, so that libm is not needed.
OWN_CFLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DVERSION='"$(VERSION)"' \
	-I. -I../module/uapi -fno-math-errno -Wall -Wextra -Wno-unused-parameter -Wshadow \
	-Wmissing-prototypes $(if $(WERROR),-Werror) $(MNL_CFLAGS) $(OPTIONAL) \
	-DTABLES_DIR='"$(TABLES_DIR)"'
# Unwind tables would be a tenth of the program. With -g, debuggers still get theirs.
NO_UNWIND := -fno-asynchronous-unwind-tables
COMPILE := $(CC) $(OWN_CFLAGS) $(NO_UNWIND) $(CPPFLAGS) $(CFLAGS)
OBJECTS := $(patsubst %.c,%.o,$(wildcard $(addsuffix /*.c,cli format report lib lib/*)))

perfgroup: $(OBJECTS)
	$(CC) $(NO_UNWIND) $(CFLAGS) $(LINK_SMALL) $(LDFLAGS) -o $@ $^ $(MNL_LIBS) \
		-Wl,--as-needed -ldl -lm -lrt $(LDLIBS)

%.o: %.c .flags
	$(COMPILE) $(if $(filter $*,$(FAST)),$(FOR_SPEED),$(FOR_SIZE)) -MMD -MP -c -o $@ $<

# Another compiler or other flags rebuild everything.
SETTINGS := $(COMPILE) $(LINK_SMALL) $(LDFLAGS)
.flags: FORCE
	@echo '$(SETTINGS)' | cmp -s - $@ || echo '$(SETTINGS)' >$@

flags:
	@echo $(subst ",\",$(OWN_CFLAGS))

clean:
	$(RM) perfgroup .flags */*.[od] lib/*/*.[od]

.PHONY: FORCE clean flags
-include $(OBJECTS:.o=.d)
