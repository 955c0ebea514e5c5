#include "queue/model/nice.h"

#include "base/error.h"
#include "base/units.h"

int nice_parse(const char *text, int64_t *nice)
{
    if (count_parse(text + (*text == '-' || *text == '+'), nice) < 0 || *nice > MOST_NICE)
        return fail("'%.40s' is not a number from -%d to %d", text, MOST_NICE, MOST_NICE);
    if (*text == '-')
        *nice = -*nice;
    return 0;
}

int nice_check(const char *text)
{
    return nice_parse(text, &(int64_t){0});
}
