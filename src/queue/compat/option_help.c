#include "base/items.h"
#include "base/memory.h"
#include "queue/compat/option_table.h"

#include <err.h>
#include <stdio.h>

static char *form_of(const struct job_option *option)
{
    char letter[] = {'-', option->letter, ',', '\0'};
    const char *start = option->letter ? letter : "";

    if (option_value_is_optional(option))
        return text_format("%3s --%s[=%s", start, option->name, option->value + 1);
    if (option->value)
        return text_format("%3s --%s=%s", start, option->name, option->value);
    return text_format("%3s --%s", start, option->name);
}

static void print_option(const struct job_option *option, enum submitter submitter)
{
    AUTO_FREE char *form = form_of(option);
    AUTO_STRINGS struct strings variables = option_variables(option, submitter);
    AUTO_STRINGS struct strings remarks = {0};

    if (option->alias_of)
        strings_add(&remarks, text_format("as --%s", option->alias_of));
    if (option->note)
        strings_add(&remarks, text_copy(option->note));
    STRINGS_EACH (variable, &variables)
        strings_add(&remarks, text_format("[%s]", variable));

    AUTO_FREE char *remark = strings_join(&remarks, " ");

    if (*remark)
        printf("  %-34s %s\n", form, remark);
    else
        printf("  %s\n", form);
}

void job_options_tell(enum submitter submitter, const struct strings *flags)
{
    warnx("defined options");
    EACH_OPTION (option, submitter) {
        const char *value = items_text(flags, option->name, NULL);
        AUTO_FREE char *printable = text_printable(value && *value ? value : "set");

        if (value)
            warnx("%-20s: %s", option->name, printable);
    }
    warnx("end of defined options");
}

void job_options_print(enum submitter submitter)
{
    static const char *const headings[] = {
        [HONOURED] = "Honoured (with the [variable] that stands for an option):",
        [LABEL] = "Taken as labels, with no effect here:",
        [REFUSED] = "Refused, with what to do instead:",
    };

    for (enum option_effect effect = HONOURED; effect <= REFUSED; effect++) {
        printf("\n%s\n", headings[effect]);
        EACH_OPTION (option, submitter) {
            if (option->effect == effect)
                print_option(option, submitter);
        }
    }
}
