#include "queue/compat/views/fields.h"

#include "base/items.h"
#include "base/memory.h"
#include "queue/compat/views/table.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct field *const tables[] = {job_fields, request_fields, time_fields, usage_fields,
                                             node_fields};

struct value get_text(const struct strings *row, const char *key)
{
    return value_text(items_text(row, key, NULL));
}

struct value get_number(const struct strings *row, const char *key)
{
    return value_of(items_text(row, key, NULL) ? VALUE_NUMBER : VALUE_MISSING,
                    items_number(row, key, 0));
}

struct value get_date(const struct strings *row, const char *key)
{
    return value_of(VALUE_DATE, items_number(row, key, 0));
}

struct value get_megabytes(const struct strings *row, const char *key)
{
    return value_of(VALUE_MEGABYTES, items_number(row, key, 0));
}

struct value get_fixed(const struct strings *row, const char *text)
{
    (void)row;
    return value_text(text);
}

static const char *name_of(const struct term *term)
{
    return term->spelling->name;
}

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(name_of(a), name_of(b));
}

static size_t add_terms(struct term **terms, size_t count, const struct field *field,
                        enum view view)
{
    for (const struct spelling *spelling = field->spellings; spelling->view; spelling++) {
        if (spelling->view == view) {
            *terms = memory_grow(*terms, count, sizeof **terms);
            (*terms)[count++] = (struct term){field, spelling};
        }
    }
    return count;
}

struct term *fields_of_view(enum view view)
{
    struct term *terms = NULL;
    size_t count = 0;

    for (size_t i = 0; i < LENGTH(tables); i++)
        for (const struct field *field = tables[i]; field->get; field++)
            count = add_terms(&terms, count, field, view);
    terms = memory_grow(terms, count, sizeof *terms);
    terms[count] = (struct term){0};
    qsort(terms, count, sizeof *terms, compare_names);
    return terms;
}

int field_by_name(enum view view, const char *name, struct term *term)
{
    AUTO_FREE struct term *terms = fields_of_view(view);
    bool may_be_short = view == VIEW_SACCT || view == VIEW_SSTAT;
    struct suggestion suggestion = {name};

    /* In this order, a whole name comes before the longer ones that start with it. */
    for (const struct term *each = terms; each->field && *name; each++) {
        if (strncasecmp(name_of(each), name, strlen(name) + !may_be_short) == 0) {
            *term = *each;
            return 0;
        }
        suggestion_offer(&suggestion, name_of(each));
    }
    error_set(0, "there is no field '%.40s'", name);
    return suggestion_advise(&suggestion, "");
}

int field_by_letter(enum view view, char letter, struct term *term)
{
    AUTO_FREE struct term *terms = fields_of_view(view);

    for (const struct term *each = terms; each->field && letter; each++) {
        if (each->spelling->letter == letter) {
            *term = *each;
            return 0;
        }
    }
    return fail("there is no field %%%c", letter);
}

struct value field_value(struct term term, const struct strings *row)
{
    enum scope scope = term.spelling->scope;

    if (scope != JOBS_AND_STEPS && (scope == ONLY_STEPS) != !!items_text(row, "step", NULL))
        return value_text(NULL);

    struct value value = term.field->get(row, term.field->item);

    return value.kind == VALUE_MISSING ? value_text(term.field->otherwise) : value;
}

char *field_text(struct term term, const struct strings *row, const struct style *style)
{
    AUTO_VALUE struct value value = field_value(term, row);

    return value_write(&value, style);
}
