/* A batch script, from its directives to the job that they describe. */
#include "base/items.h"
#include "fuzz.h"
#include "job/variables.h"
#include "queue/client/dates.h"
#include "queue/compat/allocation.h"
#include "queue/compat/directives.h"
#include "queue/compat/job_options.h"
#include "queue/compat/option_folding.h"
#include "queue/model/array.h"
#include "queue/model/features.h"
#include "queue/model/gpu_type.h"
#include "queue/model/mail_type.h"

/* Each of these may name a file to read, or only leads to a warning. */
static void drop_node_options(struct strings *flags)
{
    AUTO_STRINGS struct strings names =
        strings_split("nodefile nodelist exclude constraint batch reservation clusters", " ");

    STRINGS_EACH (name, &names)
        option_drop(name, flags);
}

void fuzz(char *text, size_t length)
{
    AUTO_STRINGS struct strings flags = {0};
    AUTO_STRINGS struct strings operands = {0};
    AUTO_SPEC struct spec spec = {.work_dir = text_copy("/")};
    AUTO_ARRAY struct array array = {0};
    int64_t date = 0;
    unsigned mail_types = 0;

    (void)length;
    mail_types_parse(text, &mail_types);
    free(gpu_type_of_model(text));
    expect(features_satisfy("a,b", text) <= 1);
    if (slurm_date_parse(text, 20000 * DAY, TO_PAST, &date) == 0)
        expect(date >= 0);
    if (directives_read(text, &flags) < 0 || directives_translate(text, &flags) < 0 ||
        job_options_read(SBATCH, (char *[]){NULL}, &flags, &operands) < 0)
        return;
    drop_node_options(&flags);
    free(job_file_name(items_text(&flags, "output", NULL), &flags));
    if (array_parse(items_text(&flags, "array", "0"), &array) == 0)
        expect(array.count > 0 && array.count <= MOST_TASKS);
    if (allocation_describe(&flags, &spec) == 0)
        expect(spec.request.limits.memory >= 0 && spec.request.limits.cpu_thousandths >= 0 &&
               spec.request.limits.time >= 0 && spec.request.gpus >= 0 && spec.begin >= 0);
}
