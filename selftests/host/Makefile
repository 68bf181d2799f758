# SPDX-License-Identifier: GPL-2.0-only
# Sanitizer builds of the helper and its tests. run.sh and fuzz.sh call this.

HELPER := ../../helper
OUT ?= ../../build/host
SANITIZE := -g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
# Debian 12's ASan can crash in a position-independent program on a newer kernel.
LINK := $(SANITIZE) -no-pie
COMMON := -I$(HELPER) -I../../module/uapi -MMD -MP $(SANITIZE)
FLAGS := $(shell $(MAKE) -s --no-print-directory -C $(HELPER) flags) $(COMMON)
NAMES := $(patsubst $(HELPER)/%.c,%,$(wildcard $(patsubst %,$(HELPER)/%/*.c,cli format report lib lib/*)))
OPTIONS := $(filter cli/option% cli/%_options,$(NAMES))

TESTS := $(addprefix $(OUT)/,scale_test spread_test text_test)
FUZZERS := $(patsubst %.c,$(OUT)/%,$(filter-out fuzz/entry.c,$(wildcard fuzz/*.c)))

tests: $(OUT)/perfgroup $(TESTS)
fuzzers: $(FUZZERS)

$(OUT)/helper/%.o: $(HELPER)/%.c Makefile ../../dkms.conf
	@mkdir -p $(@D)
	gcc $(FLAGS) -c -o $@ $<

$(OUT)/%.o: %.c Makefile
	@mkdir -p $(@D)
	gcc $(FLAGS) $(SHIM) -isystem $(KTOOLS)/tools/testing/selftests -c -o $@ $<

$(OUT)/perfgroup: $(NAMES:%=$(OUT)/helper/%.o) $(OUT)/fake_device.o
	gcc $(LINK) -static-libasan -static-libubsan -o $@ $^ -lmnl -lm \
		-Wl,--wrap=open64,--wrap=ioctl,--wrap=syscall,--wrap=netlink_family_exists \
		-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc

$(OUT)/scale_test.o: SHIM := -iquote ../../module/base -Ishim
$(OUT)/spread_test.o: SHIM := -iquote ../../module -Ishim
$(OUT)/text_test: $(patsubst %,$(OUT)/helper/%.o,$(filter lib/util/%,$(NAMES)) \
	lib/context lib/stream/cgroup_filter cli/config $(OPTIONS))
$(TESTS): %: %.o
	gcc $(LINK) -o $@ $^ -lm

# libpfm4's parser is not under test, so the fuzzers go without it.
FUZZ_CC := clang $(filter-out -DHAVE_LIBPFM,$(FLAGS)) -O1 -fsanitize=fuzzer-no-link

# Tracing the comparisons of the edit distance would take most of the time.
$(OUT)/fuzz/helper/lib/event/cursor.o: FUZZ_CC += -fno-sanitize-coverage=trace-cmp

$(OUT)/fuzz/helper/%.o: $(HELPER)/%.c Makefile
	@mkdir -p $(@D)
	$(FUZZ_CC) -c -o $@ $<

$(OUT)/fuzz/%.o: fuzz/%.c Makefile
	@mkdir -p $(@D)
	$(FUZZ_CC) -c -o $@ $<

PARSERS := $(filter-out cli/%,$(NAMES)) $(OPTIONS) cli/config cli/replay
$(OUT)/fuzz/helper.a: $(PARSERS:%=$(OUT)/fuzz/helper/%.o)
	$(RM) $@ && ar qc $@ $^

$(OUT)/fuzz/raw: WRAP := -Wl,--wrap=regcomp,--wrap=regfree
$(FUZZERS): %: %.o $(OUT)/fuzz/entry.o $(OUT)/fuzz/helper.a
	clang $(LINK) -fsanitize=fuzzer -o $@ $^ -lmnl $(WRAP)

.PHONY: tests fuzzers
-include $(shell find $(OUT) -name '*.d' 2>/dev/null)
