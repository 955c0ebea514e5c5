/* A batch script, from its #SBATCH lines to the job that they describe. */
#include "base/items.h"
#include "fuzz.h"
#include "job/variables.h"
#include "queue/compat/allocation.h"
#include "queue/compat/flags.h"
#include "queue/model/array.h"

void fuzz(char *text, size_t length)
{
    AUTO_STRINGS struct strings words = {0};
    AUTO_STRINGS struct strings flags = {0};
    AUTO_STRINGS struct strings strays = {0};
    AUTO_SPEC struct spec spec = {.work_dir = text_copy("/")};
    AUTO_ARRAY struct array array = {0};

    (void)length;
    if (flags_of_script(text, &words) < 0 ||
        flags_parse(ALLOCATION_FLAGS "array,a=", words.items, false, &flags, &strays) < 0)
        return;
    free(job_file_name(items_text(&flags, "output", NULL), &flags));
    if (array_parse(items_text(&flags, "array", "0"), &array) == 0)
        expect(array.count > 0 && array.count <= MOST_TASKS);
    if (allocation_describe(&flags, &spec) == 0)
        expect(spec.request.limits.memory >= 0 && spec.request.limits.cpu_thousandths >= 0 &&
               spec.request.limits.time >= 0 && spec.request.gpus >= 0);
}
