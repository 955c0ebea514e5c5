#include "slurm/facts.h"
#include "config/gres.h"
#include "fuzz.h"

void fuzz(char *text, size_t length)
{
    AUTO_STRINGS struct strings lines = strings_split(text, "\n");
    AUTO_STRINGS struct strings facts = {0};

    (void)length;
    expect(gres_bytes_in(&(struct gres){"scratch", 1 << 20}, text) >= 0);
    facts_parse_details(&lines, "n2", &facts);
    STRINGS_EACH (fact, &facts)
        expect(text_after(fact, "SLURM_"));
}
