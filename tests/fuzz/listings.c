/* A format, an order or a list of nodes, and on further lines the labels of a job, which its user
 * chooses and others see. */
#include "base/items.h"
#include "fuzz.h"
#include "queue/compat/views/format.h"
#include "queue/compat/views/hostnames.h"
#include "queue/compat/views/sorting.h"

static const char labels[] = "name kind tasks cpus_per_task mem_per_cpu gres features qos nice "
                             "exclusive command input output work_dir mail_type mail_user step";

static void try_format(int (*parse)(const char *text, struct format *format), enum view view,
                       const char *text, const struct strings *row)
{
    AUTO_FORMAT struct format format = {{view}};

    if (parse(text, &format) < 0)
        return;
    for (size_t i = 0; i < format.count; i++) {
        AUTO_FREE char *value = field_text(format.columns[i].term, row, &format.style);

        expect(!strpbrk(value, "\033\n\r") && format.columns[i].width <= WIDEST_COLUMN);
    }
    if (view != VIEW_SACCT)
        free(format_line(&format, row));
}

static void try_hostnames(const char *text)
{
    AUTO_STRINGS struct strings names = {0};
    AUTO_STRINGS struct strings again = {0};

    /* A longer one can stand for so much that it takes seconds. */
    if (strlen(text) > 40 || hostnames_expand(text, &names) < 0)
        return;

    AUTO_FREE char *list = hostnames_compress(&names);

    expect(hostnames_expand(list, &again) == 0 && again.count == names.count);
    for (size_t i = 0; i < names.count; i++)
        expect(text_equal(names.items[i], again.items[i]));
}

void fuzz(char *text, size_t length)
{
    const char *first = strsep(&text, "\n");
    AUTO_STRINGS struct strings row = strings_split("id=7 state=RUNNING started=1000 cpus=2", " ");
    struct sorting sorting = {0};

    (void)length;
    for (char *line = NULL; (line = strsep(&text, "\n"));) {
        const char *key = strsep(&line, "=");

        if (text_has_word(labels, " ", key))
            items_add(&row, key, line);
    }
    try_format(format_parse_letters, VIEW_SQUEUE, first, &row);
    try_format(format_parse_names, VIEW_SQUEUE, first, &row);
    try_format(format_parse_list, VIEW_SACCT, first, &row);
    if (sorting_parse(first, VIEW_SQUEUE, &sorting) == 0)
        expect(sorting.key_count <= MOST_SORT_KEYS);
    try_hostnames(first);
}
