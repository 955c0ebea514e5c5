# Shortcuts over Meson. Each target first installs the packages that it lacks.

BUILD ?= build

.PHONY: all demo slurm-demo test test-sanitized crash-test lint format bench clean
.NOTPARALLEL:

all:
	@scripts/need build queue influx
	@scripts/build $(BUILD)

demo:
	@scripts/need build demo queue influx
	@scripts/build $(BUILD)
	@demo/run $(BUILD)

slurm-demo:
	@scripts/need build demo slurm
	@scripts/build $(BUILD) -Dslurm=enabled
	@JOBCELL_TEST_BUILD=$(abspath $(BUILD)) tests/slurm-demo

test:
	@scripts/need build test slurm queue influx
	@scripts/clients
	@scripts/build $(BUILD) -Dtests=enabled
	@tests/run $(BUILD)

test-sanitized:
	@scripts/need build test slurm queue influx
	@scripts/build $(BUILD)-sanitized -Dtests=enabled -Db_sanitize=address,undefined
	@tests/run $(BUILD)-sanitized -m 'not vm and not slow' -k 'not slurm/ or both or sweeps'

crash-test:
	@scripts/need build test slurm queue influx
	@scripts/build $(BUILD) -Dtests=enabled
	@JOBCELL_TEST_SHARE=1 tests/run $(BUILD) -m crash

lint:
	@scripts/need build lint
	@scripts/lint $(BUILD)-lint

format:
	@scripts/need format
	scripts/sources c | xargs clang-format -i

bench:
	@scripts/need build bench slurm queue influx
	@scripts/build $(BUILD) -Dslurm=auto
	@bench/run --build $(BUILD)

clean:
	rm -rf $(BUILD) $(BUILD)-sanitized $(BUILD)-lint
