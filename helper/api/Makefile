# SPDX-License-Identifier: LGPL-2.1-or-later
# libperfgroup: this folder, on top of util/ to rows/. Everything is built in OUT.

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
ifeq ($(origin AR),default)
AR := $(shell $(CC) -print-prog-name=ar)
endif
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
CFLAGS ?= -O2 -g
MNL_LIBS ?= -lmnl
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
OUT ?= obj

# A path may hold spaces or quotes.
quote = '$(subst ','\'',$(1))'

VERSION := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' ../../dkms.conf)
SONAME := libperfgroup.so.0
SHARED := libperfgroup.so.$(VERSION)

# The command's objects cannot be shared: they are not position-independent, and may load libpfm4,
# whose state belongs to the whole process.
OWN_CFLAGS := $(shell MAKEFLAGS= $(MAKE) -s --no-print-directory -C .. flags LIBPFM=0 WERROR='$(WERROR)' \
	MNL_CFLAGS='$(MNL_CFLAGS)' CC='$(CC)' PREFIX=$(call quote,$(PREFIX)))
COMPILE := $(CC) $(OWN_CFLAGS) -I.. -I../../module/uapi $(CPPFLAGS) $(CFLAGS) -fPIC \
	-fno-semantic-interposition -ffunction-sections -fdata-sections -fno-lto
SOURCES := $(wildcard $(patsubst %,../%/*.c,api rows plan metric event kernel record util))
OBJECTS := $(SOURCES:../%.c=$(OUT)/%.o)
EXPORTS := $(shell sed -n 's/^\t\(perfgroup_.*\);/\1/p' libperfgroup.map)

all: $(OUT)/$(SHARED) $(OUT)/libperfgroup.a

$(OUT)/%.o: ../%.c $(OUT)/flags
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -MT $@ -c -o $@ $<

# Bound at load time, so that a first read neither counts the loader nor runs it in a signal handler.
$(OUT)/$(SHARED): $(OBJECTS) libperfgroup.map
	$(RM) $(OUT)/libperfgroup.so.*
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(OBJECTS) -Wl,-soname,$(SONAME),-z,now \
		-Wl,--version-script=libperfgroup.map,--gc-sections,--as-needed $(MNL_LIBS) -ljansson -lm

# One object, in which the other names are local and cannot clash with a program's.
$(OUT)/libperfgroup.a: $(OBJECTS) libperfgroup.map
	$(CC) -r -nostdlib -o $(OUT)/libperfgroup.o $(OBJECTS) $(EXPORTS:%=-Wl,-u,%) \
		-Wl,--gc-sections,--force-group-allocation
	$(OBJCOPY) --strip-unneeded $(EXPORTS:%=--keep-global-symbol=%) $(OUT)/libperfgroup.o
	$(RM) $@ && $(AR) rcs $@ $(OUT)/libperfgroup.o

# Another compiler or other flags rebuild everything.
$(OUT)/flags: FORCE
	@mkdir -p $(@D)
	@echo '$(COMPILE) $(LDFLAGS)' | cmp -s - $@ || echo '$(COMPILE) $(LDFLAGS)' >$@

# A relative DESTDIR starts at the top of the tree.
ROOT = $(if $(filter-out /%,$(firstword $(DESTDIR))),../../)$(DESTDIR)
LIB = $(call quote,$(ROOT)$(LIBDIR))
HEADER = $(call quote,$(ROOT)$(PREFIX)/include/libperfgroup.h)
MANUAL = $(call quote,$(ROOT)$(PREFIX)/share/man/man3/libperfgroup.3)

# The loader finds a new library only through its cache, which only root can write.
LDCONFIG ?= $(if $(DESTDIR),,$(if $(filter 0,$(shell id -u)),ldconfig))

install: all
	install -Dm644 libperfgroup.h $(HEADER)
	install -Dm644 ../../docs/libperfgroup.3 $(MANUAL)
	install -d $(LIB)/pkgconfig
	install -m644 $(OUT)/$(SHARED) $(OUT)/libperfgroup.a $(LIB)
	ln -sf $(SHARED) $(LIB)/$(SONAME)
	ln -sf $(SONAME) $(LIB)/libperfgroup.so
	{ printf '%s\n' $(call quote,prefix=$(PREFIX)) 'includedir=$${prefix}/include' \
		$(call quote,libdir=$(subst $(PREFIX)/,$${prefix}/,$(LIBDIR))) '' | sed 's/[ "'\'']/\\&/g'; \
		sed 's/@VERSION@/$(VERSION)/' libperfgroup.pc.in; } >$(LIB)/pkgconfig/libperfgroup.pc
	chmod 644 $(LIB)/pkgconfig/libperfgroup.pc
	$(LDCONFIG)

uninstall:
	$(RM) $(HEADER) $(MANUAL) $(foreach file,$(SHARED) $(SONAME) libperfgroup.so libperfgroup.a \
		pkgconfig/libperfgroup.pc,$(LIB)/$(file))
	$(LDCONFIG)

clean:
	$(RM) -r $(OUT)

.PHONY: FORCE all install uninstall clean
-include $(OBJECTS:.o=.d)
