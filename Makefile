# Shortcuts over Meson. Each target first installs the packages that it lacks.

BUILD ?= build
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 3
LINT_NODES ?= 20000
LINT_BUILD ?= $(BUILD)-lint

# What is built where its libraries are there. Without root they are only named.
OPTIONAL = queue pmix influx yaml man
TESTING = build test slurm $(OPTIONAL)

.PHONY: all install deb demo slurm-demo bench clean
.PHONY: test test-long test-sanitized crash-test vm-test fuzz lint format
.NOTPARALLEL:

all:
	@scripts/need build
	@scripts/need $(OPTIONAL) || echo "Building without them."
	@scripts/build $(BUILD)

install: all
	@scripts/build $(BUILD) --prefix=$(PREFIX)
	DESTDIR=$(if $(DESTDIR),$(abspath $(DESTDIR))) meson install -C $(BUILD) --no-rebuild --quiet

deb:
	@scripts/need build deb $(OPTIONAL)
	@scripts/deb $(BUILD)-deb

demo: all
	@scripts/need demo
	@demo/run $(BUILD)

slurm-demo:
	@scripts/need build demo slurm-demo slurm yaml
	@scripts/build $(BUILD) -Dslurm=enabled
	@JOBCELL_TEST_BUILD=$(abspath $(BUILD)) tests/slurm-demo

test:
	@scripts/need $(TESTING)
	@scripts/clients
	@scripts/build $(BUILD) -Dtests=enabled
	@tests/run $(BUILD) -m 'not long'

test-long:
	@scripts/need $(TESTING) deb long
	@scripts/old-tools
	@scripts/clients
	@scripts/build $(BUILD) -Dtests=enabled
	@tests/run $(BUILD) -m long

test-sanitized:
	@scripts/need $(TESTING)
	@scripts/build $(BUILD)-sanitized -Dtests=enabled -Db_sanitize=address,undefined \
	    -Doptimization=0
	@JOBCELL_TEST_SHARE=0.004 tests/run $(BUILD)-sanitized -m 'not vm and not slow' \
	    -k 'not slurm/ or both or sweeps'

crash-test:
	@scripts/need $(TESTING)
	@scripts/build $(BUILD) -Dtests=enabled
	@JOBCELL_TEST_SHARE=1 tests/run $(BUILD) -m crash

vm-test:
	@scripts/need $(TESTING)
	@scripts/build $(BUILD) -Dtests=enabled
	@JOBCELL_TEST_VM_SHARE=1 tests/run $(BUILD) test_vm.py

fuzz:
	@scripts/need build fuzz queue yaml
	@scripts/fuzz $(BUILD)-fuzz $(FUZZ_SECONDS)

lint:
	@scripts/need build lint
	@scripts/lint $(LINT_BUILD) $(LINT_NODES)

format:
	@scripts/need format
	scripts/sources c | xargs clang-format -i

bench:
	@scripts/need build bench slurm queue
	@scripts/build $(BUILD) -Dslurm=auto
	@bench/run --build $(BUILD)

clean:
	rm -rf $(BUILD) $(addprefix $(BUILD)-,sanitized lint fuzz deb)
