# SPDX-License-Identifier: GPL-2.0-only
# Sanitizer builds of the helper and its tests. run.sh and fuzz.sh call this.

HELPER := ../../helper
OUT ?= ../../build/host
SANITIZE := -g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
# Debian 12's ASan can crash in a position-independent program on a newer kernel.
LINK := $(SANITIZE) -no-pie
COMMON := -I$(HELPER) -I../../module/uapi -MMD -MP $(SANITIZE)
FLAGS := $(shell $(MAKE) -s --no-print-directory -C $(HELPER) flags) $(COMMON)
NAMES := $(filter-out api/%,$(patsubst $(HELPER)/%.c,%,$(wildcard $(HELPER)/*/*.c)))
OPTIONS := $(filter cmd/option% cmd/%_options,$(NAMES))

TESTS := $(addprefix $(OUT)/,scale_test spread_test strata_test text_test)
FUZZERS := $(patsubst %.c,$(OUT)/%,$(filter-out fuzz/entry.c,$(wildcard fuzz/*.c)))

tests: $(OUT)/perfgroup $(OUT)/as_stat $(OUT)/stream_rows $(TESTS)
fuzzers: $(FUZZERS)

$(OUT)/helper/%.o: $(HELPER)/%.c Makefile ../../dkms.conf
	@mkdir -p $(@D)
	gcc $(FLAGS) -c -o $@ $<

$(OUT)/%.o: %.c Makefile
	@mkdir -p $(@D)
	gcc $(FLAGS) $(SHIM) -isystem $(KTOOLS)/tools/testing/selftests -c -o $@ $<

FAKED := open64 ioctl syscall netlink_family_exists malloc calloc realloc recvfrom clock_gettime \
	poll ppoll $(addprefix mnl_socket_,open2 bind sendto recvfrom close)

$(OUT)/perfgroup: $(NAMES:%=$(OUT)/helper/%.o)
$(OUT)/stream_rows: $(OUT)/stream_rows.o $(patsubst %,$(OUT)/helper/%.o,api/stream api/intervals \
	api/count $(filter-out cmd/% run/% format/%,$(NAMES)))
$(OUT)/perfgroup $(OUT)/stream_rows: $(OUT)/fake_device.o $(OUT)/fake_module.o
	gcc $(LINK) -static-libasan -static-libubsan -o $@ $^ -lmnl -ljansson -lm $(FAKED:%=-Wl,--wrap=%)

$(OUT)/as_stat: $(patsubst %,$(OUT)/helper/%.o,$(filter-out cmd/replay,$(NAMES))) $(OUT)/as_stat.o
	gcc $(LINK) -o $@ $^ -lmnl -ljansson -lm

$(OUT)/scale_test.o: SHIM := -iquote ../../module/base -Ishim
$(OUT)/spread_test.o $(OUT)/strata_test.o: SHIM := -iquote ../../module -Ishim
$(OUT)/strata_test: $(OUT)/helper/util/wide.o $(OUT)/helper/util/base.o
$(OUT)/text_test: $(patsubst %,$(OUT)/helper/%.o,$(filter util/%,$(NAMES)) \
	record/cgroup_filter plan/cgroup_path cmd/config $(OPTIONS))
$(TESTS): %: %.o
	gcc $(LINK) -o $@ $^ -lm

# libpfm4's parser is not under test, so the fuzzers go without it.
FUZZ_CC := clang $(filter-out -DHAVE_LIBPFM,$(FLAGS)) -O1 -fsanitize=fuzzer-no-link

# Tracing the comparisons of the edit distance would take most of the time.
$(OUT)/fuzz/helper/util/cursor.o: FUZZ_CC += -fno-sanitize-coverage=trace-cmp

$(OUT)/fuzz/helper/%.o: $(HELPER)/%.c Makefile
	@mkdir -p $(@D)
	$(FUZZ_CC) -c -o $@ $<

$(OUT)/fuzz/%.o: fuzz/%.c Makefile
	@mkdir -p $(@D)
	$(FUZZ_CC) -c -o $@ $<

PARSERS := $(filter-out cmd/main,$(NAMES))
$(OUT)/fuzz/helper.a: $(PARSERS:%=$(OUT)/fuzz/helper/%.o)
	$(RM) $@ && ar qc $@ $^

$(OUT)/fuzz/raw: WRAP := -Wl,--wrap=regcomp,--wrap=regfree
$(FUZZERS): %: %.o $(OUT)/fuzz/entry.o $(OUT)/fuzz/helper.a
	clang $(LINK) -fsanitize=fuzzer -o $@ $^ -lmnl -ljansson $(WRAP)

.PHONY: tests fuzzers
-include $(shell find $(OUT) -name '*.d' 2>/dev/null)
