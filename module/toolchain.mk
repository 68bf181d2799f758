# SPDX-License-Identifier: GPL-2.0-only
# KBUILD runs the kernel's build in KDIR with the toolchain that built that kernel, unless CC or
# LLVM is given. Kbuild by itself takes plain gcc, or whatever a distribution has put there.

kernel-config = $(shell sed -n 's/^CONFIG_$(1)="*\([^"]*\).*/\1/p' $(KDIR)/.config 2>/dev/null)
is-installed = $(shell command -v $(1) 2>/dev/null)

# 140006 is version 14.
kernel-cc-major = $(shell expr 0$(call kernel-config,$(1)_VERSION) / 10000)
kernel-gcc = $(CROSS_COMPILE)gcc-$(call kernel-cc-major,GCC)
llvm-suffix = -$(call kernel-cc-major,CLANG)
given-cc := $(if $(filter-out default,$(origin CC)),$(CC))

ifeq ($(call kernel-config,CC_IS_CLANG),y)
# DKMS adds CC=clang, which is not enough for link-time optimisation.
ifneq ($(findstring clang,$(or $(given-cc),clang)),)
toolchain := LLVM='$(or $(LLVM),$(if $(call is-installed,clang$(llvm-suffix)),$(llvm-suffix),1))'
endif
else ifeq ($(given-cc)$(LLVM),)
toolchain := $(if $(call is-installed,$(kernel-gcc)),CC='$(kernel-gcc)')
endif

KBUILD = $(MAKE) -C $(KDIR) $(toolchain) $(if $(given-cc),CC='$(given-cc)')

# For a recipe whose build has failed: says so if the cause is the toolchain, and fails too.
blame-toolchain = { \
	empty=$$(mktemp -d) && trap 'rm -r "$$empty"' EXIT && \
	echo 'obj-m := empty.o' >"$$empty/Kbuild" && \
	printf '\043include <linux/module.h>\nMODULE_LICENSE("GPL");\n' >"$$empty/empty.c" && \
	$(KBUILD) M="$$empty" modules >/dev/null 2>&1 || \
	echo 'error: not even an empty module builds for this kernel, whose compiler was' \
		'"$(call kernel-config,CC_VERSION_TEXT)".' \
		'Install that$(if $(findstring LLVM=,$(toolchain)), with the lld and llvm of its version),' \
		'or choose another with CC= or LLVM=' >&2; \
	exit 1; }
