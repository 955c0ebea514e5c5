#include "base/units.h"
#include "cell/results/pairs.h"
#include "fuzz.h"
#include "linux/cpus.h"
#include "slurm/options.h"

void fuzz(char *text, size_t length)
{
    AUTO_JOB_OPTIONS struct job_options options = {0};
    int64_t value = 0;
    int64_t again = 0;

    (void)length;
    if (duration_parse(text, &value) == 0)
        expect(duration_parse(duration_format(value).text, &again) == 0 && again == value);
    if (size_parse(text, &value) == 0)
        expect(value >= 0 && size_parse(size_format(value).text, &again) == 0);
    expect(count_parse(text, &value) < 0 || value >= 0);
    expect(thousandths_parse(text, &value) < 0 || value >= 0);
    expect(job_options_parse(text, &options) < 0 || (options.scratch >= 0 && options.shm >= 0));
    pairs_check_names(&options.stage_outs, "/nonexistent", true);
    cpus_parse(text);
}
