#include "base/pattern.h"

#include "base/items.h"
#include "base/memory.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define NUMERIC_LETTERS "AabJjnrst"
enum {
    WIDEST = 10
};

static void write_filled(FILE *out, const char *pattern, const struct strings *values)
{
    for (const char *at = pattern; *at; at++) {
        const char *letter = at + 1 + (*at == '%' ? strspn(at + 1, "0123456789") : 0);
        const char *value = NULL;

        if (text_after(at, "%%"))
            value = "%";
        else if (*at == '%' && *letter)
            value = items_text(values, (const char[]){*letter, '\0'}, NULL);
        if (!value) {
            fputc(*at, out);
            continue;
        }
        if (strchr(NUMERIC_LETTERS, *letter) && isdigit((unsigned char)*value))
            for (size_t width = MIN(strtoul(at + 1, NULL, 10), WIDEST); width > strlen(value);
                 width--)
                fputc('0', out);
        fputs(value, out);
        at = letter;
    }
}

static void write_unescaped(FILE *out, const char *pattern)
{
    for (const char *at = pattern; *at; at++)
        if (*at != '\\' || at[1] == '\\')
            fputc(*at == '\\' ? *at++ : *at, out);
}

char *pattern_fill(const char *pattern, const struct strings *values)
{
    char *text = NULL;
    size_t length = 0;

    if (!pattern || !values->count || !strchr(pattern, '%'))
        return text_copy_or_null(pattern);

    FILE *out = memory_checked(open_memstream(&text, &length));

    /* One backslash anywhere turns all the letters off. */
    if (strchr(pattern, '\\'))
        write_unescaped(out, pattern);
    else
        write_filled(out, pattern, values);
    fclose(out);
    return text;
}

bool pattern_varies_with(const char *pattern, const struct strings *values, const char *letters)
{
    AUTO_STRINGS struct strings others = {0};

    STRINGS_EACH (value, values)
        strings_add(&others, text_format("%s%s", value, strchr(letters, *value) ? "+" : ""));

    AUTO_FREE char *one = pattern_fill(pattern, values);
    AUTO_FREE char *other = pattern_fill(pattern, &others);

    return !text_equal(one, other);
}
