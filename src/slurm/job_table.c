#include "slurm/job_table.h"

#include "base/memory.h"
#include "linux/machine.h"

#include <inttypes.h>
#include <string.h>

/* Names and paths can hold anything but what their user cannot guess, so each field ends with a
 * random word. */
static int ask(const struct controller *controller, const char *columns,
               const char *const filter[3], struct job_table *table)
{
    AUTO_FREE char *end = text_format("|%08" PRIx32 "|", machine_random());
    AUTO_FREE char *between = text_format(":%s,", end);
    AUTO_STRINGS struct strings names = strings_split(columns, " ");
    AUTO_FREE char *list = strings_join(&names, between);
    AUTO_FREE char *format = text_format("--Format=%s:%s", list, end);
    const char *argv[] = {"squeue",  "--noheader", "--all",   format,
                          filter[0], filter[1],    filter[2], NULL};
    AUTO_STRINGS struct strings lines = {0};

    if (controller_ask(controller, argv, &lines) < 0)
        return -1;

    AUTO_FREE char *text = strings_join(&lines, "\n");

    table->columns = names.count;
    for (const char *at = text, *stop; (stop = strstr(at, end)); at = stop + strlen(end)) {
        at += table->fields.count % table->columns == 0 && *at == '\n';
        strings_add(&table->fields, text_copy_part(at, (size_t)(stop - at)));
    }
    return 0;
}

int job_table_ask_on_node(const struct controller *controller, const char *columns,
                          struct job_table *table)
{
    return ask(controller, columns, (const char *[]){"--nodelist", controller->node, NULL}, table);
}

int job_table_ask_for(const struct controller *controller, const char *columns, const char *job,
                      struct job_table *table)
{
    return ask(controller, columns, (const char *[]){"--jobs", job, "--states=all"}, table);
}

char *const *job_table_row(const struct job_table *table, size_t index)
{
    if (!table->columns || index >= table->fields.count / table->columns)
        return NULL;
    return table->fields.items + index * table->columns;
}

char *const *job_table_find(const struct job_table *table, const char *id)
{
    char *const *row = NULL;

    for (size_t i = 0; (row = job_table_row(table, i)); i++)
        if (text_equal(row[0], id))
            return row;
    error_set(0, "the controller does not list the job");
    return NULL;
}

void job_table_free(struct job_table *table)
{
    strings_free(&table->fields);
}
