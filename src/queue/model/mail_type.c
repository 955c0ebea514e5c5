#include "queue/model/mail_type.h"

#include "base/memory.h"
#include "base/text.h"

#include <strings.h>

static const struct {
    const char *word;
    unsigned types;
    const char *phrase;
} words[] = {
    {"BEGIN", MAIL_BEGIN, "Began"},
    {"END", MAIL_END, "Ended"},
    {"FAIL", MAIL_FAIL, "Failed"},
    {"REQUEUE", MAIL_REQUEUE, "Requeued"},
    {"INVALID_DEPEND", MAIL_INVALID_DEPEND, "Invalid dependency"},
    {"TIME_LIMIT", MAIL_TIME_LIMIT, "Reached time limit"},
    {"TIME_LIMIT_90", MAIL_TIME_LIMIT_90, "Reached 90% of time limit"},
    {"TIME_LIMIT_80", MAIL_TIME_LIMIT_80, "Reached 80% of time limit"},
    {"TIME_LIMIT_50", MAIL_TIME_LIMIT_50, "Reached 50% of time limit"},
    {"ARRAY_TASKS", MAIL_ARRAY_TASKS},
    {"ALL", MAIL_BEGIN | MAIL_END | MAIL_FAIL | MAIL_REQUEUE | MAIL_INVALID_DEPEND},
    {"STAGE_OUT"}, /* of a burst buffer, which no job here has */
    {"NONE"},
};

int mail_types_parse(const char *text, unsigned *types)
{
    AUTO_STRINGS struct strings given = strings_split(text, ",");
    bool is_understood = false;

    *types = 0;
    STRINGS_EACH (word, &given) {
        if (strcasecmp(word, "NONE") == 0) {
            *types = 0;
            return 0;
        }
        for (size_t i = 0; i < LENGTH(words); i++) {
            if (strcasecmp(word, words[i].word) == 0) {
                *types |= words[i].types;
                is_understood = true;
            }
        }
    }
    return is_understood ? 0 : fail("'%.40s' is not a list of events, such as END,FAIL", text);
}

const char *mail_type_phrase(enum mail_type type)
{
    for (size_t i = 0; i < LENGTH(words); i++)
        if (words[i].types == type)
            return words[i].phrase;
    return NULL;
}
