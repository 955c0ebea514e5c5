#include "slurm/facts.h"
#include "fuzz.h"

void fuzz(char *text, size_t length)
{
    AUTO_STRINGS struct strings lines = strings_split(text, "\n");
    AUTO_STRINGS struct strings facts = {0};

    (void)length;
    facts_parse_details(&lines, "n2", &facts);
    STRINGS_EACH (fact, &facts)
        expect(text_after(fact, "SLURM_"));
}
