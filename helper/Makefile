# SPDX-License-Identifier: GPL-2.0-only

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
CFLAGS ?= -O2 -g
MNL_LIBS ?= -lmnl
VERSION := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' ../dkms.conf)

TABLES_DIR ?= $(or $(PREFIX),/usr/local)/share/perfgroup/pmu-events

# libpfm4 is loaded on demand, if the compiler finds it. LIBPFM=0 leaves it out.
LIBPFM ?= $(shell echo 'int main(void) { return pfm_initialize(); }' | $(CC) -x c - -o /dev/null \
	-include perfmon/pfmlib_perf_event.h $(LDFLAGS) -lpfm 2>/dev/null && echo 1)

# With -fno-math-errno the one square root is an instruction, and libm need not be loaded.
OWN_CFLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DVERSION='"$(VERSION)"' \
	-I. -I../module/uapi -fno-math-errno -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers -Wshadow -Wmissing-prototypes \
	$(if $(WERROR),-Werror) $(MNL_CFLAGS) $(if $(filter 1,$(LIBPFM)),-DHAVE_LIBPFM) \
	-DTABLES_DIR='"$(TABLES_DIR)"'
COMPILE := $(CC) $(OWN_CFLAGS) $(CPPFLAGS) $(CFLAGS)
OBJECTS := $(patsubst %.c,%.o,$(filter-out api/%,$(wildcard */*.c)))

perfgroup: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(MNL_LIBS) -ljansson -ldl -lm -lrt $(LDLIBS)

%.o: %.c .flags
	$(COMPILE) -MMD -MP -c -o $@ $<

# Another compiler or other flags rebuild everything.
SETTINGS := $(COMPILE) $(LDFLAGS)
.flags: FORCE
	@echo '$(SETTINGS)' | cmp -s - $@ || echo '$(SETTINGS)' >$@

flags:
	@echo $(subst ",\",$(OWN_CFLAGS))

clean:
	$(RM) perfgroup .flags */*.[od]

.PHONY: FORCE clean flags
-include $(OBJECTS:.o=.d)
