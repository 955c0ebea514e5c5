#include "base/clock.h"
#include "base/items.h"
#include "base/json.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/units.h"
#include "cell/holdings.h"
#include "cli/commands.h"
#include "cli/places.h"
#include "command/options.h"

#define TABLE_FORMAT "%-28s %-12s %-12s %-7s %-19s %-19s %s%s"

static const struct setting options[] = {
    {OPTION("nodes", VALUE_TEXT, nodes), .argument = "LIST",
     .help = "look only on these nodes of the Slurm cluster"},
    {0},
};

static void print_json(struct json *json, const struct strings *holding)
{
    static const char *const texts[] = {"id",   "task", "name",   "address",
                                        "node", "user", "reason", "path"};

    json_open(json, NULL, '{');
    for (size_t i = 0; i < LENGTH(texts); i++)
        json_string(json, texts[i], items_text(holding, texts[i], NULL));
    json_count(json, "uid", items_number(holding, "uid", -1));
    json_count(json, "bytes", items_number(holding, "bytes", -1));
    json_ratio(json, "since", items_number(holding, "since", -1), SECOND);
    json_ratio(json, "expires", items_number(holding, "expires", -1), SECOND);
    json_bool(json, "expendable", items_number(holding, "expendable", 0));
    json_close(json, '}');
}

static void print_row(const struct strings *holding)
{
    int64_t expires = items_number(holding, "expires", 0);

    print_line(TABLE_FORMAT, items_text(holding, "address", ""), items_text(holding, "task", "-"),
               items_text(holding, "user", ""), size_format(items_number(holding, "bytes", 0)).text,
               clock_format(items_number(holding, "since", 0)).text,
               expires ? clock_format(expires).text : "-", items_text(holding, "reason", ""),
               items_number(holding, "expendable", 0) ? "; goes if space is short" : "");
}

static int held(const struct invocation *invocation)
{
    const struct held_query query = {&invocation->config, .nodes = invocation->nodes};
    AUTO_STRINGS struct strings seen = {0};
    struct json json = {.out = stdout};
    int unseen = 0;

    if (invocation->json)
        json_open(&json, NULL, '[');
    else
        print_line(TABLE_FORMAT, "ID", "TASK", "USER", "SIZE", "SINCE", "EXPIRES", "BECAUSE", "");
    for (const struct place *const *each = places; *each; each++) {
        AUTO_STRINGS struct strings items = {0};
        const struct place *place = NULL;
        size_t nearer = seen.count;

        unseen += places_find((const struct place *const[]){*each, NULL}, &query, &place, &items);
        for (struct strings one = {0}; holdings_next(&items, &one);) {
            const char *address = items_text(&one, "address", "");

            /* This machine may be one of the cluster's nodes. */
            if (strings_contain(&(struct strings){seen.items, nearer}, address))
                continue;
            strings_add(&seen, text_copy(address));
            if (invocation->json)
                print_json(&json, &one);
            else
                print_row(&one);
        }
    }
    if (invocation->json)
        json_close(&json, ']');
    return command_status(unseen);
}

const struct command held_command = {
    .name = "held",
    .synopsis = "[--json] [--nodes LIST]",
    .summary = "List the scratch that is being kept for you",
    .options = {json_options, options},
    .main = held,
};
