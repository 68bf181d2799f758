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

# -fno-math-errno makes the one square root an instruction, so that libm is not needed.
OWN_CFLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DVERSION='"$(VERSION)"' \
	-I. -I../module/uapi -fno-math-errno -Wall -Wextra -Wno-unused-parameter -Wshadow \
	-Wmissing-prototypes $(if $(WERROR),-Werror) $(MNL_CFLAGS) $(OPTIONAL) \
	-DTABLES_DIR='"$(TABLES_DIR)"'
# Unwind tables would be a tenth of the program. With -g, debuggers still get theirs.
COMPILE := $(CC) $(OWN_CFLAGS) -fno-asynchronous-unwind-tables $(CPPFLAGS) $(CFLAGS)
OBJECTS := $(patsubst %.c,%.o,$(wildcard $(addsuffix /*.c,cli format report lib lib/*)))

perfgroup: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(MNL_LIBS) -Wl,--as-needed -ldl -lm -lrt $(LDLIBS)

# Only what runs for each sample or row is compiled for speed, and the rest for size.
FAST := $(addprefix lib/stream/,decoder delta delta_tracker reorder_queue source) \
	$(addprefix format/,csv fields json perf_csv perf_json row_text table trace output) \
	lib/util/strbuf report/aggregator report/warnings
$(filter-out $(FAST:=.o),$(OBJECTS)): FOR_SIZE := $(if $(filter -O2,$(CFLAGS)),-Os)

%.o: %.c .flags
	$(COMPILE) $(FOR_SIZE) -MMD -MP -c -o $@ $<

# Another compiler or other flags rebuild everything.
.flags: FORCE
	@echo '$(COMPILE) $(LDFLAGS)' | cmp -s - $@ || echo '$(COMPILE) $(LDFLAGS)' >$@

flags:
	@echo $(subst ",\",$(OWN_CFLAGS))

clean:
	$(RM) perfgroup .flags */*.[od] lib/*/*.[od]

.PHONY: FORCE clean flags
-include $(OBJECTS:.o=.d)
