/* The ways in which a user names jobs: as a dependency, and to scancel. */
#include "fuzz.h"
#include "queue/model/dependency.h"
#include "queue/model/operand.h"

void fuzz(char *text, size_t length)
{
    AUTO_DEPENDENCIES struct dependencies dependencies = {0};
    AUTO_JOB_OPERANDS struct job_operands operands = {0};

    (void)length;
    if (dependencies_parse(text, &dependencies) == 0)
        for (size_t i = 0; i < dependencies.count; i++)
            expect(
                i < MOST_DEPENDENCIES && dependencies.items[i].delay >= 0 &&
                (dependencies.items[i].target.id > 0 || dependencies.items[i].kind == SINGLETON));
    if (job_operands_parse(text, &operands) == 0)
        for (size_t i = 0; i < operands.count; i++)
            expect(operands.items[i].target.id > 0 && operands.items[i].step >= BATCH_STEP);
}
