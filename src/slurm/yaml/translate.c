#include "slurm/yaml/translate.h"

#include "base/items.h"
#include "base/memory.h"
#include "config/config.h"
#include "config/dir_conf.h"
#include "config/hostlist.h"
#include "config/keys.h"

#include <limits.h>
#include <string.h>
#include <yaml.h>

enum {
    /* An alias can make a short file stand for a long one. */
    MOST_VISITS = 1 << 20,
    MOST_FOLDERS = 64,
};

struct reader {
    yaml_document_t *document;
    const char *node;
    bool is_lenient;
    int visits;

    struct strings settings;  /* items, under our keys; the last counts */
    struct strings dir_confs; /* they take the place of Dirs */
    const yaml_node_t *user_namespace;
};

typedef int entry_handler(struct reader *reader, const char *key, const yaml_node_t *value,
                          void *context);
typedef int item_handler(struct reader *reader, const yaml_node_t *item, void *context);

static int fail_at(const yaml_node_t *node)
{
    return fail_in("line %zu", node->start_mark.line + 1);
}

static const char *text_of(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

static bool is_empty(const yaml_node_t *node)
{
    return text_of(node) &&
           (!*text_of(node) || text_has_word("~ null Null NULL", " ", text_of(node)));
}

static const yaml_node_t *visit(struct reader *reader, int index)
{
    if (++reader->visits <= MOST_VISITS)
        return yaml_document_get_node(reader->document, index);
    error_set(0, "with its aliases filled in, it has more than %d parts", MOST_VISITS);
    return NULL;
}

static int each_entry(struct reader *reader, const yaml_node_t *map, entry_handler *handle,
                      void *context)
{
    if (is_empty(map))
        return 0;
    if (map->type != YAML_MAPPING_NODE)
        return fail("line %zu: expected lines of 'key: value'", map->start_mark.line + 1);
    for (const yaml_node_pair_t *pair = map->data.mapping.pairs.start;
         pair < map->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = visit(reader, pair->key);
        const yaml_node_t *value = key ? visit(reader, pair->value) : NULL;

        if (!value || (!is_empty(value) &&
                       handle(reader, text_of(key) ? text_of(key) : "?", value, context) < 0))
            return -1;
    }
    return 0;
}

/* What is not a list counts as a list of one. */
static int each_item(struct reader *reader, const yaml_node_t *list, item_handler *handle,
                     void *context)
{
    if (list->type != YAML_SEQUENCE_NODE)
        return handle(reader, list, context);
    for (const yaml_node_item_t *at = list->data.sequence.items.start;
         at < list->data.sequence.items.top; at++) {
        const yaml_node_t *item = visit(reader, *at);

        if (!item || handle(reader, item, context) < 0)
            return -1;
    }
    return 0;
}

static int refuse_key(const struct reader *reader, const char *key, const yaml_node_t *value)
{
    if (reader->is_lenient)
        return 0;
    error_set(0, "jobcell does not know the key '%.60s', and so cannot honour it", key);
    return fail_at(value);
}

static int add_word(struct reader *reader, const yaml_node_t *item, void *words)
{
    (void)reader;
    if (!text_of(item) || item->data.scalar.length > PATH_MAX)
        return fail("line %zu: expected a word of at most %d bytes", item->start_mark.line + 1,
                    PATH_MAX);
    if (((struct strings *)words)->count == 4096)
        return fail("line %zu: the list has more than 4096 entries", item->start_mark.line + 1);
    strings_add(words, text_copy(text_of(item)));
    return 0;
}

/* A word, or a list of them with commas between. */
static char *joined(struct reader *reader, const yaml_node_t *value)
{
    AUTO_STRINGS struct strings words = {0};

    return each_item(reader, value, add_word, &words) < 0 ? NULL : strings_join(&words, ",");
}

static int check_setting(const char *ours, const char *text)
{
    __attribute__((cleanup(config_free))) struct config trial = {0};

    if (strpbrk(text, "\"\r\n"))
        return fail("it may have neither a quote nor a line break in it");
    return setting_assign(config_key_find(ours), &trial, text);
}

static int take_flags(struct reader *reader, const yaml_node_t *value)
{
    AUTO_FREE char *text = joined(reader, value);
    AUTO_STRINGS struct strings flags = strings_split(text ? text : "", ", |");
    bool has_pids = false;

    reader->user_namespace = NULL;
    STRINGS_EACH (flag, &flags) {
        if (strcasecmp(flag, "CLONE_NEWPID") == 0)
            has_pids = true;
        else if (strcasecmp(flag, "CLONE_NEWUSER") == 0)
            reader->user_namespace = value;
        else if (strcasecmp(flag, "CLONE_NEWNS") != 0 && !reader->is_lenient)
            return fail("line %zu: clone_ns_flags: there is no flag '%.60s'",
                        value->start_mark.line + 1, flag);
    }
    items_add(&reader->settings, "PrivatePIDs", has_pids ? "yes" : "no");
    return text ? 0 : -1;
}

static int take_folder_key(struct reader *reader, const char *key, const yaml_node_t *value,
                           void *folder)
{
    if (!text_has_word("path base_path options tmpfs", " ", key))
        return refuse_key(reader, key, value);

    AUTO_FREE char *text = joined(reader, value);

    items_add(folder, key, text);
    return text ? 0 : -1;
}

/* As in Slurm, a tmpfs has no base, and anything else only flags. */
static char *dir_conf_of(const struct strings *folder)
{
    const char *path = items_text(folder, "path", "");
    const char *base = items_text(folder, "base_path", NULL);
    AUTO_STRINGS struct strings given = strings_split(items_text(folder, "options", ""), ", ");
    AUTO_STRINGS struct strings options = {0};
    bool is_tmpfs = false;

    if (setting_assign(&(struct setting){.type = VALUE_BOOL}, &is_tmpfs,
                       items_text(folder, "tmpfs", "no")) < 0)
        return NULL;
    if (strpbrk(path, ":,") || (base && strchr(base, ','))) {
        error_set(0, "a path may have neither a colon nor a comma in it");
        return NULL;
    }
    is_tmpfs |= text_equal(path, "/dev/shm");
    if (is_tmpfs)
        strings_add(&options, text_copy("tmpfs"));
    else
        items_add(&options, "base", base);
    STRINGS_EACH (option, &given)
        if (is_tmpfs || dir_conf_is_flag(option))
            strings_add(&options, text_copy(option));

    AUTO_FREE char *list = strings_join(&options, ",");

    return text_format("%s:%s", path, list);
}

static int take_folder(struct reader *reader, const yaml_node_t *item, void *context)
{
    AUTO_STRINGS struct strings folder = {0};

    (void)context;
    if (each_entry(reader, item, take_folder_key, &folder) < 0)
        return -1;

    AUTO_FREE char *conf = dir_conf_of(&folder);

    if (reader->dir_confs.count == MOST_FOLDERS)
        return fail("line %zu: dir_confs may have %d entries", item->start_mark.line + 1,
                    MOST_FOLDERS);
    if (!conf || check_setting("DirConf", conf) < 0)
        return fail_in("line %zu: dir_confs", item->start_mark.line + 1);
    strings_add(&reader->dir_confs, TAKE(conf));
    return 0;
}

static int take_option(struct reader *reader, const char *key, const yaml_node_t *value,
                       void *context)
{
    /* The last two matter only to a user namespace, which is refused. */
    static const char *const names[][2] = {
        {"auto_base_path", "AutoBasePath"},
        {"base_path", "BasePath"},
        {"clone_ns_epilog", "CloneNSEpilog"},
        {"clone_ns_epilog_wait", "CloneNSEpilog_Wait"},
        {"clone_ns_script", "CloneNSScript"},
        {"clone_ns_script_wait", "CloneNSScript_Wait"},
        {"dirs", "Dirs"},
        {"init_script", "InitScript"},
        {"shared", "Shared"},
        {"disable_bpf_token", NULL},
        {"user_ns_script", NULL},
    };

    (void)context;
    if (text_equal(key, "clone_ns_flags"))
        return take_flags(reader, value);
    if (text_equal(key, "dir_confs")) {
        strings_free(&reader->dir_confs);
        return each_item(reader, value, take_folder, NULL);
    }
    for (size_t i = 0; i < LENGTH(names); i++) {
        if (!text_equal(key, names[i][0]))
            continue;
        if (!names[i][1])
            return 0;

        AUTO_FREE char *text = joined(reader, value);

        if (!text)
            return -1;
        if (check_setting(names[i][1], text) < 0)
            return fail_in("line %zu: %s", value->start_mark.line + 1, key);
        items_add(&reader->settings, names[i][1], text);
        return 0;
    }
    return refuse_key(reader, key, value);
}

/* The parts of a mapping that has only these two. */
struct pair {
    const char *keys[2];
    const yaml_node_t *values[2];
};

static int take_part(struct reader *reader, const char *key, const yaml_node_t *value,
                     void *context)
{
    struct pair *pair = context;

    for (size_t i = 0; i < LENGTH(pair->keys); i++) {
        if (text_equal(key, pair->keys[i])) {
            pair->values[i] = value;
            return 0;
        }
    }
    return refuse_key(reader, key, value);
}

/* As in Slurm, only the first entry that names the node counts. */
static int take_node_conf(struct reader *reader, const yaml_node_t *item, void *context)
{
    struct pair parts = {{"nodes", "options"}};
    bool *is_found = context;

    if (*is_found)
        return 0;
    if (each_entry(reader, item, take_part, &parts) < 0)
        return -1;
    if (!parts.values[0])
        return fail("line %zu: an entry of node_confs needs nodes", item->start_mark.line + 1);

    AUTO_FREE char *nodes = joined(reader, parts.values[0]);
    int applies = nodes ? hostlist_contains(nodes, reader->node) : 0;

    if (!nodes || applies < 0)
        return nodes ? fail_at(parts.values[0]) : -1;
    *is_found = applies;
    return applies && parts.values[1] ? each_entry(reader, parts.values[1], take_option, NULL) : 0;
}

static int read_document(struct reader *reader)
{
    const yaml_node_t *root = yaml_document_get_root_node(reader->document);
    struct pair parts = {{"defaults", "node_confs"}};
    bool is_found = false;

    if ((root && each_entry(reader, root, take_part, &parts) < 0) ||
        (parts.values[0] && each_entry(reader, parts.values[0], take_option, NULL) < 0) ||
        (parts.values[1] && each_item(reader, parts.values[1], take_node_conf, &is_found) < 0))
        return -1;
    if (!reader->user_namespace || reader->is_lenient)
        return 0;
    error_set(
        0, "clone_ns_flags: jobcell cannot honour CLONE_NEWUSER; its cells have no user namespace");
    return fail_at(reader->user_namespace);
}

static void add_line(struct strings *lines, const char *key, const char *value)
{
    AUTO_FREE char *escaped = NULL;
    size_t length = 0;
    FILE *out = memory_checked(open_memstream(&escaped, &length));

    text_write_escaped(out, value, "#\\", (const char *const[]){"\\#", "\\\\"});
    fclose(out);
    strings_add(lines, text_format("%s=\"%s\"", key, escaped));
}

static void write_lines(const struct reader *reader, struct strings *lines)
{
    /* Slurm's plugin is off on a node that has none. */
    add_line(lines, "BasePath", items_text(&reader->settings, "BasePath", "none"));
    for (const struct setting *key = config_keys; key->name; key++) {
        const char *value = items_text(&reader->settings, key->name, NULL);

        if (text_equal(key->name, "Dirs") && reader->dir_confs.count)
            value = "";
        if (value && !text_equal(key->name, "BasePath"))
            add_line(lines, key->name, value);
    }
    STRINGS_EACH (conf, &reader->dir_confs)
        add_line(lines, "DirConf", conf);
}

static int fail_in_parser(const yaml_parser_t *parser)
{
    return fail("line %zu: %s", parser->problem_mark.line + 1,
                parser->problem ? parser->problem : "out of memory");
}

/* libyaml takes quadratic time over deep nesting and many anchors, so those are refused first. */
static int check_shape(const char *text, size_t length)
{
    enum {
        MOST_ANCHORS = 1024
    };
    __attribute__((cleanup(yaml_parser_delete))) yaml_parser_t parser = {0};
    int depth = 0;
    int anchors = 0;

    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, length);
    for (;;) {
        __attribute__((cleanup(yaml_event_delete))) yaml_event_t event = {0};

        if (!yaml_parser_parse(&parser, &event))
            return fail_in_parser(&parser);
        if (event.type == YAML_STREAM_END_EVENT)
            return 0;
        if (event.type == YAML_MAPPING_START_EVENT || event.type == YAML_SEQUENCE_START_EVENT) {
            depth++;
            anchors += event.data.mapping_start.anchor != NULL;
        } else if (event.type == YAML_MAPPING_END_EVENT || event.type == YAML_SEQUENCE_END_EVENT) {
            depth--;
        } else if (event.type == YAML_SCALAR_EVENT) {
            anchors += event.data.scalar.anchor != NULL;
        }
        if (depth > DEEPEST_YAML || anchors > MOST_ANCHORS)
            return fail("line %zu: it may nest %d deep, and have %d anchors",
                        event.start_mark.line + 1, DEEPEST_YAML, MOST_ANCHORS);
    }
}

int yaml_translate(const char *text, size_t length, const char *node, bool is_lenient,
                   struct strings *lines)
{
    __attribute__((cleanup(yaml_parser_delete))) yaml_parser_t parser = {0};
    yaml_document_t document;
    struct reader reader = {&document, node, is_lenient};

    if (check_shape(text, length) < 0)
        return -1;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, length);
    if (!yaml_parser_load(&parser, &document))
        return fail_in_parser(&parser);

    int result = read_document(&reader);

    if (result == 0)
        write_lines(&reader, lines);
    strings_free(&reader.settings);
    strings_free(&reader.dir_confs);
    yaml_document_delete(&document);
    return result;
}
